"""Labelled points whose fields already hold a series."""

from __future__ import annotations

import re
from datetime import date, timedelta

import geopandas as gpd
import numpy as np

from ..bands import YEAR, Band, fill_gaps
from ..errors import InputError
from .bandnames import split_date
from .spans import find_spans
from .values import numbers
from .vectors import field_listing

STEP_FIELD = re.compile(r"t(\d+)[_ ](.+)", re.IGNORECASE)


def read_series(frame: gpd.GeoDataFrame, source: str) -> tuple[list[Band], np.ndarray]:
    """The bands of fields named as `t01_red` or `2018-08-01 B04`, and their values as bands by features.

    Numbered steps are spread evenly over the labels' latest span of dates, or else over a year.
    """
    steps = {name: found for name in frame.columns if (found := STEP_FIELD.fullmatch(name))}
    dated = {name: split_date(name) for name in frame.columns}
    bands = {name: Band(rest or "value", day, True) for name, (day, rest) in dated.items() if day}
    if steps and not bands:
        order = sorted({int(found[1]) for found in steps.values()})
        spans = find_spans(frame, source)
        start, stop = spans.latest() if spans else (date(2001, 1, 1), date(2002, 1, 1))
        interval = min((stop - start).days + 1, YEAR) / len(order)
        for name, found in steps.items():
            bands[name] = Band(
                found[2], start + timedelta(round(order.index(int(found[1])) * interval)), True
            )
    if not bands:
        raise InputError(
            f"No imagery was given, and {source} has no fields of a series, named as t01_red or 2018-08-01 B04. "
            f"Its fields are {field_listing(frame)}. Give --image."
        )
    values = np.stack([numbers(frame[name], source) for name in bands]).astype(np.float32)
    fill_gaps(values, list(bands.values()))
    return list(bands.values()), values
