"""Every statistic of one map, from its tally."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar

import numpy as np
from scipy import sparse

from .intervals import score_intervals
from .measures import MIN_UNITS, Scores
from .noise import Noise
from .overlay import OUTSIDE, Overlay
from .redraw import Redrawn, redraw
from .scan import HotSpot, find_hot_spots
from .shuffle import MIN_BLOCKS, SHUFFLES, Chance
from .tally import BlockCounts


@dataclass(frozen=True)
class Audit:
    """Each statistic is computed when first asked for, from a random stream of its own."""

    blocks: BlockCounts
    overlay: Overlay
    seed: int = 0
    min_units: ClassVar[int] = MIN_UNITS

    @cached_property
    def whole(self) -> Audit:
        """The same samples as one partition."""
        atoms = len(self.overlay.table)
        return replace(self, overlay=Overlay(np.zeros((atoms, 1), int), (1,)))

    @cached_property
    def counts(self) -> tuple[np.ndarray, np.ndarray]:
        """Pooled, and per partition."""
        tally = self.blocks.tally
        return self.overlay.counts(
            atoms=tally.atom,
            score=self.blocks.score,
            truth=tally.truth,
            predicted=tally.predicted,
            weights=self.blocks.weights,
        )

    @cached_property
    def samples(self) -> np.ndarray:
        tally = self.blocks.tally
        by_atom = np.bincount(tally.atom, tally.count, len(self.overlay.table))
        return np.rint(self.overlay.membership @ by_atom).astype(np.int64)

    @cached_property
    def units(self) -> np.ndarray:
        tally = self.blocks.tally
        return self.overlay.count_units(tally.atom, tally.unit)

    @cached_property
    def scores(self) -> Scores:
        assessed = self.units >= self.min_units
        return Scores.from_counts(self.blocks.score, self.overlay, self.counts, assessed)

    @cached_property
    def chance(self) -> Chance:
        return Chance.shuffle(self.scores, self._noise, self._gap_variance, self._rng(1))

    @cached_property
    def intervals(self) -> tuple[np.ndarray, np.ndarray]:
        """For labels whose errors come in patches. A probability sample has its own, in `survey.scores`."""
        return score_intervals(self.scores, self._noise, self._gap_variance, self._rng(2))

    @cached_property
    def hot_spots(self) -> list[HotSpot]:
        if len(self.blocks.size) < MIN_BLOCKS:
            return []
        return find_hot_spots(self.blocks, self._rng(3))

    @cached_property
    def redrawn(self) -> list[Redrawn]:
        return redraw(self.blocks, self._fair_residuals, self._rng(4))

    def weights_by(self, cluster: np.ndarray, clusters: int) -> sparse.csr_array:
        """Partitions by clusters: the weight of their samples. `cluster` has an entry per row of the tally."""
        weights = self.overlay.spread_over(self.blocks.tally.atom, cluster, self.blocks.weights)
        weights.resize(self.overlay.partitions, clusters)
        return weights

    def pulls(self, cluster: np.ndarray, clusters: int) -> sparse.csr_array:
        """Partitions by clusters: each cluster's first-order pull on the partition's score. A row sums to 0."""
        atom, owner, column, amount = self.blocks.entries(cluster)
        gradient = self.blocks.score.gradient(self.counts[1])
        found = []
        for partition, part in zip(self.overlay.table.T, self.overlay.slices):
            inside = np.flatnonzero(partition[atom] != OUTSIDE)
            own = partition[atom[inside]]
            pull = amount[inside] * gradient[part][own, column[inside]]
            found.append(sparse.csr_array((pull, (own, owner[inside])), (part.stop - part.start, clusters)))
        return sparse.vstack(found, format="csr")

    @cached_property
    def _noise(self) -> Noise:
        blocks = self.blocks
        return Noise.fit(blocks, blocks.score.influence(blocks.counts))

    @cached_property
    def _fair_residuals(self) -> np.ndarray:
        return self._noise.draw(2 * SHUFFLES, self._rng(0))

    @cached_property
    def _gap_variance(self) -> np.ndarray:
        if self.overlay.partitions == 1 and (self.overlay.table != OUTSIDE).all():
            return np.zeros(1)  # The whole has no gap to itself.
        weights = self.weights_by(self.blocks.index, len(self.blocks.size))
        return self._noise.region_variance(weights, self._fair_residuals)

    def _rng(self, stream: int) -> np.random.Generator:
        return np.random.default_rng([self.seed, stream])
