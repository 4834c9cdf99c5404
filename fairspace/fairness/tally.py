"""Test samples, reduced to what every statistic needs."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np

from .overlay import distinct_rows
from .scores import Score, count_by


@dataclass(frozen=True)
class Tally:
    """Rows of `count` like samples. A unit is a block, a polygon or a point, and all its samples go together."""

    unit: np.ndarray
    atom: np.ndarray
    truth: np.ndarray
    predicted: np.ndarray
    count: np.ndarray

    @classmethod
    def of_classes(
        cls, unit: np.ndarray, atom: np.ndarray, truth: np.ndarray, predicted: np.ndarray
    ) -> Tally:
        first, row = distinct_rows([unit, atom, truth, predicted])
        columns = (unit[first], atom[first], truth[first], predicted[first], np.bincount(row))
        return cls(*(column.astype(np.int32) for column in columns))

    @classmethod
    def join(cls, tallies: Sequence[Tally]) -> Tally:
        return cls(*(np.concatenate([getattr(tally, f.name) for tally in tallies]) for f in fields(cls)))


@dataclass(frozen=True)
class Units:
    """Each unit's cell in a lattice of square blocks, and the weight and stratum of its samples."""

    row: np.ndarray
    column: np.ndarray
    weight: np.ndarray
    stratum: np.ndarray


@dataclass(frozen=True)
class BlockCounts:
    """A tally summed over the lattice cells that hold samples: the blocks that the statistics resample."""

    tally: Tally
    units: Units
    score: Score

    @cached_property
    def weights(self) -> np.ndarray:
        """The design weight of each row of the tally."""
        weights: np.ndarray = self.tally.count * self.units.weight[self.tally.unit]
        return weights

    @cached_property
    def _placed(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        used = np.flatnonzero(np.bincount(self.tally.unit))
        first, cell = distinct_rows([self.units.row[used], self.units.column[used]])
        cell_of_unit = np.zeros(len(self.units.row), np.int32)
        cell_of_unit[used] = cell
        return self.units.row[used[first]], self.units.column[used[first]], cell_of_unit[self.tally.unit]

    @property
    def row(self) -> np.ndarray:
        return self._placed[0]

    @property
    def column(self) -> np.ndarray:
        return self._placed[1]

    @property
    def index(self) -> np.ndarray:
        """The cell of each row of the tally."""
        return self._placed[2]

    @cached_property
    def counts(self) -> np.ndarray:
        return self.count_by(self.index, len(self.row))

    @cached_property
    def size(self) -> np.ndarray:
        return self.score.size(self.counts)

    @cached_property
    def unit_count(self) -> np.ndarray:
        return np.bincount(self.index[distinct_rows([self.tally.unit])[0]])

    @cached_property
    def squared_weight(self) -> np.ndarray:
        """The sum of the units' squared weights, to which the variance of independent units is proportional."""
        unit_weight = np.bincount(self.tally.unit, self.weights)
        return np.bincount(self.index, self.weights * unit_weight[self.tally.unit])

    @cached_property
    def sample_squared_weight(self) -> np.ndarray:
        """The same for independent samples."""
        return np.bincount(self.index, self.weights**2 / self.tally.count)

    def count_by(self, groups: np.ndarray, size: int) -> np.ndarray:
        terms = self.score.terms(self.tally.truth, self.tally.predicted)
        return count_by(groups, size, self.score, terms, self.weights)

    def lattice(self, values: np.ndarray) -> np.ndarray:
        """Per-cell values, along the last axis, laid out in rows and columns; 0 where there is no cell."""
        laid = np.zeros((*values.shape[:-1], self.row.max() + 1, self.column.max() + 1), values.dtype)
        laid[..., self.row, self.column] = values
        return laid
