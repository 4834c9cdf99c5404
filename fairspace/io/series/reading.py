"""The values of a series, from the fields that hold them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...bands import Band, fill_gaps, variables
from ...errors import InputError
from ...notes import note
from ..rasters.fills import hide_impossible
from ..spans import Spans
from ..stack.missing import Missing
from ..values import numbers
from ..vectors import field_listing, read_rows
from .fields import Calendar, named_fields, sensor_fields, series_fields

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
    Numbered periods take the model's dates, unless `dates` lists theirs.
    """
    frame = read_rows(source, crs, crs_flag="--features-crs")
    bands = named_fields(frame, undated)
    if not undated or any(band.day for band in undated):
        model_days = sorted({band.day for band in undated if band.day})
        bands = series_fields(frame, source, Calendar(listed=dates, model_days=model_days)) | bands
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


def read_series(
    frame: pd.DataFrame, source: str, dates: str | None = None, spans: Spans | None = None
) -> tuple[list[Band], np.ndarray]:
    """The bands that a layer's fields hold, and their values as bands by features."""
    bands = series_fields(frame, source, Calendar(listed=dates, spans=spans)) or sensor_fields(frame, source)
    if not bands:
        raise InputError(
            f"No imagery was given, and {source} has no fields of a series, {SPELLINGS}. "
            f"Its fields are {field_listing(frame)}. Give --image."
        )
    return list(bands.values()), _values(frame, bands, source)


def _values(frame: pd.DataFrame, fields: dict[str, Band], source: str) -> np.ndarray:
    """What is missing is found by the same rule as in imagery."""
    bands = list(fields.values())
    values = np.stack([numbers(frame[field], source) for field in fields], dtype=np.float32)
    hide_impossible(values)
    missing = Missing.find(bands, None, values)
    missing.hide(values, np.arange(len(bands)))
    for remark in missing.notes:
        note(f"In {source}, {remark}")
    if empty := [
        bands[rows[0]].name for rows, _ in variables(bands).values() if np.isnan(values[rows]).all()
    ]:
        raise InputError(f"In {source}, {empty[0]} has no value in any row. Fill its fields, or remove them.")
    fill_gaps(values, bands)
    return values
