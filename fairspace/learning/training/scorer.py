"""Scores predictions exactly, partition by partition, on a fixed set of samples."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from torch import Tensor

from ...fairness.measures import Scores
from ...fairness.overlay import Overlay
from ...fairness.scores import ClassScore, Score
from ..inputs.rows import Inputs
from ..models.interface import Model
from .samples import Samples

# Validation and the referee only compare models, so they can use partitions too thin to report on.
FEWEST_UNITS = 3
MOST_SCORED = 150_000
MOST_GROUPS = 20


def at_most(rows: np.ndarray, count: int) -> np.ndarray:
    """Evenly spaced rows."""
    return rows[:: max(-(-len(rows) // count), 1)]


def best_class(outputs: Tensor) -> np.ndarray:
    """The first of the highest in each row."""
    if not outputs.is_cpu:
        return outputs.argmax(1).cpu().numpy()
    # The CPU's argmax takes one value at a time. Maxima and comparisons take many.
    by_class = np.ascontiguousarray(outputs.numpy().T)
    countdown = np.arange(len(by_class), dtype=np.min_scalar_type(len(by_class)))[::-1, None]
    from_last = ((by_class == by_class.max(0)) * countdown).max(0)
    classes: np.ndarray = len(by_class) - 1 - from_last.astype(np.intp)
    return classes


@dataclass(frozen=True)
class Scorer:
    """Predictions are classes or numbers, one for each of `rows`."""

    samples: Samples
    rows: np.ndarray
    overlay: Overlay
    score: Score
    fewest_units: int = FEWEST_UNITS

    @cached_property
    def inputs(self) -> Inputs:
        return self.samples.inputs[self.rows]

    @cached_property
    def truth(self) -> np.ndarray:
        return self.samples.targets.cpu().numpy()[self.rows]

    @cached_property
    def atoms(self) -> np.ndarray:
        return self.samples.atoms[self.rows]

    @cached_property
    def weights(self) -> np.ndarray:
        return self.samples.weights[self.rows]

    @cached_property
    def units(self) -> np.ndarray:
        """The number of independent units in each partition."""
        return self.overlay.count_units(self.atoms, self.samples.units[self.rows])

    def only(self, kept: np.ndarray) -> Scorer:
        return replace(self, rows=self.rows[kept])

    def decide(self, outputs: Tensor) -> np.ndarray:
        if isinstance(self.score, ClassScore):
            return best_class(outputs)
        return outputs[:, 0].cpu().numpy()

    def predict(self, model: Model) -> np.ndarray:
        return self.decide(model.infer(self.inputs))

    def __call__(self, model: Model) -> Scores:
        return self.scores(self.predict(model))

    def scores(self, predicted: np.ndarray) -> Scores:
        return self._scores_of(*self._count(predicted, slice(None)))

    def jackknife(self, predicted: np.ndarray) -> list[Scores]:
        """The scores without each group of whole units in turn."""
        pooled, parts = self._count(predicted, slice(None))
        without = []
        for group in self._groups:
            own_pooled, own_parts = self._count(predicted, group)
            # Rounding must not leave a trace of a group that was all of a partition.
            rest = np.where(np.isclose(parts, own_parts, rtol=1e-9, atol=0), 0, parts - own_parts)
            without.append(self._scores_of(pooled - own_pooled, rest))
        return without

    @cached_property
    def _groups(self) -> list[np.ndarray]:
        _, unit = np.unique(self.samples.units[self.rows], return_inverse=True)
        group = np.random.default_rng(0).permutation(unit.max() + 1)[unit] % MOST_GROUPS
        return [np.flatnonzero(group == number) for number in range(group.max() + 1)]

    def _count(self, predicted: np.ndarray, kept: np.ndarray | slice) -> tuple[np.ndarray, np.ndarray]:
        return self.overlay.counts(
            self.atoms[kept],
            self.score,
            truth=self.truth[kept],
            predicted=predicted[kept],
            weights=self.weights[kept],
        )

    def _scores_of(self, pooled: np.ndarray, parts: np.ndarray) -> Scores:
        assessed = self.units >= self.fewest_units
        return Scores.from_counts(self.score, self.overlay, (pooled, parts), assessed)
