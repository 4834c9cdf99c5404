"""Every statistic of one map, from its tally."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np

from .intervals import score_intervals
from .measures import MIN_UNITS, Scores
from .noise import Noise
from .overlay import Overlay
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
    def counts(self) -> tuple[np.ndarray, np.ndarray]:
        """Pooled, and per partition."""
        blocks, tally = self.blocks, self.blocks.tally
        return self.overlay.counts(tally.atom, blocks.score, tally.truth, tally.predicted, blocks.weights)

    @cached_property
    def samples(self) -> np.ndarray:
        by_atom = np.bincount(self.blocks.tally.atom, self.blocks.tally.count, len(self.overlay.table))
        return np.rint(self.overlay.membership @ by_atom).astype(np.int64)

    @cached_property
    def units(self) -> np.ndarray:
        return self.overlay.count_units(self.blocks.tally.atom, self.blocks.tally.unit)

    @cached_property
    def scores(self) -> Scores:
        return Scores.from_counts(self.blocks.score, self.overlay, self.counts, self.units >= self.min_units)

    @cached_property
    def chance(self) -> Chance:
        return Chance.shuffle(self.scores, self._noise, self._gap_variance, self._rng(1))

    @cached_property
    def intervals(self) -> tuple[np.ndarray, np.ndarray]:
        return score_intervals(self.scores, self._noise, self._gap_variance, self._rng(2))

    @cached_property
    def hot_spots(self) -> list[HotSpot]:
        return find_hot_spots(self.blocks, self._rng(3)) if len(self.blocks.size) >= MIN_BLOCKS else []

    @cached_property
    def redrawn(self) -> list[Redrawn]:
        return redraw(self.blocks, self._fair_residuals, self._rng(4))

    @cached_property
    def _noise(self) -> Noise:
        return Noise.fit(self.blocks, self.blocks.score.influence(self.blocks.counts))

    @cached_property
    def _fair_residuals(self) -> np.ndarray:
        return self._noise.draw(2 * SHUFFLES, self._rng(0))

    @cached_property
    def _gap_variance(self) -> np.ndarray:
        weights = self.overlay.spread_over(self.blocks.tally.atom, self.blocks.index, self.blocks.weights)
        return self._noise.region_variance(weights, self._fair_residuals)

    def _rng(self, stream: int) -> np.random.Generator:
        return np.random.default_rng([self.seed, stream])
