"""Chooses the periods and variables that a model reads, from those that most training samples have."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from ...errors import InputError
from ...io.yieldtables import Drivers
from ...io.yieldtables.times import MONTHLY
from .calendar import WHOLE_SEASON, Calendar
from .layout import Layout
from .season import Season

# Daily drivers are pooled over this many days, which trains many times faster.
POOLED_DAYS = 14


def as_periods(series: Sequence[Drivers], static: Sequence[Drivers]) -> list[Drivers]:
    """Where nothing has dates or phases, a row per season is the one period.

    Beside finer tables it is a fixed input, and beside dated ones each phase is too.
    """
    tables = [*series, *static]
    if any(table.step for table in tables):
        return [_phases_as_columns(table) if table.phases else table for table in tables]
    if any(table.phases for table in tables):
        return tables
    if not any(table.has("year") for table in series):
        raise InputError(
            "No table of --series changes from year to year. Give one with dates, with a year and a phase, "
            "or with a row per zone and year."
        )
    return [*(_as_one_phase(table) if table.has("year") else table for table in series), *static]


def _phases_as_columns(table: Drivers) -> Drivers:
    wide = table.values.unstack("phase")
    names = [f"{name} ({phase})" for name, phase in wide.columns]
    return replace(table, values=wide.set_axis(names, axis=1), phases=[])


def _as_one_phase(table: Drivers) -> Drivers:
    values = table.values.assign(phase=WHOLE_SEASON).set_index("phase", append=True)
    return replace(table, values=values, phases=[WHOLE_SEASON])


def full_calendar(tables: Sequence[Drivers], season: Season, step: int | None, as_of: str | None) -> Calendar:
    """Every period of the season, each as long as the coarsest table's, and every variable."""
    seasonal = [table for table in tables if table.is_seasonal]
    variables = [str(name) for table in seasonal for name in table.values]
    fixed = [str(name) for table in tables if not table.is_seasonal for name in table.values]
    if phases := list(dict.fromkeys(phase for table in seasonal for phase in table.phases)):
        if as_of and _is_alphabetical(phases):
            raise InputError(
                f"The phases are in the order of the alphabet ({', '.join(phases)}), so --as-of cannot tell which "
                "come first. Begin each with its number, as '1 sowing'."
            )
        calendar = Calendar(1, list(range(len(phases))), variables, fixed, phases=phases)
        return replace(calendar, as_of=as_of and calendar.name(int(calendar.day_of(as_of))))
    native = max(table.step for table in seasonal)
    if step and step < native:
        raise InputError(
            f"--step is {step} days, but the series have a row only every {native}. Give a longer step."
        )
    step = min(step or native * max(POOLED_DAYS // native, 1), MONTHLY)
    calendar = Calendar(step, [], variables, fixed, season=season)
    if as_of:
        day = int(calendar.day_of(as_of))
        # A period of daily rows ends on the as-of date, so that the forecast loses none of them.
        origin = day % step if native == 1 and not calendar.by_month else 0
        calendar = replace(calendar, origin=origin, as_of=calendar.name(day))
    first, last = calendar.period_of(np.array([season.start, season.end + native]))
    return replace(calendar, periods=list(range(first, last + 1)))


def _is_alphabetical(phases: list[str]) -> bool:
    is_numbered = all(any(letter.isdigit() for letter in phase) for phase in phases)
    return len(phases) > 2 and phases == sorted(phases) and not is_numbered


def usual_calendar(layout: Layout, series: np.ndarray) -> tuple[Calendar, np.ndarray]:
    """Of the layout's periods and variables, those that over half of the samples have; and their values."""
    present = np.isfinite(series)
    usual = present[present.any((1, 2))].mean(0) > 0.5 if present.any() else present.any(0)
    if not usual.any():
        raise InputError(
            "No part of the season has drivers for half of the zones and years. Give a longer --step, "
            "or check --season-start."
        )
    calendar = replace(
        layout.calendar,
        periods=np.compress(usual.any(1), layout.calendar.periods).tolist(),
        variables=np.compress(usual.any(0), layout.calendar.variables).tolist(),
        last_day=int(last_day_by_year(layout).median()),
    )
    return calendar, series[:, usual.any(1)][..., usual.any(0)]


def last_day_by_year(layout: Layout, until_next_row: bool = False) -> pd.Series:
    """The last day that any row covers, as a day of the usual zone's season."""
    shift = layout.calendar.season.shift_of(layout.ids)
    by_table = []
    for table, rows in layout.placed:
        # One day more, since a leap year's days are counted one ahead.
        slack = max(table.step - table.period + 1, 0) if until_next_row else 0
        by_table.append(pd.Series(rows.day - shift[rows.zone] + slack).groupby(rows.year).max())
    return pd.concat(by_table, axis=1).max(axis=1)
