"""Tells Sentinel-2's offset from a brighter season, haze or cloud.

The offset adds one amount to every pixel of every band. The limits below are in units of it, and were set on the
real scenes of `benchmarks/matching.py`.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from datetime import date

import numpy as np

from ...bands import Band
from ...io.bandnames.vocabulary import Quantity, quantity_of
from .record import IN_STEP, Levels, are_in_step

SENTINEL_OFFSET = 1000
REFLECTANCE = (Quantity.OPTICAL, Quantity.UNKNOWN)
FEWEST_SHIFTED_DATES = 3
LEAST_SHIFT = 0.7
# No pixel with the offset is below 1, less what noise, or an estimate of the floor, takes off.
LOWEST_FLOOR = 0.9
LOWEST_ESTIMATED_FLOOR = 0.65
MEAN_TOLERANCE = 0.22
FLOOR_TOLERANCE = 0.28
UNEVENNESS = 0.5
SPREAD_TOLERANCE = 1.6
# The darkest band of a clear scene with no offset has its floor and its mean below these.
DARK_FLOOR = 0.55
DARK_MEAN = 1.2
OVERCAST = 1.8


def find_offset(bands: Sequence[Band], found: Levels, trained: Levels) -> str | None:
    """The evidence and the remedy, if only one of the two carries an offset."""
    dates = _reflectance_by_date(bands)
    for direction, high, low in (("higher", found, trained), ("lower", trained, found)):
        shifted = np.array([_is_offset(high=high[rows], low=low[rows]) for rows in dates])
        if shifted.any() and _is_a_run(shifted):
            rows = dates[np.flatnonzero(shifted)[-1]]
            darkest = rows[int(np.argmin(low.mean[rows]))]
            return (
                f"has values {direction} than the model's by one amount in every band: {bands[darkest]} averages "
                f"{found.mean[darkest]:.4g}, and {trained.mean[darkest]:.4g} in training. Sentinel-2 adds an "
                f"offset of {SENTINEL_OFFSET} from processing baseline 04.00 (January 2022) on. Prepare both "
                "years with importproduct, which removes it"
            )
    return None


def _reflectance_by_date(bands: Sequence[Band]) -> list[list[int]]:
    """The rows of each date's bands. A lone band whose name says nothing could be anything."""
    rows_on: dict[date, list[int]] = defaultdict(list)
    for row, band in enumerate(bands):
        if quantity_of(band.name) in REFLECTANCE:
            rows_on[band.day or date.min].append(row)
    dates = [rows for _, rows in sorted(rows_on.items())]
    return [rows for rows in dates if len(rows) > 1 or quantity_of(bands[rows[0]].name) is Quantity.OPTICAL]


def _is_a_run(shifted: np.ndarray) -> bool:
    """The offset began in January 2022, so a stack may have it at one end. One cloudy date can look so by chance."""
    few = FEWEST_SHIFTED_DATES
    return bool(shifted.mean() > 0.5 or shifted[:few].all() or shifted[-few:].all())


def _is_offset(high: Levels, low: Levels) -> bool:
    """Whether one date's bands differ by the offset, or by any large amount in step."""
    holds_counts = high.mean.max() > 2
    unit = SENTINEL_OFFSET if holds_counts else SENTINEL_OFFSET / 10_000
    high = high / unit
    low = low / unit
    if _shifts_in_step(high, low):
        return True
    lowest_floor = LOWEST_ESTIMATED_FLOOR if high.dark is None else LOWEST_FLOOR
    if high.mean.min() < 1 or high.floor.min() < lowest_floor:
        return False
    # Vegetation moves the bright infrared bands by as much as the offset does, and the dark ones much less.
    darker_half = np.argsort(low.mean)[: (len(low.mean) + 1) // 2]
    darkest = darker_half[0]
    return _lifts_means(high[darker_half], low[darker_half]) or _lifts_floor(high[darkest], low[darkest])


def _shifts_in_step(high: Levels, low: Levels) -> bool:
    shift = high.mean - low.mean
    is_large = len(shift) > 2 and shift.min() > LEAST_SHIFT
    return is_large and are_in_step(shift) and _keeps_spread(high, low, within=1 + IN_STEP)


def _lifts_means(high: Levels, low: Levels) -> bool:
    """Haze and cloud lift the dark bands too, but unevenly from band to band and from pixel to pixel."""
    knows_floors = high.dark is not None and low.dark is not None
    if knows_floors and np.median(high.floor - low.floor) < 1 - FLOOR_TOLERANCE:
        return False
    shift = high.mean - low.mean
    is_lifted = abs(np.median(shift) - 1) < MEAN_TOLERANCE
    is_even = np.ptp(shift) < UNEVENNESS and _keeps_spread(high, low, within=SPREAD_TOLERANCE)
    return bool(is_lifted and is_even)


def _lifts_floor(high: Levels, low: Levels) -> bool:
    """In any season a scene has some water, forest or shadow, so the darkest band's floor hardly moves."""
    is_lifted = abs(high.floor - low.floor - 1) < FLOOR_TOLERANCE
    has_dark_pixels = low.floor < DARK_FLOOR and low.mean < DARK_MEAN
    is_overcast = high.mean - low.mean > OVERCAST
    is_one_bright_field = high.deviation < low.deviation / 3
    return bool(is_lifted and has_dark_pixels and not (is_overcast or is_one_bright_field))


def _keeps_spread(one: Levels, other: Levels, within: float) -> bool:
    return 1 / within < one.spread_against(other) < within
