"""Tables and layers whose fields already hold a series."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta

import numpy as np
import pandas as pd

from ..bands import YEAR, Band, fill_gaps, variables
from ..errors import InputError
from ..notes import note
from .bandnames import parse_bands
from .bandnames.listed import read_dates
from .bandnames.vocabulary import Quantity, quantity_of
from .rasters.fills import find_fills, hide_impossible
from .spans import find_spans
from .values import holds_numbers, is_blank, numbers
from .vectors import field_listing, read_rows

PERIOD_FIELD = re.compile(r"t(?P<period>\d+)[_ ](?P<variable>.+)", re.IGNORECASE)
# Earth Engine counts a collection's images as 0_B4, 1_B4, or as B4, B4_1; people write ndvi_01 or ndvi_t1.
COUNTED_FIELDS = (
    re.compile(r"X?(?P<period>\d{1,3})_(?P<variable>.+)"),
    re.compile(r"(?P<variable>.+?)(?:[_. ]t?(?P<period>\d{1,3}))?", re.IGNORECASE),
)
FEWEST_COUNTED_PERIODS = 3
ANY_YEAR = (date(2001, 1, 1), date(2002, 1, 1))
SPELLINGS = "named as 2018-08-01 B04, t01_red, 0_B4 or B4_1"


@dataclass(frozen=True)
class SeriesTable:
    """Every row of a table or layer, in its order, with the series that its fields hold."""

    frame: pd.DataFrame  # A GeoDataFrame if the rows have places.
    bands: list[Band]
    fields: list[str]  # The field of each band.
    values: np.ndarray  # Bands by rows. Gaps are filled, so NaN means that a variable has no date at all.


def read_series_table(
    source: str, crs: str | None = None, undated: Sequence[Band] = (), dates: str | None = None
) -> SeriesTable:
    """A table or layer that needs neither labels nor coordinates.

    `undated` are a model's bands. Those with no date are looked for by name, as fields such as B04 or slope.
    """
    frame = read_rows(source, crs)
    bands = _named_fields(frame, undated)
    if not undated or any(band.day for band in undated):
        bands = _series_fields(frame, source, dates) | bands
    if not bands:
        raise InputError(
            f"{source} has no fields of a series, {SPELLINGS}, and none named as the model's bands. "
            f"Its fields are {field_listing(frame)}."
        )
    return SeriesTable(
        frame=frame,
        bands=list(bands.values()),
        fields=list(bands),
        values=_values(frame, bands, source),
    )


def read_series(frame: pd.DataFrame, source: str, dates: str | None = None) -> tuple[list[Band], np.ndarray]:
    """The bands that a layer's fields hold, and their values as bands by features. `dates` date numbered periods."""
    bands = _series_fields(frame, source, dates) or _sensor_fields(frame, source)
    if not bands:
        raise InputError(
            f"No imagery was given, and {source} has no fields of a series, {SPELLINGS}. "
            f"Its fields are {field_listing(frame)}. Give --image."
        )
    return list(bands.values()), _values(frame, bands, source)


def _series_fields(frame: pd.DataFrame, source: str, dates: str | None) -> dict[str, Band]:
    fields = [name for name in frame.columns if name != "geometry" and _may_be_band(frame[name])]
    dated = _dated_fields(fields, source)
    numbered = _numbered_fields(fields, has_dated=len(dated) > 1)
    if len(numbered) <= len(dated):
        if dated and dates:
            raise InputError(f"The fields of {source} have dates in their names. Leave out --dates.")
        return dated
    periods = sorted({period for period, _ in numbered.values()})
    days = dict(zip(periods, _days_of_periods(frame, source, len(periods), dates)))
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


def _days_of_periods(frame: pd.DataFrame, source: str, count: int, dates: str | None) -> list[date]:
    """The listed dates, or else days spread evenly over the labels' latest span or over a year."""
    if dates:
        listed = read_dates(dates)
        if len(listed) != count:
            raise InputError(
                f"--dates lists {len(listed)} dates, but the fields of {source} have {count} periods. "
                "Give one date for each."
            )
        return listed
    spans = find_spans(frame, source)
    start, stop = spans.latest() if spans else ANY_YEAR
    interval = min((stop - start).days + 1, YEAR) / count
    note(
        f"The {count} numbered periods of {source} are taken as evenly spaced. If they are not, give --dates."
    )
    return [start + timedelta(round(period * interval)) for period in range(count)]


def _named_fields(frame: pd.DataFrame, wanted: Sequence[Band]) -> dict[str, Band]:
    """An exact name goes first, since B1_1 and B11 have one key."""
    found = {}
    for band in wanted:
        alike = [field for field in frame.columns if band.day is None and Band(field).key == band.key]
        if alike:
            field = band.name if band.name in alike else alike[0]
            found[field] = Band(field, declared=True)
    return found


def _sensor_fields(frame: pd.DataFrame, source: str) -> dict[str, Band]:
    """Samples of one image, whose fields are named as a sensor's bands and indices."""
    sensed = (Quantity.OPTICAL, Quantity.INDEX, Quantity.RADAR)
    fields = [name for name in frame.columns if quantity_of(name) in sensed and holds_numbers(frame[name])]
    if len(fields) < 2:
        return {}
    note(f"The inputs are the fields {', '.join(fields)} of {source}.")
    return {field: Band(field, declared=True) for field in fields}


def _values(frame: pd.DataFrame, bands: dict[str, Band], source: str) -> np.ndarray:
    values = np.stack([numbers(frame[field], source) for field in bands], dtype=np.float32)
    hide_impossible(values)
    for rows, _ in variables(list(bands.values())).values():
        series = values[rows]
        values[rows] = np.where(np.isin(series, find_fills(series.ravel())), np.nan, series)
    fill_gaps(values, list(bands.values()))
    return values
