"""A crop's season. Days count from 1 January of the year that its yield is filed under, so the autumn before is negative."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from datetime import date, timedelta

import numpy as np
import pandas as pd

from ...errors import InputError
from ...io.yieldtables.calendars import day_of_year

YEAR = 365


@dataclass(frozen=True)
class Season:
    """The first and last day for the usual zone, and how many days later each other zone's season runs."""

    start: int = 1
    end: int = YEAR
    shifts: dict[str, int] = field(default_factory=dict)

    def shift_of(self, ids: pd.Index) -> np.ndarray:
        return np.array([self.shifts.get(one, 0) for one in ids], int)

    def moved(self, days: int) -> Season:
        return Season(self.start + days, self.end + days, self.shifts)

    @property
    def crosses_new_year(self) -> bool:
        return self.start < 1 or self.end > YEAR

    def place(self, day: int, shift: np.ndarray | int = 0) -> np.ndarray:
        """A day of the year as a day of the season: its last occurrence within it, or else in the yield's year."""
        latest = day + YEAR * ((self.end + np.asarray(shift) - day) // YEAR)
        return np.where(latest >= self.start + shift, latest, day)

    def describe(self) -> str:
        return f"{_with_year(self.start)} to {_with_year(self.end)}"


def month_day(day: int) -> str:
    """As 07-31."""
    return _date(day).strftime("%m-%d")


def day_in_words(day: int) -> str:
    """As 31 July."""
    return f"{_date(day).day} {_date(day):%B}"


def _date(day: int) -> date:
    return date(2001, 1, 1) + timedelta((int(day) - 1) % YEAR)


def _with_year(day: int) -> str:
    year = " of the year before" if day < 1 else " of the year after" if day > YEAR else ""
    return day_in_words(day) + year


def parse_day(text: str, option: str) -> int:
    day = day_of_year(text)
    if day is None:
        raise InputError(f"{option} is {text!r}. Write the month and the day, as 07-31.")
    return day


def parse_years(text: str, option: str) -> list[int]:
    years: set[int] = set()
    with_hyphens = re.sub(r"\s*(?:-|\u2013|to|:)\s*", "-", text.strip())
    for item in re.split(r"[,;\s]+", with_hyphens):
        found = re.fullmatch(r"(\d{4})(?:-(\d{4}|\d\d))?", item)
        first, ending = found.groups("") if found else ("", "")
        last = first[: 4 - len(ending)] + ending
        if not found or last < first:
            raise InputError(f"{option} is {text!r}. Write years as 2019, 2019-2020 or 2005,2012.")
        years |= set(range(int(first), int(last) + 1))
    return sorted(years)
