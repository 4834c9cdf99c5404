"""Finds a layer's fields by name."""

from __future__ import annotations

import pandas as pd

from ...errors import InputError
from ..tables import column_named

MOST_LISTED = 25


def field_of(frame: pd.DataFrame, name: str, source: str) -> pd.Series:
    column = column_named(frame, name)
    if column is None or frame[column].dtype.name == "geometry":
        raise InputError(f"{source} has no field {name!r}. Its fields are {field_listing(frame)}.")
    return frame[column]


def field_listing(frame: pd.DataFrame) -> str:
    names = [str(name) for name in frame.columns if name != "geometry"]
    if len(names) > MOST_LISTED:
        names[MOST_LISTED:] = ["..."]
    return ", ".join(names) or "none"
