"""A column of measured values, without the numbers that stand for a blank."""

from __future__ import annotations

import numpy as np
import pandas as pd

from ...progress import Progress
from ..rasters.fills import LARGEST_VALUE, find_fills
from ..values import numbers

MOST_SAMPLED = 20_000


def measurements(cells: pd.Series, source: str, progress: Progress) -> np.ndarray:
    """NaN where blank or filled. A column of float32 with no fills is not copied."""
    values = cells.to_numpy() if cells.dtype == np.float32 else numbers(cells, source)
    with np.errstate(over="ignore"):
        single = values.astype(np.float32, copy=False)
    low = np.fmin.reduce(single)
    high = np.fmax.reduce(single)
    # At random, since every nth row could be of one month.
    sampled = np.random.default_rng(0).choice(len(single), min(len(single), MOST_SAMPLED), replace=False)
    fills = find_fills(single[sampled])
    fills = fills[(fills >= low) & (fills <= high)]
    if not len(fills) and max(-low, high) < LARGEST_VALUE:
        return values
    filled = np.isin(single, fills) | (np.abs(single) > LARGEST_VALUE)
    if filled.any():
        progress.say(
            f"{filled.sum():,} cell(s) of {cells.name} in {source} hold {values[filled][0]:g}, which is taken as blank."
        )
    return np.where(filled, np.nan, values)
