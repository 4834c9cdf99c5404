"""Crop calendars: the day on which each zone's season starts and ends."""

from __future__ import annotations

import re

import numpy as np
import pandas as pd

from ...errors import InputError
from ...progress import Progress
from ..tables import column_named
from ..values import dates, is_blank, month_number, numbers
from ..vectors import field_listing
from .keys import merge_repeats, read_by_zone, zone_keys

START_NAMES = ("start", "season start", "sos", "start of season", "sowing", "planting", "plant")
END_NAMES = ("end", "season end", "eos", "end of season", "harvest", "maturity")
SUFFIXES = ("", " date", " day", " doy")
DAYS_BEFORE_MONTH = np.array([0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334, 365])


def read_calendar(source: str, id_field: str, progress: Progress) -> pd.DataFrame:
    """The columns `start` and, if the table has it, `end`: days of the year, by `id`."""
    table, ids = read_by_zone(source, id_field, progress)
    days = {}
    for key, names in (("start", START_NAMES), ("end", END_NAMES)):
        if column := column_named(table, *(name + suffix for name in names for suffix in SUFFIXES)):
            days[key] = _days_of_year(table[column], source)
    if "start" not in days:
        raise InputError(
            f"The calendar {source} needs a column named start or sos, and may have end or eos. "
            f"It has {field_listing(table)}."
        )
    calendar = pd.DataFrame(days, pd.Index(zone_keys(ids), name="id")).dropna()
    return merge_repeats(calendar, source).round().astype(int)


def day_of_year(text: str) -> int | None:
    """Of a month and a day, as 07-31, 2024-07-31, 31 Jul or July 31, in a year of 365 days."""
    text = text.strip().lower()
    if found := re.fullmatch(r"(?:\d{4}[-/])?(\d\d?)[-/](\d\d?)", text):
        month = int(found[1])
        day = int(found[2])
    elif found := re.fullmatch(r"(\d\d?)?[-. ]*([^\W\d]{3,})[-. ]*(\d\d?)?", text):
        month = month_number(found[2]) or 0
        day = int(found[1] or found[3] or 0)
    else:
        return None
    if (month, day) == (2, 29):
        day = 28
    if not 1 <= month <= 12 or not 1 <= day <= np.diff(DAYS_BEFORE_MONTH)[month - 1]:
        return None
    return int(DAYS_BEFORE_MONTH[month - 1]) + day


def _days_of_year(cells: pd.Series, source: str) -> np.ndarray:
    """From days of the year, from a month and a day, or from the whole dates that a spreadsheet makes of those."""
    given = cells[~is_blank(cells)].astype(str)
    if given.str.fullmatch(r"-?\d{1,3}([.,]\d*)?").all():
        days = pd.Series(numbers(cells, source), cells.index).loc[given.index]
        days = days.where(days.between(0, 367)).clip(1, 365)
    elif given.str.fullmatch(r"\w+[-/. ]+\w+").all():
        days = given.map(day_of_year).astype(float)
    else:
        days = dates(given, source).dt.strftime("%m-%d").map(day_of_year).astype(float)
    if days.isna().any():
        row = days.isna().idxmax()
        raise InputError(
            f"{source}, row {row}, column {cells.name}: '{cells[row]}' is no day. "
            "Write the day of the year, or the month and the day, as 10-15."
        )
    return np.asarray(days.reindex(cells.index))
