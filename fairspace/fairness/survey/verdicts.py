"""Is the map good enough here? This compares a partition with a threshold, never with the other partitions."""

from __future__ import annotations

import numpy as np
from scipy import special

from ..measures import MIN_UNITS
from .bounds import Interval
from .sample import critical_value

PASS = "pass"
FAIL = "fail"
UNDECIDED = "undecided"
POWER = 0.75
# A score nearer to the threshold is planned for as if it lay this far off, or no number would be enough.
SMALLEST_GAP = 0.02


def verdicts(interval: Interval, threshold: float, higher_is_better: bool = True) -> np.ndarray:
    """Decided only where the whole interval lies to one side. Reaching the threshold is passing."""
    if higher_is_better:
        decided = [interval.low >= threshold, interval.high < threshold]
    else:
        decided = [interval.high <= threshold, interval.low > threshold]
    return np.select(decided, [PASS, FAIL], UNDECIDED)


def points_to_decide(
    values: np.ndarray, threshold: float, points: np.ndarray, rounds: np.ndarray, pixels: np.ndarray
) -> np.ndarray:
    """How many more points would decide each partition, with the chance POWER, if its score is as `values` has it.

    `pixels` is how many there are to draw from, or infinity.
    """
    gap = np.maximum(np.abs(values - threshold), SMALLEST_GAP)
    at_threshold = critical_value(rounds + 1) * np.sqrt(threshold * (1 - threshold))
    at_score = special.ndtri(POWER) * np.sqrt(values * (1 - values))
    needed = ((at_threshold + at_score) / gap) ** 2
    needed = np.ceil(needed / (1 + needed / pixels.clip(1)))
    more: np.ndarray = np.minimum(np.maximum(needed - points, MIN_UNITS), (pixels - points).clip(0))
    return more
