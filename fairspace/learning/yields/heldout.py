"""Judges a change to a yield model year by year, since all zones share a year's weather."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import special

from ...fairness.measures import Scores
from ..loop import Budget
from ..strategy import unfairness
from ..task import Task

# Held-out years understate the networks, which are judged one at a time but predict together. So they keep a quarter.
SHARES = (0.25, 0.5, 0.75)
CONFIDENCE = 0.95


@dataclass(frozen=True)
class HeldOutYears:
    """Compares held-out predictions of the training samples. `base` is the base model's, and sets the budget."""

    task: Task
    base: np.ndarray
    alpha: float

    def objection(self, new: np.ndarray, previous: np.ndarray) -> str:
        if not self._keeps_budget(new):
            return "it did not keep the accuracy budget on held-out years"
        gains = self._unfairness(previous) - self._unfairness(new)
        least = special.stdtrit(len(gains) - 1, CONFIDENCE) * gains.std(ddof=1) / np.sqrt(len(gains))
        return "" if gains.mean() > least else "held-out years showed no clear gain"

    def best_share(self, proposed: np.ndarray, previous: np.ndarray) -> float:
        """How much of the proposed predictions to blend into the previous ones."""
        blends = {share: previous + share * (proposed - previous) for share in SHARES}
        return min(
            SHARES,
            key=lambda share: (not self._keeps_budget(blends[share]), self._unfairness(blends[share]).mean()),
        )

    def _keeps_budget(self, predicted: np.ndarray) -> bool:
        scorer = self.task.validator
        return Budget(scorer.scores(self.base), self.alpha, 1).holds(scorer.scores(predicted))

    def _unfairness(self, predicted: np.ndarray) -> np.ndarray:
        years = self.task.samples.units[self.task.validation]
        return np.array(
            [
                unfairness(*(self._scores(one, years == year) for one in (predicted, self.base)))
                for year in np.unique(years)
            ]
        )

    def _scores(self, predicted: np.ndarray, kept: np.ndarray) -> Scores:
        task, rows = self.task, self.task.validation[kept]
        samples, truth = task.samples, task.validator.truth[kept]
        counts = task.overlay.counts(
            samples.atoms[rows], task.score, truth, predicted[kept], samples.weights[rows]
        )
        return Scores.from_counts(task.score, task.overlay, counts, np.ones(task.overlay.partitions, bool))
