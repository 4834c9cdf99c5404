"""Test samples, reduced to what every statistic needs."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np
from scipy import sparse

from .overlay import distinct_rows
from .scores import Score, count_by, weighted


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
        return cls(
            unit=unit[first].astype(np.int32),
            atom=atom[first].astype(np.int32),
            truth=truth[first].astype(np.int32),
            predicted=predicted[first].astype(np.int32),
            count=np.bincount(row).astype(np.int32),
        )

    @classmethod
    def join(cls, tallies: Sequence[Tally]) -> Tally:
        names = [column.name for column in fields(cls)]
        return cls(**{name: np.concatenate([getattr(one, name) for one in tallies]) for name in names})


@dataclass(frozen=True)
class Units:
    """Each unit's block in the lattice, and the weight and stratum of its samples."""

    row: np.ndarray
    column: np.ndarray
    weight: np.ndarray
    stratum: np.ndarray


@dataclass(frozen=True)
class BlockCounts:
    """A tally summed over the lattice's blocks that hold samples, which the statistics resample."""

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
        row = self.units.row[used]
        column = self.units.column[used]
        first, block = distinct_rows([row, column])
        block_of_unit = np.zeros(len(self.units.row), np.int32)
        block_of_unit[used] = block
        return row[first], column[first], block_of_unit[self.tally.unit]

    @property
    def row(self) -> np.ndarray:
        return self._placed[0]

    @property
    def column(self) -> np.ndarray:
        return self._placed[1]

    @property
    def index(self) -> np.ndarray:
        """The block of each row of the tally."""
        return self._placed[2]

    @property
    def shape(self) -> tuple[int, int]:
        """The rows and columns of the lattice, up to the last that hold samples."""
        return int(self.row.max()) + 1, int(self.column.max()) + 1

    @property
    def extent(self) -> float:
        """In blocks: the side of a square as large as the samples' bounds."""
        return float(np.sqrt((np.ptp(self.row) + 1) * (np.ptp(self.column) + 1)))

    @cached_property
    def counts(self) -> np.ndarray:
        return self.count_by(self.index, len(self.row))

    @cached_property
    def size(self) -> np.ndarray:
        return self.score.size(self.counts)

    @cached_property
    def unit_count(self) -> np.ndarray:
        first_of_unit, _ = distinct_rows([self.tally.unit])
        return np.bincount(self.index[first_of_unit])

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

    def entries(self, cluster: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """The counts that are not 0 in each piece of an atom and a cluster: atom, cluster, column and amount."""
        first, piece = distinct_rows([self.tally.atom, cluster])
        shape = (len(first), self.score.width)
        counts = sparse.csr_array(shape)
        for column, amounts in self.score.terms(self.tally.truth, self.tally.predicted):
            at = (piece, np.broadcast_to(column, piece.shape))
            counts += sparse.csr_array((weighted(amounts, self.weights), at), shape)
        found = counts.tocoo()
        return self.tally.atom[first][found.row], cluster[first][found.row], found.col, found.data

    def lattice(self, values: np.ndarray) -> np.ndarray:
        """Per-block values, along the last axis, laid out in rows and columns; 0 where there are no samples."""
        laid = np.zeros((*values.shape[:-1], *self.shape), values.dtype)
        laid[..., self.row, self.column] = values
        return laid
