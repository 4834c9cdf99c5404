"""A crop simulator's output as samples beside the real ones."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import pandas as pd
import torch

from ..errors import InputError
from ..io.tables import column_named
from ..io.yieldtables import read_drivers
from ..learning.yields.drivers import Climate, usual_by_zone
from ..learning.yields.training import Simulated
from ..learning.yields.trend import POOLING, Trend
from ..options.yields import YieldOptions
from ..progress import Progress
from .harvests import Harvests, keys_of

FLUXES = ("Ra", "Rh", "NEE")


def gpp_of(series: np.ndarray, variables: list[str], options: YieldOptions) -> np.ndarray:
    """Samples by steps; all NaN if the drivers have no GPP."""
    name = column_named(pd.DataFrame(columns=variables), options.gpp_field or "GPP")
    if name is None and options.gpp_field:
        raise InputError(f"--gpp-field is {options.gpp_field!r}, but the series have {', '.join(variables)}.")
    return series[..., variables.index(name)] if name else np.full(series.shape[:2], np.nan, np.float32)


def read_simulation(
    source: str,
    harvests: Harvests,
    climate: Climate,
    options: YieldOptions,
    progress: Progress,
) -> tuple[Simulated, float]:
    """The samples, and the unit that their fluxes are in. A simulation that lacks drivers takes its zone's real ones."""
    table, calendar = read_drivers(source, options.id_field, [], progress), harvests.calendar
    names = [column_named(table.values, name) for name in FLUXES]
    if not table.step or not all(names):
        raise InputError(
            f"The simulation {source} needs dates and the columns Ra, Rh and NEE. It has {', '.join(table.values)}."
        )
    keys = keys_of([table])
    fluxes = replace(calendar, variables=list(FLUXES), fixed=[]).panel([table], keys).series
    # Some simulators store respiration as a negative flux.
    fluxes[..., :2] *= np.where(np.nanmean(fluxes[..., :2], axis=(0, 1)) < 0, -1, 1)
    own = all(column_named(table.values, name) for name in calendar.variables)
    panel = calendar.panel(
        [table, *(t for t in harvests.tables if not t.step)] if own else harvests.tables, keys
    )
    if not own and column_named(table.values, options.gpp_field or "GPP"):
        gpp = (
            replace(calendar, variables=[options.gpp_field or "GPP"], fixed=[])
            .panel([table], keys)
            .series[..., 0]
        )
    else:
        gpp = gpp_of(panel.series, calendar.variables, options)
    driven = np.isfinite(panel.series).any((1, 2))
    if not driven.any():
        raise InputError(
            f"No zone and year of the simulation {source} has drivers, in it or in --series. Check the identifiers."
        )
    if not driven.all():
        progress.say(f"Left out {(~driven).sum():,} simulated zone-year(s) that have no drivers.")
    panel, fluxes, gpp = panel[driven], fluxes[driven], gpp[driven]
    if np.isfinite(gpp).any() and not 0.3 < np.nanmean(fluxes @ [1, 1, -1]) / np.nanmean(gpp) < 3:
        raise InputError(
            f"In {source}, Ra + Rh - NEE is far from GPP on average. Give all four in one unit, "
            "with "
            "NEE negative for uptake."
        )
    zone, ids = pd.factorize(panel.ids)
    steps = replace(climate, usual=usual_by_zone(panel.series, zone, len(ids))).encode(
        panel.series, panel.fixed, zone, panel.years
    )
    unit = float(np.nanstd(fluxes))
    known = (
        torch.from_numpy(values).float()
        for values in (gpp / unit, fluxes / unit, _departures(table.values, panel.keys, zone, options))
    )
    return Simulated(steps, *known), unit


def _departures(
    values: pd.DataFrame, keys: pd.MultiIndex, zone: np.ndarray, options: YieldOptions
) -> np.ndarray:
    """Simulated yield less its own trend, in standard deviations, which drops the simulator's lasting bias."""
    name = column_named(values, "yield", options.yield_field)
    if name is None:
        if options.physics in ("sim-ptr", "pretrain"):
            raise InputError(
                f"The physics {options.physics} needs simulated yields. Give the simulation a column named yield."
            )
        return np.full(len(keys), np.nan)
    # It may be repeated on every row, stand on one, or grow through the season.
    yields = values[name].groupby(["id", "year"]).max().reindex(keys).to_numpy()
    year, known = np.asarray(keys.get_level_values("year")), np.isfinite(yields)
    departures = yields - Trend.fit(zone[known], year[known], yields[known], zone.max() + 1, POOLING).at(
        zone, year
    )
    # With one year per site, as many simulators give, only the level can be taken out.
    departures = (
        departures if np.nanstd(departures) > 1e-6 * np.nanstd(yields) else yields - np.nanmean(yields)
    )
    scaled: np.ndarray = departures / max(np.nanstd(departures), 1e-9)
    return scaled
