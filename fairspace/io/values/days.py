"""Dates in text. Each spelling is listed, and a column is read in the one way that fits all its cells."""

from __future__ import annotations

from calendar import isleap
from collections.abc import Callable
from datetime import date, timedelta

import numpy as np
import pandas as pd

from ...notes import note
from .cells import bad_cell, is_blank, per_value
from .datewords import Tokens, tokens_of

EXCEL_EPOCH = date(1899, 12, 30)
UNIX_EPOCH = date(1970, 1, 1)
YEARS = range(1800, 2200)
SHORTEST_MONTH = 28

Reader = Callable[..., date]


def dates(cells: pd.Series, source: str) -> pd.Series:
    """A column as days, NaT where blank. A month is its first day, and a time of day is dropped."""
    if pd.api.types.is_datetime64_any_dtype(cells):
        return cells.dt.tz_localize(None).dt.normalize()
    return _dates_in_text(cells, source)


@per_value
def _dates_in_text(cells: pd.Series, source: str) -> pd.Series:
    by_shape: dict[str, dict[int, Tokens]] = {}
    blank = is_blank(cells).tolist()
    for position, cell in enumerate(cells.tolist()):
        if not blank[position]:
            shape, tokens = tokens_of(str(cell))
            by_shape.setdefault(shape, {})[position] = tokens

    days: list[date | None] = [None] * len(cells)
    for shape, found in by_shape.items():
        first = next(iter(found))
        try:
            read = _reader(shape, np.array(list(found.values())))
        except _Unclear as doubt:
            raise bad_cell(cells, first, source, f"{doubt}; write dates as 2018-08-31") from None
        for position, tokens in found.items():
            try:
                days[position] = _checked(read(*tokens))
            except (ValueError, OverflowError):
                raise bad_cell(cells, position, source, "is not a date; write dates as 2018-08-31") from None
        if shape in ("n n Y", "n n n", "M n", "6", "5"):
            note(f"In {source}, column {cells.name}, {cells.iloc[first]} is read as {days[first]}.")
    if typed := _left_by_other_locale(by_shape, days):
        problem = "is text among dates whose day and month a spreadsheet may have swapped"
        raise bad_cell(cells, typed[0], source, f"{problem}; import the column again, all as text")
    return pd.Series(pd.to_datetime(days), cells.index, name=cells.name)


def _left_by_other_locale(by_shape: dict[str, dict[int, Tokens]], days: list[date | None]) -> list[int]:
    """Excel turns 04/03/2020 into a date in its own order, and leaves 13/03/2020 as text if that order is wrong."""
    typed = [*by_shape.get("n n Y", {}), *by_shape.get("n n n", {})]
    converted = [
        day for shape in ("Y n n", "5") for position in by_shape.get(shape, {}) if (day := days[position])
    ]
    all_swappable = all(day.day <= 12 for day in converted) and any(day.day != day.month for day in converted)
    none_swappable = all(day.day > 12 for position in typed if (day := days[position]))
    return typed if all_swappable and none_swappable else []


class _Unclear(Exception):
    """A column of dates that can be read in no way, or in several."""


def _checked(day: date) -> date:
    if day.year not in YEARS:
        raise ValueError(day)
    return day


def _full_year(year: int) -> int:
    if year >= 100:
        return year
    return year + (1900 if year >= 50 else 2000)


def _day_first(day: int, month: int, year: int) -> date:
    return date(_full_year(year), month, day)


def _month_first(month: int, day: int, year: int) -> date:
    return date(_full_year(year), month, day)


def _month_of(month: int, year: int) -> date:
    return date(_full_year(year), month, 1)


def _day_of_year(year: int, day: int) -> date:
    if not 1 <= day <= 365 + isleap(year):
        raise ValueError(day)
    return date(year, 1, 1) + timedelta(day - 1)


def _serial(days: int) -> date:
    if not 20_000 <= days < 70_000:
        raise ValueError(days)
    return EXCEL_EPOCH + timedelta(days)


def _digits(figure: int) -> date:
    """20180831 with or without a time, or else seconds or milliseconds since 1970."""
    text = str(figure)
    if len(text) % 2 == 0 and text[:2] in ("18", "19", "20"):
        return date(int(text[:4]), int(text[4:6]), int(text[6:8]))
    if len(text) not in (9, 10, 12, 13):
        raise ValueError(figure)
    return UNIX_EPOCH + timedelta(seconds=figure // (1000 if len(text) > 10 else 1))


SURE_READERS: dict[str, Reader] = {
    "Y n n": date,
    "Y M n": date,
    "n M Y": _day_first,
    "n M n": _day_first,
    "M n Y": _month_first,
    "M n n": _month_first,
    "M Y": _month_of,
    "n Y": _month_of,
    "Y M": lambda year, month: date(year, month, 1),
    "Y 3": _day_of_year,
    "5": _serial,
    "7": lambda figure: _day_of_year(*divmod(figure, 1000)),
    **dict.fromkeys(("8", "9", "10", "12", "13", "14"), _digits),
}


def _reader(shape: str, figures: np.ndarray) -> Reader:
    """How to read a column's dates of one shape, given the figures of each."""
    if shape in SURE_READERS:
        return SURE_READERS[shape]
    if shape in ("n n Y", "n n n"):
        return _day_or_month_first(*figures.T)
    if shape == "Y n":
        years, months = figures.T
        if ((years + 1) % 100 == months).all():
            raise _Unclear("may be a month or a crop year")
        return lambda year, month: date(year, month, 1)
    if shape == "6":
        if len(figures) > 1 and _distinct(figures % 100) == 1 and (figures // 100 % 100 <= 12).all():
            raise _Unclear("may be a year and month, or a year, month and day")
        return lambda figure: date(figure // 100, figure % 100, 1)
    if shape == "M n":
        _require_years(*figures.T)
        return _month_of
    raise _Unclear("is not a date with a year and a month")


def _day_or_month_first(first: np.ndarray, second: np.ndarray, last: np.ndarray) -> Reader:
    if _may_be_year_first(first, second, last):
        raise _Unclear("may have the year or the day first")
    day_first = first.max() > 12
    month_first = second.max() > 12
    if not (day_first or month_first) and _distinct(last) > 1:
        # One day of each month, year after year, rather than the first days of one month.
        day_first = _distinct(first) == 1 and _distinct(second) > 2
        month_first = _distinct(second) == 1 and _distinct(first) > 2
    if day_first == month_first and (first != second).any():
        raise _Unclear("may have the day or the month first")
    return _day_first if day_first else _month_first


def _may_be_year_first(first: np.ndarray, second: np.ndarray, last: np.ndarray) -> bool:
    """As 18/08/31, where the last figures could be days, and vary more than the first."""
    could_be_days = last.min() >= 1 and last.max() <= 31 and second.max() <= 12
    is_monthly = first.min() == 1 and _is_run_of_years(last)
    return bool(could_be_days and _distinct(last) > _distinct(first) and not is_monthly)


def _require_years(months: np.ndarray, figures: np.ndarray) -> None:
    """Excel saves March 2010 as Mar-10. Days of several months would have gaps, or reach the end of one."""
    if figures.min() == 0 or figures.max() > 31:
        return
    if not (_is_run_of_years(figures) and _distinct(months) > 1):
        raise _Unclear("may be a month and a year, or a month and a day")


def _is_run_of_years(figures: np.ndarray) -> bool:
    return bool(np.ptp(figures) + 1 == _distinct(figures) and figures.max() < SHORTEST_MONTH)


def _distinct(figures: np.ndarray) -> int:
    return len(np.unique(figures))
