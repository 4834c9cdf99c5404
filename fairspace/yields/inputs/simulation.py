"""A crop simulator's output as samples beside the real ones."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import pandas as pd

from ...errors import InputError
from ...io.tables import column_named
from ...io.yieldtables import Drivers
from ...learning.yields.networks.physics import Simulation
from ...learning.yields.panel import Panel
from ...learning.yields.trend import POOLING, Trend
from ...progress import Progress
from ..seasons.layout import Layout

FLUXES = ["Ra", "Rh", "NEE"]


def simulation_of(
    table: Drivers, real: Layout, gpp_field: str | None, yield_field: str, progress: Progress
) -> Simulation:
    """A simulation that lacks drivers takes the real ones of the same zone and year."""
    if not table.is_seasonal or not all(column_named(table.values, name) for name in FLUXES):
        raise InputError(
            f"The simulation {table.source} needs dates and the columns Ra, Rh and NEE. "
            f"It has {', '.join(table.values)}."
        )
    own = Layout.of(replace(real.calendar, variables=FLUXES, fixed=[]), [table], table.ids)
    panel = _drivers(table, real, *own.zone_years(), progress=progress)
    fluxes = own.panel(panel.zone, panel.year).series
    for index in np.flatnonzero(np.nanmean(fluxes[..., :2], axis=(0, 1)) < 0):
        progress.say(f"{table.source} stores {FLUXES[index]} as a negative flux, so its sign is turned.")
        fluxes[..., index] *= -1

    gpp_variable = _gpp_variable(real.calendar.variables, gpp_field)
    if name := column_named(table.values, gpp_field or "GPP", "GPP"):
        gpp = _column(own, name, panel)
    elif gpp_variable is not None:
        gpp = panel.series[..., gpp_variable]
    else:
        gpp = np.full(fluxes.shape[:2], np.nan, np.float32)
    if np.isfinite(gpp).any() and not 0.3 < np.nanmean(fluxes @ [1, 1, -1]) / np.nanmean(gpp) < 3:
        raise InputError(
            f"In {table.source}, Ra + Rh - NEE is far from GPP on average. Give all four in one unit, "
            "with NEE negative for uptake."
        )
    name = column_named(table.values, "yield", yield_field)
    departures = _departures(_yields(own, name, panel), panel) if name else np.full(len(panel), np.nan)
    return Simulation(panel, gpp=gpp, fluxes=fluxes, departures=departures, gpp_variable=gpp_variable)


def _gpp_variable(variables: list[str], gpp_field: str | None) -> int | None:
    name = column_named(pd.DataFrame(columns=variables), gpp_field or "GPP")
    if name is None and gpp_field:
        raise InputError(f"--gpp-field is {gpp_field!r}, but the series have {', '.join(variables)}.")
    return variables.index(name) if name else None


def _drivers(table: Drivers, real: Layout, zone: np.ndarray, year: np.ndarray, progress: Progress) -> Panel:
    """Of the simulated zone-years that have any."""
    tables = real.tables
    if all(column_named(table.values, name) for name in real.calendar.variables):
        tables = [table, *(one for one in tables if not one.is_seasonal)]
    else:
        progress.say(f"{table.source} lacks some drivers, so it takes the real ones of each zone and year.")
    panel = Layout.of(real.calendar, tables, table.ids).panel(zone, year)
    driven = np.isfinite(panel.series).any((1, 2))
    if not driven.any():
        raise InputError(
            f"No zone and year of the simulation {table.source} has drivers, in it or in --series. "
            "Check the identifiers."
        )
    if not driven.all():
        progress.say(f"Left out {(~driven).sum():,} simulated zone-year(s) that have no drivers.")
    return panel[driven]


def _column(own: Layout, name: str, panel: Panel) -> np.ndarray:
    layout = replace(own, calendar=replace(own.calendar, variables=[name]))
    return layout.panel(panel.zone, panel.year).series[..., 0]


def _yields(own: Layout, name: str, panel: Panel) -> np.ndarray:
    """The yield may be repeated on every row, stand on one, or grow through the season."""
    [(table, rows)] = own.placed
    values = pd.Series(table.values[name].to_numpy()[rows.row])
    highest = values.groupby([rows.zone, rows.year]).max()
    return np.asarray(highest.reindex(pd.MultiIndex.from_arrays([panel.zone, panel.year])), float)


def _departures(yields: np.ndarray, panel: Panel) -> np.ndarray:
    """Simulated yield less its own trend, in standard deviations, which drops the simulator's lasting bias."""
    known = np.isfinite(yields)
    if not known.any():
        return yields
    zones = panel.zone.max() + 1
    trend = Trend.fit(panel.zone[known], panel.year[known], yields[known], zones=zones, pooling=POOLING)
    departures = yields - trend.at(panel.zone, panel.year)
    # With one year per site, as many simulators give, only the level can be taken out.
    if np.nanstd(departures) <= 1e-6 * np.nanstd(yields):
        departures = yields - np.nanmean(yields)
    return np.asarray(departures / max(np.nanstd(departures), 1e-9))
