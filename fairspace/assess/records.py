"""Turns typed records into the plain values of report.json."""

from __future__ import annotations

import math
from dataclasses import fields, is_dataclass
from typing import Any

import numpy as np
import pandas as pd

# As a field's metadata: report.json has no such key where the value is None.
OPTIONAL = {"optional": True}


def as_json(value: Any) -> Any:
    """Plain Python values, with None for what is unknown, since JSON has no NaN.

    A field named for a keyword, such as `class_`, loses its underscore. A table becomes a list of its rows.
    """
    if is_dataclass(value):
        return {
            field.name.removesuffix("_"): as_json(getattr(value, field.name))
            for field in fields(value)
            if not (field.metadata == OPTIONAL and getattr(value, field.name) is None)
        }
    if isinstance(value, pd.DataFrame):
        return as_json(value.to_dict("records"))
    if isinstance(value, slice):
        return as_json([value.start, value.stop])
    if isinstance(value, dict):
        return {key: as_json(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [as_json(item) for item in value]
    if isinstance(value, np.generic | np.ndarray):
        return as_json(value.tolist())
    unknown = value is pd.NA or (isinstance(value, float) and not math.isfinite(value))
    return None if unknown else value
