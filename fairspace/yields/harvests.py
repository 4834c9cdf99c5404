"""Joins the tables of a yield job into samples: the training years' first, then the target years'."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..errors import InputError
from ..io.yieldtables import Drivers, read_drivers, read_yields
from ..options.yields import SeriesOptions, YieldOptions
from ..progress import Progress
from .seasons import Calendar, Panel, parse_as_of, parse_years
from .zones import list_some

FEWEST_YEARS = 3
# A target year with less than this share of the usual drivers would be predicted mostly from the averages.
LEAST_COVER = 0.75


@dataclass(frozen=True)
class Harvests:
    """`history` holds the yields that may be learnt from, also of years with no drivers. It has no target year."""

    tables: list[Drivers]
    calendar: Calendar
    ids: pd.Index
    spellings: list[str]
    history: pd.Series
    panel: Panel
    known: int  # The number of training samples.
    observed: np.ndarray  # For the target samples; NaN where there is no yield yet.

    @property
    def zone(self) -> np.ndarray:
        return np.asarray(self.ids.get_indexer(self.panel.ids))


def read_series(options: SeriesOptions, skip: list[str], progress: Progress) -> list[Drivers]:
    return [
        read_drivers(source, options.id_field, skip, progress)
        for source in (*options.series, *options.static)
    ]


def keys_of(tables: list[Drivers]) -> pd.MultiIndex:
    """Every zone and year that has dated drivers."""
    keys = [table.values.index.droplevel("day").unique() for table in tables if table.step]
    if not keys:
        raise InputError(
            "No table of --series has dates. Give one with a date column, or year and day, or year and month."
        )
    return keys[0].append(keys[1:]).unique().sort_values()


def target_panel(
    tables: list[Drivers],
    calendar: Calendar,
    ids: pd.Index,
    years: list[int],
    cover: float,
    progress: Progress,
) -> Panel:
    """The samples of the years to predict. `cover` is the share of a training sample's drivers that usually exist."""
    keys = keys_of(tables)
    keys = keys[keys.get_level_values("year").isin(years)]
    zones = keys.get_level_values("id")
    list_some(
        "zone(s) have drivers but no past yields, and are not predicted", zones.difference(ids), progress
    )
    panel = calendar.panel(tables, keys[zones.isin(ids)])
    found = np.isfinite(panel.series).mean((1, 2)) / cover
    for year in years:
        share = np.median(found[panel.years == year]) if (panel.years == year).any() else 0
        if share < LEAST_COVER:
            raise InputError(
                f"The series hold {share:.0%} of the usual drivers for {year}. Add the rest or, to forecast within the "
                "season, train with --as-of."
            )
    list_some(
        "zone-year(s) have under half of the usual drivers, and are not predicted",
        panel.keys[found < 0.5],
        progress,
    )
    panel = panel[found >= 0.5]
    list_some("zone(s) have no drivers in the years to predict", ids.difference(panel.ids), progress)
    return panel


def read_harvests(options: YieldOptions, progress: Progress) -> Harvests:
    targets, as_of = parse_years(options.test_years, "--test-years"), parse_as_of(options.as_of)
    yields = read_yields(options.yields, options.id_field, options.yield_field, progress)
    # The yield itself must never be a driver, even where one table holds both.
    tables = read_series(options, [options.yield_field, *(options.exclude or "").split(",")], progress)
    years = yields.index.get_level_values("year")
    allowed = years.isin(parse_years(options.train_years, "--train-years")) if options.train_years else True
    history = yields["yield"][allowed & ~years.isin(targets)]
    driven = keys_of(tables)
    have_drivers = history.index.get_level_values("id").isin(driven.get_level_values("id"))
    list_some(
        "zone(s) have yields but no drivers, and are left out",
        history.index[~have_drivers].unique("id"),
        progress,
    )
    history = history[have_drivers]
    training = history.index.intersection(driven)
    if len(training.unique("year")) < FEWEST_YEARS:
        raise InputError(
            f"Only {len(training.unique('year'))} year(s) besides the target years have both "
            "yields "
            "and drivers for the same "
            f"{options.id_field}, and at least {FEWEST_YEARS} are needed. Check the identifiers, and add years."
        )
    calendar = Calendar.fit(tables, options.step, as_of, training)
    past, ids = calendar.panel(tables, training), history.index.unique("id")
    found = np.isfinite(past.series).mean((1, 2))
    # A zone's only yield has no trend to depart from.
    usable = (found >= np.median(found) / 2) & (history.groupby("id").size()[past.ids].to_numpy() > 1)
    list_some("zone-year(s) have too few drivers or yields to train on", past.keys[~usable], progress)
    past = past[usable]
    future = target_panel(tables, calendar, ids, targets, float(np.median(found)), progress)
    panel = Panel(
        past.keys.append(future.keys),
        np.concatenate([past.series, future.series]),
        np.concatenate([past.fixed, future.fixed]),
    )
    spellings = yields["spelling"].groupby("id").first()[ids].tolist()
    return Harvests(
        tables,
        calendar,
        ids,
        spellings,
        history,
        panel,
        len(past.keys),
        yields["yield"].reindex(future.keys).to_numpy(),
    )
