"""What a model can be chosen for. Each objective takes its scores and those that it must beat; higher is better."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from ...fairness.measures import Scores, mean_of_known
from .scorer import Scorer

Objective = Callable[[Scores, Scores], float]
# One worst partition is mostly noise on validation data.
WEAKEST_SHARE = 0.25


def accuracy(scores: Scores, reference: Scores) -> float:
    return scores.score.sign * scores.overall


def weakest_places(scores: Scores, reference: Scores) -> float:
    """The mean score of the weakest quarter of the partitions, averaged over the partitionings."""
    means = []
    for part in scores.overlay.slices:
        values = scores.score.sign * scores.values[part]
        known = np.sort(values[np.isfinite(values)])
        if len(known):
            means.append(known[: int(np.ceil(WEAKEST_SHARE * len(known)))].mean())
    return float(np.mean(means)) if means else accuracy(scores, reference)


def everywhere(scores: Scores, reference: Scores) -> float:
    """The pooled score and the weakest places', alike."""
    return (accuracy(scores, reference) + weakest_places(scores, reference)) / 2


def parity(scores: Scores, reference: Scores) -> float:
    """A quarter of the pooled score, less spread and shortfall, so that lifting counts for more than levelling."""
    gaps = np.nan_to_num(mean_of_known(scores.spread() + scores.shortfall(reference)))
    return accuracy(scores, reference) / 4 - float(gaps)


def gain_with_error(
    objective: Objective, scorer: Scorer, new: np.ndarray, previous: np.ndarray
) -> tuple[float, float, int]:
    """How much new predictions gain, its standard error by a paired jackknife over units, and the groups in that."""

    def gain(scores: Scores, reference: Scores) -> float:
        return objective(scores, reference) - objective(reference, reference)

    gains = np.array([gain(*pair) for pair in zip(scorer.jackknife(new), scorer.jackknife(previous))])
    error = float(np.sqrt((len(gains) - 1) * gains.var()))
    return gain(scorer.scores(new), scorer.scores(previous)), error, len(gains)
