"""Dates in text. Each spelling is listed, and a column is read in the one way that fits all its cells."""

from __future__ import annotations

import re
import unicodedata
from calendar import isleap
from collections.abc import Callable
from datetime import date, timedelta

import numpy as np
import pandas as pd

from ...notes import note
from .cells import bad_cell, is_blank, per_value

# How each month begins in English, Spanish, Portuguese, French, German, Italian and Dutch.
MONTH_NAMES = (
    "jan ene gen",
    "feb fev",
    "mar mrz mrt maa",
    "apr abr avr",
    "may mai mag mei",
    "jun juin giu",
    "jul juil lug",
    "aug ago aou",
    "sep set",
    "oct okt out ott",
    "nov",
    "dec dez dic",
)
MONTHS = {start: number for number, starts in enumerate(MONTH_NAMES, 1) for start in starts.split()}

ISO_DATE = re.compile(r"(\d{4})-(\d\d)-(\d\d)")
TIME_OF_DAY = re.compile(r"(?:t|[,\s]+)\d\d?:\d\d.*$|(?<=\d{8})t\d{4,6}z?$")
WEEKDAY = re.compile(r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,?\s+")
FEATURE_ID = re.compile(r"_[0-9a-f]{20}$")  # Earth Engine's system:index is the date and then this.
FILLERS = re.compile(r"(?<=\d)(?:st|nd|rd|th|er)\b|\b(?:of|de)\b|^(?:a|doy)(?=\d{7}$)|(?<=\d{4})m(?=\d)")
TOKEN = re.compile(r"\d+|[a-z]+")
EXCEL_EPOCH = date(1899, 12, 30)
UNIX_EPOCH = date(1970, 1, 1)
YEARS = range(1800, 2200)

Tokens = tuple[int, ...]
Reader = Callable[..., date]


def dates(cells: pd.Series, source: str) -> pd.Series:
    """A column as days, NaT where blank. A month is its first day, and a time of day is dropped."""
    if pd.api.types.is_datetime64_any_dtype(cells):
        return cells.dt.tz_localize(None).dt.normalize()
    return _dates_in_text(cells, source)


def month_number(name: str) -> int | None:
    """From a month's name or its abbreviation."""
    plain = _plain(name)
    return MONTHS.get(plain[:4]) or MONTHS.get(plain[:3])


@per_value
def _dates_in_text(cells: pd.Series, source: str) -> pd.Series:
    by_shape: dict[str, dict[int, Tokens]] = {}
    blank = is_blank(cells).tolist()
    for position, cell in enumerate(cells.tolist()):
        if not blank[position]:
            shape, tokens = _tokens(str(cell))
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
    return pd.Series(pd.to_datetime(days), cells.index, name=cells.name)


class _Unclear(Exception):
    """A column of dates that can be read in no way, or in several."""


def _plain(text: str) -> str:
    """Without case and accents. The Chinese, Japanese and Korean signs for year, month and day part the figures."""
    spaced = re.sub(r"[\u2010-\u2015\u3000-\ud7af]", " ", text)
    return unicodedata.normalize("NFKD", spaced).encode("ascii", "ignore").decode().strip().lower()


def _tokens(text: str) -> tuple[str, Tokens]:
    """A date's shape and figures. Y is four digits, n one or two, M a month's name; longer runs give their length."""
    if usual := ISO_DATE.fullmatch(text):
        return "Y n n", tuple(map(int, usual.groups()))
    plain = _plain(text)
    if re.fullmatch(r"\d{5,}\.\d+|\d\.\d{5,}e\+?1[12]", plain):
        plain = str(int(float(plain)))
    for extra in (TIME_OF_DAY, WEEKDAY, FEATURE_ID, FILLERS):
        plain = extra.sub(" ", plain)
    shape = []
    tokens = []
    for token in TOKEN.findall(plain):
        if token.isdigit() and len(token) <= 14:
            shape.append({1: "n", 2: "n", 4: "Y"}.get(len(token), str(len(token))))
            tokens.append(int(token))
        elif month := month_number(token):
            shape.append("M")
            tokens.append(month)
        else:
            return "", ()
    # 2010.1 may be January, October as a spreadsheet saves it, or a tenth of the year.
    return ("", ()) if re.fullmatch(r"\d{4}\.\d", plain) else (" ".join(shape), tuple(tokens))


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
        if len(figures) > 1 and len(np.unique(figures % 100)) == 1 and (figures // 100 % 100 <= 12).all():
            raise _Unclear("may be a year and month, or a year, month and day")
        return lambda figure: date(figure // 100, figure % 100, 1)
    if shape == "M n":
        _require_years(*figures.T)
        return _month_of
    raise _Unclear("is not a date with a year and a month")


def _day_or_month_first(first: np.ndarray, second: np.ndarray, years: np.ndarray) -> Reader:
    firsts, seconds, lasts = (len(np.unique(part)) for part in (first, second, years))
    # As 18/08/31. With a figure above 31, or fewer values than the first part has, the last part is the year.
    if 1 <= years.min() <= years.max() <= 31 and second.max() <= 12 and lasts > firsts and lasts > 1:
        is_run_of_years = years.max() - years.min() + 1 == lasts and years.max() < 28
        if not (is_run_of_years and first.min() == 1):
            raise _Unclear("may have the year or the day first")
    day_first = first.max() > 12
    month_first = second.max() > 12
    if (
        not (day_first or month_first)
        and lasts > 1
        and min(firsts, seconds) == 1
        and max(firsts, seconds) > 2
    ):
        # One day of each month, year after year, rather than the first days of one month.
        day_first = firsts == 1
        month_first = seconds == 1
    if day_first == month_first and (first != second).any():
        raise _Unclear("may have the day or the month first")
    return _day_first if day_first else _month_first


def _require_years(months: np.ndarray, figures: np.ndarray) -> None:
    """Excel saves March 2010 as Mar-10. Days of several months would have gaps, or reach the end of one."""
    if figures.min() == 0 or figures.max() > 31:
        return
    gapless = figures.max() - figures.min() + 1 == len(np.unique(figures))
    if not (gapless and figures.max() < 28 and len(np.unique(months)) > 1):
        raise _Unclear("may be a month and a year, or a month and a day")
