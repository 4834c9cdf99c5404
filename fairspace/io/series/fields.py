"""Tells from their names which fields hold bands, and of which dates."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta

import pandas as pd

from ...bands import YEAR, Band
from ...errors import InputError
from ...notes import note
from ..bandnames import parse_bands
from ..bandnames.listed import read_dates
from ..bandnames.vocabulary import Quantity, quantity_of
from ..spans import Spans
from ..values import holds_numbers, is_blank

PERIOD_FIELD = re.compile(r"t(?P<period>\d+)[_ ](?P<variable>.+)", re.IGNORECASE)
# Earth Engine counts a collection's images as 0_B4, 1_B4, or as B4, B4_1; people write ndvi_01 or ndvi_t1.
COUNTED_FIELDS = (
    re.compile(r"X?(?P<period>\d{1,3})_(?P<variable>.+)"),
    re.compile(r"(?P<variable>.+?)(?:[_. ]t?(?P<period>\d{1,3}))?", re.IGNORECASE),
)
FEWEST_COUNTED_PERIODS = 3
ANY_YEAR = (date(2001, 1, 1), date(2002, 1, 1))


@dataclass(frozen=True)
class Calendar:
    """What can date numbered periods, the surest first."""

    listed: str | None = None  # --dates
    model_days: Sequence[date] = ()
    spans: Spans | None = None

    def days(self, count: int, source: str) -> Sequence[date]:
        days = read_dates(self.listed) if self.listed else self.model_days
        if days and len(days) != count:
            known = "--dates lists" if self.listed else "The model has"
            raise InputError(
                f"{known} {len(days)} dates, but the fields of {source} have {count} periods. "
                "Give --dates, with one date for each."
            )
        if not self.listed:
            taken = "the model's dates" if days else "evenly spaced"
            note(
                f"The {count} numbered periods of {source} are taken as {taken}. If they are not, give --dates."
            )
        return days or self._evenly_spaced(count)

    def _evenly_spaced(self, count: int) -> list[date]:
        """Over the labels' latest span, or else over a year."""
        start, stop = self.spans.latest() if self.spans else ANY_YEAR
        interval = min((stop - start).days + 1, YEAR) / count
        return [start + timedelta(round(period * interval)) for period in range(count)]


def series_fields(frame: pd.DataFrame, source: str, calendar: Calendar) -> dict[str, Band]:
    fields = [name for name in frame.columns if name != "geometry" and _may_be_band(frame[name])]
    dated = _dated_fields(fields, source)
    numbered = _numbered_fields(fields, has_dated=len(dated) > 1)
    if len(numbered) <= len(dated):
        if dated and calendar.listed:
            raise InputError(f"The fields of {source} have dates in their names. Leave out --dates.")
        return dated
    periods = sorted({period for period, _ in numbered.values()})
    days = dict(zip(periods, calendar.days(len(periods), source)))
    return {field: Band(name, days[period], declared=True) for field, (period, name) in numbered.items()}


def _may_be_band(cells: pd.Series) -> bool:
    """A cloudy date is blank in every row."""
    return holds_numbers(cells) or bool(is_blank(cells).all())


def _dated_fields(fields: list[str], source: str) -> dict[str, Band]:
    """Beside a series, a variable of one date, such as crop_2021_06, is likelier to be a label than an input."""
    bands = {field: band for field, band in zip(fields, parse_bands(fields)) if band.day}
    days_of = Counter(band.key for band in bands.values())
    if max(days_of.values(), default=0) < FEWEST_COUNTED_PERIODS:
        return bands
    lone = [
        field
        for field, band in bands.items()
        if days_of[band.key] == 1 and quantity_of(band.name) is Quantity.UNKNOWN
    ]
    if lone:
        note(f"Left out the fields of {source} that have only one date: {', '.join(lone)}.")
    return {field: band for field, band in bands.items() if field not in lone}


def _numbered_fields(fields: list[str], has_dated: bool) -> dict[str, tuple[int, str]]:
    """Each field's period and variable. Counters without a t count only where there are no dates."""
    found = _matching(fields, PERIOD_FIELD)
    if found or has_dated:
        return found
    return max((_counted(_matching(fields, pattern)) for pattern in COUNTED_FIELDS), key=len)


def _matching(fields: list[str], pattern: re.Pattern[str]) -> dict[str, tuple[int, str]]:
    matches = {field: pattern.fullmatch(field) for field in fields}
    return {
        field: (int(match["period"] or 0), match["variable"]) for field, match in matches.items() if match
    }


def _counted(found: dict[str, tuple[int, str]]) -> dict[str, tuple[int, str]]:
    """Only the variables with the longest run of periods, since class_1 and class_2 are no series."""
    periods: dict[str, set[int]] = defaultdict(set)
    for period, variable in found.values():
        periods[variable].add(period)
    longest = max(periods.values(), key=len, default=set())
    if len(longest) < FEWEST_COUNTED_PERIODS:
        return {}
    kept = {variable for variable, own in periods.items() if len(own & longest) > 0.75 * len(longest)}
    return {
        field: (period, variable)
        for field, (period, variable) in found.items()
        if variable in kept and period in longest
    }


def named_fields(frame: pd.DataFrame, wanted: Sequence[Band]) -> dict[str, Band]:
    """An exact name goes first, since B1_1 and B11 have one key."""
    found = {}
    for band in wanted:
        alike = [field for field in frame.columns if band.day is None and Band(field).key == band.key]
        if alike:
            field = band.name if band.name in alike else alike[0]
            found[field] = Band(field, declared=True)
    return found


def sensor_fields(frame: pd.DataFrame, source: str) -> dict[str, Band]:
    """Samples of one image, whose fields are named as a sensor's bands and indices."""
    sensed = (Quantity.OPTICAL, Quantity.INDEX, Quantity.RADAR)
    fields = [name for name in frame.columns if quantity_of(name) in sensed and holds_numbers(frame[name])]
    if len(fields) < 2:
        return {}
    note(f"The inputs are the fields {', '.join(fields)} of {source}.")
    return {field: Band(field, declared=True) for field in fields}
