"""Fairness measures. Each is taken per partitioning, then averaged over the set (He et al., Eq. 18.3)."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from .overlay import Overlay
from .scores import TINY, ClassScore, Score

MIN_UNITS = 10


def mean_of_known(values: np.ndarray, axis: int = -1) -> np.ndarray:
    """The mean of the values that are not NaN; NaN where there are none."""
    known = np.isfinite(values).sum(axis)
    return np.where(known > 0, np.nansum(values, axis) / np.maximum(known, 1), np.nan)


def per_partitioning(values: np.ndarray, overlay: Overlay) -> np.ndarray:
    """Per-partition values, along the last axis, averaged within each partitioning."""
    return np.stack([mean_of_known(values[..., part]) for part in overlay.slices], axis=-1)


@dataclass(frozen=True)
class Scores:
    """One model's pooled score and its score in every partition, NaN where that is not assessed."""

    score: Score
    overlay: Overlay
    overall: float
    values: np.ndarray

    @classmethod
    def from_counts(
        cls, score: Score, overlay: Overlay, counts: tuple[np.ndarray, np.ndarray], assessed: np.ndarray
    ) -> Scores:
        pooled, parts = counts
        values = np.where(assessed & score.defined(parts), score.value(parts), np.nan)
        return cls(score, overlay, float(score.value(pooled)), values)

    def lag(self, target: float) -> np.ndarray:
        """How much worse than the target each partition is; negative where it is better."""
        return self.score.sign * (target - self.values)

    def worst(self) -> np.ndarray:
        sign = self.score.sign
        return np.array([sign * np.fmin.reduce(sign * self.values[part]) for part in self.overlay.slices])

    def spread(self) -> np.ndarray:
        return per_partitioning(np.abs(self.values - self.overall), self.overlay)

    def shortfall(self, base: Scores) -> np.ndarray:
        return per_partitioning(np.maximum(self.lag(base.overall), 0), self.overlay)

    def m_fair(self, base: Scores, power: int = 1) -> np.ndarray:
        """He et al., Eq. 18.1: the distance from the mean of the base model's partition scores (Eq. 18.2)."""
        expected = np.repeat(per_partitioning(base.values, self.overlay), self.overlay.sizes)
        return per_partitioning(np.abs(self.values - expected) ** power, self.overlay)

    def best_fifth_gain(self, base: Scores) -> float:
        """The mean gain in the fifth of the partitions where the base model did best."""
        known = np.flatnonzero(np.isfinite(base.values))
        best_first = known[np.argsort(base.lag(0)[known])]
        best = best_first[: math.ceil(len(known) / 5)]
        gains = self.score.sign * (self.values - base.values)
        return float(mean_of_known(gains[best]))

    def summary(self, base: Scores) -> dict[str, np.ndarray]:
        """Every measure, per partitioning."""
        return {
            "worst": self.worst(),
            "spread": self.spread(),
            "shortfall": self.shortfall(base),
            "m_fair": self.m_fair(base),
            "m_fair_squared": self.m_fair(base, 2),
        }


def accuracy_gaps(score: ClassScore, pooled: np.ndarray, parts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each partition's accuracy less the whole's, split into its class mix's share and each class's own.

    The second is shaped (partitions, classes) and sums to the adjusted gap: the partition's accuracy less
    what its class mix would get at the scene-wide recall of each class.
    """
    all_hits, all_truths, _ = score.parts(pooled)
    hits, truths, _ = score.parts(parts)
    size = truths.sum(-1, keepdims=True).clip(TINY)
    expected = truths * all_hits / all_truths.clip(TINY)
    class_mix = (expected / size).sum(-1) - all_hits.sum() / all_truths.sum()
    return class_mix, (hits - expected) / size
