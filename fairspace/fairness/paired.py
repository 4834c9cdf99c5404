"""Two maps on the same labels. What is hard for both cancels, so their difference is far sharper than either score."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import special

from .audit import Audit
from .noise import Noise
from .scan import HotSpot, scan, strongest_region
from .scores import TINY
from .shuffle import MIN_BLOCKS, SHUFFLES
from .survey.bounds import Interval

SET_ASIDE = 0.1  # Of the samples, at most.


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

        Maps may differ in few places. So a rectangle whose blocks vary more than the scene's is judged by its own
        variance, and none counts for more than the signs of its blocks could show.
        """
        blocks = self.first.blocks
        if len(blocks.size) < MIN_BLOCKS or not self._excess.any():
            return []
        excess = self._excess - max(self._excess.sum(), 0) * blocks.size / blocks.size.sum()
        noise = self._noise
        values = np.stack([excess, excess**2, excess * blocks.size, blocks.size**2, noise.unclustered])
        scale = excess @ excess / blocks.size.sum() + TINY
        crumbs = 1e-6 * np.abs(excess).max()  # Rounding leaves these where the maps agree.

        def statistic(
            sums: np.ndarray, size: np.ndarray, variance: np.ndarray
        ) -> tuple[np.ndarray, np.ndarray]:
            inside, squares, products, squared_sizes, usual = sums
            mean = inside / size
            own = (squares - 2 * mean * products + mean**2 * squared_sizes).clip(0)
            z = inside / np.sqrt(variance * np.maximum(own / usual.clip(TINY), 1))
            z = np.minimum(z, inside / np.sqrt(squares.clip(TINY)))
            return np.where(inside > crumbs, z, 0), inside**2 / (2 * size * scale)

        rng = np.random.default_rng([self.first.seed, 5])
        fair = noise.draw(SHUFFLES, rng)
        return scan(blocks, values, fair=fair, statistic=statistic, widening=noise.uncertainty(SHUFFLES, rng))

    @cached_property
    def _excess(self) -> np.ndarray:
        """Each block's loss under the first map, less that under the second."""
        score = self.first.blocks.score
        excess: np.ndarray = score.loss(self.first.blocks.counts) - score.loss(self.second.blocks.counts)
        return excess

    @cached_property
    def _noise(self) -> Noise:
        """Fitted without the region where the maps differ most, which would otherwise pass for one large patch."""
        blocks = self.first.blocks
        size = blocks.size
        residuals = self._excess - size * self._excess.sum() / size.sum()
        heard = ~strongest_region(blocks, residuals, largest_share=SET_ASIDE)
        rest = self._excess - size * self._excess[heard].sum() / size[heard].sum()
        # If the maps agree everywhere else, the rest has no noise to measure.
        if not self._excess[heard].any():
            return Noise.fit(blocks, residuals)
        return Noise.fit(blocks, rest, heard)
