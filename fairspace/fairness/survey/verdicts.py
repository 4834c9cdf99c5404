"""Is the map good enough here? This compares a partition with a threshold, never with the other partitions."""

from __future__ import annotations

import numpy as np
from scipy import special

from ..measures import MIN_UNITS
from ..scores import TINY
from .bounds import Interval
from .sample import critical_value

PASS = "pass"  # nosec B105 (a verdict)
FAIL = "fail"
UNDECIDED = "undecided"
WANTED_CHANCE = 2 / 3
# The numbers of further points that are tried. The last decides a gap of 0.02, and no number decides a gap of 0.
CANDIDATES = np.unique(np.geomspace(MIN_UNITS, 5000, 120).round())
# How far partitions are taken to differ, until their scores show otherwise; and what that guess is worth in them.
USUAL_SPREAD = 0.1
SPREAD_EVIDENCE = 2


def verdicts(interval: Interval, threshold: float, higher_is_better: bool = True) -> np.ndarray:
    """Decided only where the whole interval lies to one side. Reaching the threshold is passing."""
    if higher_is_better:
        decided = [interval.low >= threshold, interval.high < threshold]
    else:
        decided = [interval.high <= threshold, interval.low > threshold]
    return np.select(decided, [PASS, FAIL], UNDECIDED)


def likely_scores(values: np.ndarray, interval: Interval, otherwise: float) -> tuple[np.ndarray, np.ndarray]:
    """The mean and variance of each true score in one partitioning, by empirical Bayes.

    For planning only. A zone that seems far from the threshold on few points is usually nearer than it seems.
    """
    known = np.isfinite(values)
    noise = np.where(known, ((interval.high - interval.low) / 4) ** 2, np.inf)
    if known.sum() < 2:
        return np.where(known, values, otherwise), np.where(known, noise, USUAL_SPREAD**2)
    centre = values[known].mean()
    beyond_noise = max(values[known].var(ddof=1) - noise[known].mean(), 0)
    between = np.average([beyond_noise, USUAL_SPREAD**2], weights=[known.sum() - 1, SPREAD_EVIDENCE])
    trust = between / (between + noise)
    return centre + trust * np.nan_to_num(values - centre), (1 - trust) * between


def points_to_decide(
    values: np.ndarray,
    likely: tuple[np.ndarray, np.ndarray],
    threshold: np.ndarray | float,
    points: np.ndarray,
    rounds: np.ndarray,
    pixels: np.ndarray,
) -> np.ndarray:
    """The fewest further points that decide each partition with WANTED_CHANCE, over its `likely` true scores.

    `points` are those that gave `values` and will count again. `pixels` is how many there are, or infinity.
    """
    mean, variance = likely
    more = np.minimum(CANDIDATES[:, None], (pixels - points).clip(0))
    total = (points + more).clip(1)
    one_point = np.clip(threshold * (1 - threshold), 0.01, None)
    unseen = (1 - total / pixels.clip(1)).clip(0)
    margin = critical_value(rounds + 1) * np.sqrt(one_point * unseen / total)
    gap = (points * np.nan_to_num(values) + more * mean) / total - threshold
    spread = np.sqrt(more**2 * variance + more * one_point * unseen).clip(TINY) / total
    chance = special.ndtr((gap - margin) / spread) + special.ndtr((-gap - margin) / spread)
    enough = chance >= WANTED_CHANCE
    enough[-1] = True
    return np.take_along_axis(more, enough.argmax(0)[None], axis=0)[0]
