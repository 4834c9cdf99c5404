"""What the models of few labels share: they read descriptors, and are fitted to few samples."""

from __future__ import annotations

from dataclasses import dataclass, fields
from typing import Any, cast

import numpy as np
from torch import Tensor

from ...fairness.scores import ClassScore
from ..training.task import Task
from .interface import Model, Stored

# Three pixels say nearly all that a field can.
ROWS_PER_UNIT = 3
USUAL_MOST_ROWS = 1200
MOST_ROWS = 4000


@dataclass(frozen=True)
class FewSamples:
    """Training samples, thinned by their chances to as many as their units warrant."""

    rows: np.ndarray
    targets: np.ndarray
    weights: np.ndarray  # With a mean of 1.
    classes: int

    @classmethod
    def of(cls, task: Task, seed: int) -> FewSamples:
        rows = task.training
        chances = task.samples.chances[rows]
        _, unit, sizes = np.unique(task.samples.units[rows], return_inverse=True, return_counts=True)
        most = min(
            max(min(ROWS_PER_UNIT * len(sizes), USUAL_MOST_ROWS), len(sizes), USUAL_MOST_ROWS // 2), MOST_ROWS
        )
        # Each unit's first sample in a random order, then each unit's second, and so on.
        shuffled = np.lexsort((np.random.default_rng(seed).random(len(rows)), unit))
        rank = np.arange(len(rows)) - np.searchsorted(unit[shuffled], unit[shuffled])
        turn = rank + np.random.default_rng(seed).random(len(rows))
        kept = np.sort(shuffled[np.argsort(turn)[:most]])
        weights = np.bincount(unit, chances)[unit[kept]] / np.bincount(unit[kept])[unit[kept]]
        return cls(
            rows=rows[kept],
            targets=task.samples.targets.cpu().numpy()[rows[kept]],
            weights=weights / weights.mean(),
            classes=cast(ClassScore, task.score).classes,
        )

    def one_hot(self) -> np.ndarray:
        return np.eye(self.classes, dtype=np.float32)[self.targets]


class TensorModel(Model):
    """A dataclass of tensors and plain settings, which are all that must be stored. It runs on the CPU."""

    @property
    def reads_context(self) -> bool:
        """Context reaches it only through the descriptors."""
        return False

    @property
    def reads_position(self) -> bool:
        return False

    def stored(self) -> Stored:
        values = {field.name: getattr(self, field.name) for field in fields(cast(Any, self))}
        return Stored(
            settings={name: value for name, value in values.items() if not isinstance(value, Tensor)},
            tensors={name: value for name, value in values.items() if isinstance(value, Tensor)},
        )

    @classmethod
    def restore(cls, stored: Stored) -> Model:
        return cls(**stored.settings, **stored.tensors)
