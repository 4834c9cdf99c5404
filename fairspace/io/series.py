"""Tables and layers whose fields already hold a series."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta

import numpy as np
import pandas as pd

from ..bands import YEAR, Band, fill_gaps
from ..errors import InputError
from .bandnames import split_date
from .spans import find_spans
from .values import numbers
from .vectors import field_listing, read_rows

PERIOD_FIELD = re.compile(r"t(?P<period>\d+)[_ ](?P<variable>.+)", re.IGNORECASE)
ANY_YEAR = (date(2001, 1, 1), date(2002, 1, 1))


@dataclass(frozen=True)
class SeriesTable:
    """Every row of a table or layer, in its order, with the series that its fields hold."""

    frame: pd.DataFrame  # A GeoDataFrame if the rows have places.
    bands: list[Band]
    fields: list[str]  # The field of each band.
    values: np.ndarray  # Bands by rows. Gaps are filled, so NaN means that a variable has no date at all.


def read_series_table(source: str, crs: str | None = None, undated: Sequence[Band] = ()) -> SeriesTable:
    """A table or layer that needs neither labels nor coordinates.

    `undated` are a model's bands. Those with no date are looked for by name, as fields such as B04 or slope.
    """
    frame = read_rows(source, crs)
    bands = _series_fields(frame, source) | _named_fields(frame, undated)
    if not bands:
        raise InputError(
            f"{source} has no fields of a series, named as t01_red or 2018-08-01 B04, and none named as the "
            f"model's bands. Its fields are {field_listing(frame)}."
        )
    return SeriesTable(
        frame=frame,
        bands=list(bands.values()),
        fields=list(bands),
        values=_values(frame, bands, source),
    )


def read_series(frame: pd.DataFrame, source: str) -> tuple[list[Band], np.ndarray]:
    """The bands of fields named as `t01_red` or `2018-08-01 B04`, and their values as bands by features."""
    bands = _series_fields(frame, source)
    if not bands:
        raise InputError(
            f"No imagery was given, and {source} has no fields of a series, named as t01_red or 2018-08-01 B04. "
            f"Its fields are {field_listing(frame)}. Give --image."
        )
    return list(bands.values()), _values(frame, bands, source)


def _series_fields(frame: pd.DataFrame, source: str) -> dict[str, Band]:
    return _dated_fields(frame) or _numbered_fields(frame, source)


def _dated_fields(frame: pd.DataFrame) -> dict[str, Band]:
    bands = {}
    for field in frame.columns:
        day, variable = split_date(field)
        if day:
            bands[field] = Band(variable or "value", day, declared=True)
    return bands


def _numbered_fields(frame: pd.DataFrame, source: str) -> dict[str, Band]:
    """Numbered periods are spread evenly over the labels' latest span of dates, or else over a year."""
    found = {field: match for field in frame.columns if (match := PERIOD_FIELD.fullmatch(field))}
    if not found:
        return {}
    periods = sorted({int(match["period"]) for match in found.values()})
    spans = find_spans(frame, source)
    start, stop = spans.latest() if spans else ANY_YEAR
    interval = min((stop - start).days + 1, YEAR) / len(periods)
    days = {period: start + timedelta(round(index * interval)) for index, period in enumerate(periods)}
    return {
        field: Band(match["variable"], days[int(match["period"])], declared=True)
        for field, match in found.items()
    }


def _named_fields(frame: pd.DataFrame, wanted: Sequence[Band]) -> dict[str, Band]:
    keys = {band.key for band in wanted if band.day is None}
    return {field: Band(field, declared=True) for field in frame.columns if Band(field).key in keys}


def _values(frame: pd.DataFrame, bands: dict[str, Band], source: str) -> np.ndarray:
    values = np.stack([numbers(frame[field], source) for field in bands], dtype=np.float32)
    fill_gaps(values, list(bands.values()))
    return values
