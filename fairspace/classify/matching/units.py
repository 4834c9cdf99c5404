"""Tells imagery in other units from imagery of another year.

Weather, season and place move each band by its own amount and change its spread. A change of units moves
every band alike, or by far more than nature does.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ...bands import Band, variables
from ...io.bandnames.vocabulary import Quantity, quantity_of
from .offsets import REFLECTANCE, find_offset
from .record import Levels, are_in_step

# How many times larger or smaller a variable can be by nature: alone, as an amount such as rain, with one or
# two bands all going the same way, and with three or more. Thick cloud makes visible bands 4 times brighter.
RATIO_ALONE = 15
RATIO_OF_AMOUNT = 200
RATIO_OF_FEW = 8
RATIO_OF_ALL = 4.5
RATIO_IN_STEP = 1.8
KELVIN = 273.15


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
    with_spread = np.append(ratios, found.spread_against(trained))
    return bool(least > RATIO_OF_ALL or (least > RATIO_IN_STEP and are_in_step(with_spread)))


def _other_temperature_scale(bands: Sequence[Band], found: Levels, trained: Levels) -> str | None:
    for rows, _ in variables(bands).values():
        now = np.median(found.mean[rows])
        then = np.median(trained.mean[rows])
        spread = max(np.median(found.deviation[rows]), np.median(trained.deviation[rows]))
        is_like_celsius = abs(min(now, then)) < 60 and spread < 15
        if is_like_celsius and abs(abs(now - then) - KELVIN) < 20:
            return (
                f"is on another scale than the model's: {bands[rows[0]].name} is typically {now:.4g}, and was "
                f"{then:.4g} in training, as between kelvin and degrees Celsius. Give it in the same units"
            )
    return None
