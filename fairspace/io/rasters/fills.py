"""Numbers that stand for a missing value in files that do not say so."""

from __future__ import annotations

import numpy as np

# No band or class uses these for data, so they are missing wherever they occur.
NINES = (-9999, -9999.9, -9999.99, -99999, -99999.9, -999999, -9999999, -99999999, -999999999)
ALWAYS = np.array([*NINES, -32768, -32767, -(2**31), 1 - 2**31], np.float32)
LARGEST_VALUE = 1e19
# These can be data, so the band's other values decide. The odd ones are MODIS's, or were scaled.
LOW = (-99, -99.9, -99.99, -999, -999.9, -999.99, -3000, -8888, -28672, -0.9999, -3.2768)
TYPE_LIMITS = (32767, 65535, 2**31 - 1, 2**32 - 1)
HIGH = (999, 999.9, 9999, 9999.9, 20000, 99999, 999999, 1e15)
BYTE_LIMIT = 255
SMALL_NEGATIVES = (-1, -9)  # Fills only where no other value is negative.
SUSPECTS = np.array([*LOW, *TYPE_LIMITS, *HIGH, BYTE_LIMIT], np.float32)
KELVINS = (220, 345)
FEWEST_REPEATS = 4
CONTINUOUS = 20  # With this many distinct values, a band is no mask or class.


def hide_impossible(values: np.ndarray) -> None:
    """Put NaN for infinities, vast magnitudes and the fills that are never data."""
    if np.fmin.reduce(values, axis=None) <= ALWAYS.max():
        low = values <= ALWAYS.max()
        found = values[low]
        is_fill = (found < -LARGEST_VALUE) | np.isin(found.clip(-LARGEST_VALUE).astype(np.float32), ALWAYS)
        values[low] = np.where(is_fill, np.nan, found)
    if np.fmax.reduce(values, axis=None) > LARGEST_VALUE:
        values[values > LARGEST_VALUE] = np.nan


def find_fills(sample: np.ndarray) -> np.ndarray:
    """The numbers that cannot be data of a variable, given a sample of it as stored."""
    known = sample[np.isfinite(sample)].astype(np.float32)
    distinct, counts = np.unique(known, return_counts=True)
    repeated = distinct[counts >= FEWEST_REPEATS]
    ordinary = distinct[~np.isin(distinct, [*SUSPECTS, *ALWAYS])]
    strays = [value for value in _strays(ordinary) if value in repeated]
    ordinary = ordinary[~np.isin(ordinary, strays)]
    if not len(ordinary):
        return ALWAYS
    suspects = [value for value in SUSPECTS if _is_fill(value, ordinary, is_repeated=value in repeated)]
    absolute_zero = [0] if _is_in_kelvin(ordinary[ordinary != 0]) else []
    return np.array([*ALWAYS, *strays, *suspects, *absolute_zero], np.float32)


def _is_in_kelvin(distinct: np.ndarray) -> bool:
    return len(distinct) >= CONTINUOUS and KELVINS[0] < distinct[0] and distinct[-1] < KELVINS[1]


def _strays(distinct: np.ndarray) -> list[float]:
    """The lowest and the highest value, where they are out of all proportion to the rest."""
    if len(distinct) < 2:
        return []
    is_continuous = len(distinct) >= CONTINUOUS
    strays = []
    for extreme, rest in ((distinct[0], distinct[1:]), (distinct[-1], distinct[:-1])):
        size = np.abs(rest).max()
        is_vast = size > 0 and abs(extreme) > (20 if is_continuous else 500) * size
        is_sentinel = extreme <= min(-999, -2 * size) or (is_continuous and extreme in SMALL_NEGATIVES)
        if is_vast or (is_sentinel and rest.min() >= 0):
            strays.append(extreme)
    return strays


def _is_fill(value: float, ordinary: np.ndarray, is_repeated: bool) -> bool:
    """A suspect is a fill if it lies far outside the ordinary values, or repeats a little way outside."""
    low, high = ordinary[[0, -1]].astype(float)
    gap = max(low - value, value - high)
    size = max(abs(low), abs(high))
    if size == 0:
        # Beside nothing but 0, a type's limit is the 1 of a mask.
        return value < 0
    if is_repeated and len(ordinary) >= CONTINUOUS:
        # Saturation piles values up at the top, so a high suspect needs the wider gap.
        margin = 0.05 if value < 0 else 1 if value == BYTE_LIMIT else 0.5
        return gap > margin * (high - low)
    if value <= -999:
        return value < 5 * min(low, 0) and gap > 0
    if value in np.array(TYPE_LIMITS, np.float32):
        return gap > size
    if is_repeated or value < -10:
        return gap > 3 * size
    return value > BYTE_LIMIT and gap > 100 * size
