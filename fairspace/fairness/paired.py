"""Two maps on the same labels. What is hard for both cancels, so their difference is far sharper than either score."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import special

from .audit import Audit
from .noise import Noise
from .scan import HotSpot, scan
from .scores import TINY
from .shuffle import MIN_BLOCKS, SHUFFLES
from .survey.bounds import Interval


@dataclass(frozen=True)
class Paired:
    """Both audits have the same units in the same blocks."""

    first: Audit
    second: Audit

    @property
    def swapped(self) -> Paired:
        return Paired(self.second, self.first)

    @property
    def whole(self) -> Paired:
        return Paired(self.first.whole, self.second.whole)

    @property
    def change(self) -> np.ndarray:
        """Each partition's first score less its second."""
        change: np.ndarray = self.first.scores.values - self.second.scores.values
        return change

    @cached_property
    def intervals(self) -> Interval:
        """From the spread of the blocks' pulls, widened for patches that span blocks."""
        first = self.first.blocks
        count = len(first.size)
        pulls = self.first.pulls(first.index, count) - self.second.pulls(self.second.blocks.index, count)
        weights = self.first.weights_by(first.index, count)
        effective = weights.sum(1) ** 2 / weights.power(2).sum(1).clip(TINY)
        freedom = (effective - 1).clip(1)
        variance = pulls.power(2).sum(1) * (freedom + 1) / freedom * self._noise.inflation()
        margin = special.stdtrit(freedom, 0.975) * np.sqrt(variance)
        return Interval(self.change - margin, self.change + margin)

    @cached_property
    def worse_spots(self) -> list[HotSpot]:
        """Rectangles where the first map has more errors than the second, and by more than it has overall.

        Maps may differ in few places, so no one variance suits all rectangles. Instead the differences keep their
        places and get random signs, alike over squares as wide as their patches (Shao's dependent wild bootstrap).
        """
        blocks = self.first.blocks
        if len(blocks.size) < MIN_BLOCKS or not self._excess.any():
            return []
        overall = max(self._excess.sum() / blocks.size.sum(), 0)
        excess = self._excess - overall * blocks.size
        fair = (excess * self._signs(np.random.default_rng([self.first.seed, 5]))).astype(np.float32)
        scale = self._excess @ self._excess / blocks.size.sum()

        def statistic(
            inside: np.ndarray, size: np.ndarray, variance: np.ndarray
        ) -> tuple[np.ndarray, np.ndarray]:
            # Rounding leaves crumbs in the sums of rectangles where the maps agree.
            z = np.where(inside > 1e-3 * np.abs(excess).max(), inside / np.sqrt(variance), 0)
            return z, inside**2 / (2 * size * scale)

        return scan(blocks, excess, fair=fair, statistic=statistic, widening=1.0)

    @cached_property
    def _excess(self) -> np.ndarray:
        """Each block's loss under the first map, less that under the second."""
        score = self.first.blocks.score
        excess: np.ndarray = score.loss(self.first.blocks.counts) - score.loss(self.second.blocks.counts)
        return excess

    @cached_property
    def _noise(self) -> Noise:
        size = self.first.blocks.size
        return Noise.fit(self.first.blocks, self._excess - size * self._excess.sum() / size.sum())

    def _signs(self, rng: np.random.Generator) -> np.ndarray:
        """Draws by blocks. The squares are laid anew for each draw."""
        blocks = self.first.blocks
        side = self._noise.reach + 1
        shape = (SHUFFLES, blocks.shape[0] // side + 2, blocks.shape[1] // side + 2)
        signs = rng.integers(2, size=shape, dtype=np.int8) * 2 - 1
        down, across = rng.integers(side, size=(2, SHUFFLES, 1))
        draw = np.arange(SHUFFLES)[:, None]
        return signs[draw, (blocks.row + down) // side, (blocks.column + across) // side]
