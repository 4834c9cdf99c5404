"""Atoms: the pieces left when all partitionings are laid over each other."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from .scores import Score, count_by

OUTSIDE = -1
# Partitionings are counted in groups with at most this many atoms, since rotated grids multiply atoms.
GROUP_ATOMS = 2000
# A look-up table of up to this many entries per row is quicker than sorting the rows.
TABLE_PER_ROW = 8


def distinct_rows(columns: Sequence[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """For columns of integers: the first row of each distinct combination, and each row's combination."""
    key = np.zeros(len(columns[0]), np.int64)
    span = 1
    for column in columns if len(key) else ():
        low = int(column.min())
        width = int(column.max()) - low + 1
        if span * width >= 2**62:
            span, key = _ranks(key, span)
        key *= width
        key += column
        key -= low
        span *= width
    combinations, inverse = _ranks(key, span)
    first = np.empty(combinations, np.intp)
    first[inverse[::-1]] = np.arange(len(key))[::-1]
    return first, inverse


def _ranks(key: np.ndarray, span: int) -> tuple[int, np.ndarray]:
    """How many distinct keys there are, and each one's rank among them. Keys lie from 0 to below `span`."""
    if span > TABLE_PER_ROW * len(key):
        distinct, ranks = np.unique(key, return_inverse=True)
        return len(distinct), ranks
    present = np.zeros(span, bool)
    present[key] = True
    distinct = np.flatnonzero(present)
    rank_of_key = np.empty(span, np.int32)
    rank_of_key[distinct] = np.arange(len(distinct))
    return len(distinct), rank_of_key[key].astype(np.intp)


@dataclass(frozen=True)
class Overlay:
    """`table[atom, partitioning]` is the partition that holds an atom, from 0, or OUTSIDE.

    Per-partition arrays list the partitions of all partitionings, one partitioning after another.
    """

    table: np.ndarray
    sizes: tuple[int, ...]

    @classmethod
    def join(cls, tables: Sequence[np.ndarray], sizes: Sequence[int]) -> tuple[Overlay, list[np.ndarray]]:
        """One overlay from those of several windows, with each window's look-up from its atoms to the new."""
        stacked = np.concatenate(tables)
        first, atoms = distinct_rows(list(stacked.T))
        ends = np.cumsum([len(table) for table in tables[:-1]])
        return cls(stacked[first], tuple(sizes)), np.split(atoms, ends)

    @property
    def partitions(self) -> int:
        return sum(self.sizes)

    @cached_property
    def slices(self) -> list[slice]:
        """Where each partitioning lies in a per-partition array."""
        return [slice(int(stop) - size, int(stop)) for size, stop in zip(self.sizes, np.cumsum(self.sizes))]

    @cached_property
    def membership(self) -> sparse.csr_array:
        """Partitions by atoms: 1 where the partition holds the atom."""
        atom, partitioning = np.nonzero(self.table != OUTSIDE)
        starts = np.array([part.start for part in self.slices])
        partition = self.table[atom, partitioning] + starts[partitioning]
        shape = (self.partitions, len(self.table))
        return sparse.csr_array((np.ones(len(atom), np.float32), (partition, atom)), shape=shape)

    def select(self, partitionings: Sequence[int]) -> Overlay:
        """Some of the partitionings, over the same atoms."""
        return Overlay(self.table[:, list(partitionings)], tuple(self.sizes[i] for i in partitionings))

    def counts(
        self, atoms: np.ndarray, score: Score, truth: np.ndarray, predicted: np.ndarray, weights: Any = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """The exact counts of all samples pooled, and of every partition."""
        terms = score.terms(truth, predicted)
        return self.add_up(
            count_by(lookup[atoms], len(group.table), score, terms, weights) for lookup, group in self.groups
        )

    def add_up(self, by_group: Iterable[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
        """The same, from the counts of each group's atoms."""
        counted = []
        for (_, group), by_atom in zip(self.groups, by_group):
            counted.append(group.membership @ by_atom)
        return by_atom.sum(0), np.concatenate(counted)

    def spread_over(self, atoms: np.ndarray, others: np.ndarray, weights: Any = None) -> sparse.csr_array:
        """Partitions by `others` (blocks, say): the weight of the samples that lie in both."""
        weights = np.ones(len(atoms)) if weights is None else weights
        shape = (len(self.table), int(others.max(initial=0)) + 1)
        return self.membership @ sparse.csr_array((weights, (atoms, others)), shape=shape)

    def count_units(self, atoms: np.ndarray, units: np.ndarray) -> np.ndarray:
        """How many different units (blocks, polygons or points) have samples in each partition."""
        first, _ = distinct_rows([atoms, units])
        found = (group.spread_over(lookup[atoms[first]], units[first]) for lookup, group in self.groups)
        return np.concatenate([np.diff(one.indptr) for one in found])

    def to_atoms(self, values: np.ndarray) -> np.ndarray:
        """For each atom, the sum of the values of the partitions that hold it."""
        ends = np.cumsum([group.partitions for _, group in self.groups[:-1]], dtype=int)
        by_group = []
        for (lookup, group), part in zip(self.groups, np.split(values, ends)):
            by_group.append((group.membership.T @ part)[lookup])
        return np.sum(by_group, axis=0)

    @cached_property
    def groups(self) -> list[tuple[np.ndarray, Overlay]]:
        """Runs of the partitionings, each over its own fewer atoms, with the look-up from all atoms to those."""
        first, lookup = distinct_rows(list(self.table.T))
        if len(first) <= max(GROUP_ATOMS, 2 * max(self.sizes)) or len(self.sizes) == 1:
            return [(lookup, Overlay(self.table[first], self.sizes))]
        halves = np.array_split(np.arange(len(self.sizes)), 2)
        return [group for half in halves for group in self.select(half.tolist()).groups]
