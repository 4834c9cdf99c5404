"""The dates that the user lists with --dates, and which band each belongs to."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Sequence
from datetime import date
from pathlib import Path

import pandas as pd

from ...datenames import split_dates
from ...errors import InputError
from .. import values
from ..encodings import decode
from ..tables import column_named, is_table, read_table

HEADINGS = ("date", "dates", "day", "time")
HEADING = re.compile(rf"(^|[,;\t])\W?({'|'.join(HEADINGS)})\W?\r?([,;\t]|$)", re.IGNORECASE | re.MULTILINE)
# A space parts two dates, but not the parts of 31 Jan 2024.
SEPARATOR = re.compile(r"[,;\t\r\n\"'\[\]]+|(?<=\d\d) +(?=\d{4}[-/.\d]|\d\d?[-/.])")
LIKE_A_DATE = re.compile(r"\d{4}|\d[-/.]\w|\w-\d")
# Earth Engine counts a collection's images as 0_B4, 1_B4, or as B4, B4_1.
COUNTERS = (re.compile(r"^$"), re.compile(r"^\d+_"), re.compile(r"[_.]\d+$"))


def read_dates(dates: str) -> list[date]:
    """From a list, from a text file that holds one, or from a table's column of dates."""
    column = _date_column(dates)
    if column is None:
        days = _dates_in(dates if _is_list(dates) else _text_of(Path(dates)))
    else:
        days = list(values.dates(column, source=dates).dropna().dt.date)
    if not days:
        raise InputError(f"--dates finds no date in {dates}. Write dates as 2018-08-01.")
    return days


def spread_dates(listed: Sequence[date], names: Sequence[str]) -> list[date]:
    """A date for each band of a file that holds every listed date.

    Where names recur, each one's occurrences take the dates in turn. Otherwise a date's bands lie together.
    """
    for counter in COUNTERS:
        bare = [counter.sub("", name) for name in names]
        if set(Counter(bare).values()) == {len(listed)}:
            turns = {name: iter(listed) for name in bare}
            return [next(turns[name]) for name in bare]
    per_day = len(names) // len(listed)
    return [listed[index // per_day] for index in range(len(names))]


def _dates_in(text: str) -> list[date]:
    """Headings and row numbers are passed over."""
    cells = [cell.strip() for cell in SEPARATOR.split(text) if LIKE_A_DATE.search(cell)]
    days = [day for day, _ in split_dates(cells) if day]
    if len(days) == len(cells):
        return days
    return list(values.dates(pd.Series(cells, name="date"), source="--dates").dt.date)


def _date_column(source: str) -> pd.Series | None:
    if not is_table(source):
        return None
    # A bare list has no heading, and its first date must not be taken for one.
    if source.lower().endswith((".csv", ".tsv", ".txt")) and not HEADING.search(_text_of(Path(source))):
        return None
    table = read_table(source)
    name = column_named(table, *HEADINGS)
    if name is None:
        raise InputError(
            f"--dates needs a column named date in {source}, which has {', '.join(table.columns)}."
        )
    return table[name]


def _is_list(dates: str) -> bool:
    """`os.path` says no to a text that is too long to be a path, where pathlib raises."""
    return not os.path.isfile(dates) and bool(re.search(r"\d\d[\s,;]*$|\dZ$", dates))  # noqa: PTH113


def _text_of(path: Path) -> str:
    try:
        return decode(path.read_bytes())
    except (OSError, ValueError) as error:
        raise InputError(
            f"--dates is neither a list of dates, as 2018-08-01, nor a text file: {error}."
        ) from error
