"""Tells imagery in other units from imagery of another year.

Weather, season and place move each band by its own amount and change its spread. A change of units moves
every band alike, or by far more than nature does.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from datetime import date

import numpy as np

from ...bands import Band, variables
from ...io.bandnames.vocabulary import Quantity, quantity_of
from .record import Levels

# How many times larger or smaller a variable can be by nature: alone, as an amount such as rain, with one or
# two bands all going the same way, and with three or more. Thick cloud makes visible bands 4 times brighter.
RATIO_ALONE = 15
RATIO_OF_AMOUNT = 200
RATIO_OF_FEW = 8
RATIO_OF_ALL = 4.5
RATIO_IN_STEP = 1.8
IN_STEP = 0.12  # Bands that change alike to within this share are in step.
SENTINEL_OFFSET = 1000
KELVIN = 273.15
REFLECTANCE = (Quantity.OPTICAL, Quantity.UNKNOWN)
FEWEST_SHIFTED_DATES = 3


def find_other_units(bands: Sequence[Band], found: Levels, trained: Levels) -> str | None:
    """The evidence and the remedy, if the imagery is not in the units of the model's training imagery."""
    for check in (find_offset, _other_scale, _other_temperature_scale):
        if evidence := check(bands, found, trained):
            return evidence
    return None


def _other_scale(bands: Sequence[Band], found: Levels, trained: Levels) -> str | None:
    ratios = {}
    messages = {}
    for key, (rows, _) in variables(bands).items():
        name = bands[rows[0]].name
        # A band that is 0 throughout, as rain can be, says nothing of its units.
        rows = rows[(found.size[rows] > 0) & (trained.size[rows] > 0)]
        if not len(rows):
            continue
        ratio = float(np.median(found.size[rows] / trained.size[rows]))
        messages[key] = (
            f"is on another scale than the model's: {name} is typically {np.median(found.size[rows]):.4g}, and "
            f"was {np.median(trained.size[rows]):.4g} in training. Give imagery in the same units, such as "
            "reflectance from importproduct"
        )
        if _is_beyond_nature(quantity_of(name), ratio, found=found[rows], trained=trained[rows]):
            return messages[key]
        if quantity_of(name) in REFLECTANCE:
            ratios[key] = ratio
    if ratios and _scale_together(np.array(list(ratios.values())), found=found, trained=trained):
        return messages[next(iter(ratios))]
    return None


def _is_beyond_nature(quantity: Quantity, ratio: float, found: Levels, trained: Levels) -> bool:
    if quantity is Quantity.INDEX and max(found.size.max(), trained.size.max()) < 1.5:
        return False
    # A scene that is all water is as dark as the darkest of the training pixels.
    if ratio < 1 and trained.dark is not None and 0 < np.median(trained.dark) < 3 * np.median(found.size):
        return False
    return max(ratio, 1 / ratio) > (RATIO_OF_AMOUNT if quantity is Quantity.AMOUNT else RATIO_ALONE)


def _scale_together(ratios: np.ndarray, found: Levels, trained: Levels) -> bool:
    least = max(ratios.min(), 1 / ratios.max())
    if len(ratios) < 3:
        return bool(least > RATIO_OF_FEW)
    spread_ratio = _spread_ratio(found, trained)
    return bool(least > RATIO_OF_ALL) or (least > RATIO_IN_STEP and _in_step(np.append(ratios, spread_ratio)))


def _other_temperature_scale(bands: Sequence[Band], found: Levels, trained: Levels) -> str | None:
    for rows, _ in variables(bands).values():
        now = np.median(found.mean[rows])
        then = np.median(trained.mean[rows])
        spread = max(np.median(found.deviation[rows]), np.median(trained.deviation[rows]))
        if abs(abs(now - then) - KELVIN) < 20 and abs(min(now, then)) < 60 and spread < 15:
            return (
                f"is on another scale than the model's: {bands[rows[0]].name} is typically {now:.4g}, and was "
                f"{then:.4g} in training, as between kelvin and degrees Celsius. Give it in the same units"
            )
    return None


def find_offset(bands: Sequence[Band], found: Levels, trained: Levels) -> str | None:
    """Sentinel-2's offset began on 25 January 2022, so a stack may have it on only its later dates."""
    rows_on: dict[date, list[int]] = defaultdict(list)
    for row, band in enumerate(bands):
        if quantity_of(band.name) in REFLECTANCE:
            rows_on[band.day or date.min].append(row)
    views = [rows for _, rows in sorted(rows_on.items())]
    if not views or (len(views[0]) == 1 and quantity_of(bands[views[0][0]].name) is not Quantity.OPTICAL):
        return None
    for direction, high, low in (("higher", found, trained), ("lower", trained, found)):
        shifted = np.array([_is_offset(high=high[rows], low=low[rows]) for rows in views])
        if _is_a_run(shifted):
            rows = views[np.flatnonzero(shifted)[-1]]
            darkest = rows[int(np.argmin(low.mean[rows]))]
            return (
                f"has values {direction} than the model's by one amount in every band: {bands[darkest]} averages "
                f"{found.mean[darkest]:.4g}, and {trained.mean[darkest]:.4g} in training. Sentinel-2 adds an "
                f"offset of {SENTINEL_OFFSET} from processing baseline 04.00 (January 2022) on. Prepare both "
                "years with importproduct, which removes it"
            )
    return None


def _is_offset(high: Levels, low: Levels) -> bool:
    """Whether one date's bands differ by Sentinel-2's offset, or by any large amount in step."""
    offset = SENTINEL_OFFSET if high.mean.max() > 2 else SENTINEL_OFFSET / 10_000
    # From here on, 1 is the offset.
    high = high / offset
    low = low / offset
    shift = high.mean - low.mean
    if (
        len(shift) > 2
        and shift.min() > 0.7
        and _in_step(shift)
        and _keeps_spread(high, low, within=1 + IN_STEP)
    ):
        return True
    # The offset leaves no pixel below 1, less what noise and an estimate of the floor can take off.
    if high.mean.min() < 1 or high.floor.min() < (0.65 if high.dark is None else 0.9):
        return False
    # Vegetation moves the bright infrared bands by as much as the offset does, and the dark ones much less.
    dark = np.argsort(low.mean)[: (len(shift) + 1) // 2]
    return _lifts_means(high[dark], low[dark]) or _lifts_floor(high[dark[0]], low[dark[0]])


def _lifts_means(high: Levels, low: Levels) -> bool:
    """Haze and cloud lift the dark bands too, but unevenly from band to band and from pixel to pixel."""
    shift = high.mean - low.mean
    if high.dark is not None and low.dark is not None and np.median(high.dark - low.dark) < 0.75:
        return False
    return bool(
        abs(np.median(shift) - 1) < 0.22 and np.ptp(shift) < 0.5 and _keeps_spread(high, low, within=1.6)
    )


def _lifts_floor(high: Levels, low: Levels) -> bool:
    """In any season a scene has some water, forest or shadow, so the darkest band's floor hardly moves."""
    has_dark_pixels = low.floor < 0.55 and low.mean < 1.2
    is_overcast = high.mean - low.mean > 1.8
    is_one_bright_field = high.deviation < low.deviation / 3
    is_lifted = abs(high.floor - low.floor - 1) < 0.28
    return bool(is_lifted and has_dark_pixels and not (is_overcast or is_one_bright_field))


def _keeps_spread(one: Levels, other: Levels, within: float) -> bool:
    return 1 / within < _spread_ratio(one, other) < within


def _is_a_run(shifted: np.ndarray) -> bool:
    """Whether most of the dates are shifted, or the first or last few. One cloudy date can look so by chance."""
    few = FEWEST_SHIFTED_DATES
    return bool(shifted.mean() > 0.5 or shifted[:few].all() or shifted[-few:].all())


def _spread_ratio(one: Levels, other: Levels) -> float:
    varied = (one.deviation > 0) & (other.deviation > 0)
    return float(np.median(one.deviation[varied] / other.deviation[varied])) if varied.any() else 1.0


def _in_step(changes: np.ndarray) -> bool:
    return bool(np.abs(changes / np.median(changes) - 1).max() < IN_STEP)
