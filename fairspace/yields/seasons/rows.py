"""Gives each dated row its season and its days within it."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...io.yieldtables import Drivers
from ...io.yieldtables.calendars import DAYS_BEFORE_MONTH
from ...io.yieldtables.times import DEKADAL, MONTHLY
from .season import YEAR, Season

# The day before each period of a year, then the last day of its last one.
EDGES = {
    MONTHLY: DAYS_BEFORE_MONTH,
    DEKADAL: np.append((DAYS_BEFORE_MONTH[:-1, None] + [0, 10, 20]).ravel(), YEAR),
}
LEAP_DAY = 60


@dataclass(frozen=True)
class PlacedRows:
    """The rows of a table that lie in a season. One that lies in two appears twice."""

    row: np.ndarray
    zone: np.ndarray
    year: np.ndarray  # That the yield is filed under.
    day: np.ndarray  # The last that the row covers.


def days_covered(table: Drivers, by_month: bool = False) -> tuple[np.ndarray, np.ndarray]:
    """Each row's first and last day of the year. Where months matter, 29 February counts as the 28th."""
    day = table.level("day")
    if by_month or table.period in EDGES:
        year = table.level("year" if table.has("year") else "season")
        is_leap = (year % 4 == 0) & ((year % 100 != 0) | (year % 400 == 0))
        day = day - (is_leap & (day >= LEAP_DAY))
    day = np.minimum(day, YEAR)
    if table.period not in EDGES:
        return day, day + (table.period - 1)
    edges = EDGES[table.period]
    after = np.searchsorted(edges, day)
    return edges[after - 1] + 1, edges[after]


def place_rows(table: Drivers, season: Season, ids: pd.Index, by_month: bool = False) -> PlacedRows:
    """A row belongs to the season that holds its middle day and, if it names a harvest year, to that one alone."""
    zone = table.zones(ids)
    first, last = days_covered(table, by_month)
    middle = (first + last) // 2 - season.shift_of(ids)[zone]
    calendar_year = table.level("year") if table.has("year") else None
    named_year = table.level("season") if table.has("season") else None
    parts = []
    for years_later in range(-2, 2):
        days = YEAR * years_later
        inside = (zone >= 0) & (middle >= season.start - days) & (middle <= season.end - days)
        if calendar_year is not None and named_year is not None:
            inside &= calendar_year - named_year == years_later
        row = np.flatnonzero(inside)
        year = table.level("year")[row] - years_later if named_year is None else named_year[row]
        parts.append((row, zone[row], year, last[row] + days))
    return PlacedRows(*map(np.concatenate, zip(*parts)))
