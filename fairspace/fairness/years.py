"""The audit of yield predictions, where weather moves whole regions in a year.

Shuffling zones would break those patterns and flag nearly every fair model. Instead each year's errors are
redrawn with their own spatial autocorrelation (Moran spectral randomisation, Wagner and Dray 2015), and their
own values, so that a region is flagged only for being wrong more than a year's weather explains.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from scipy import spatial

from .audit import Audit
from .redraw import Redrawn
from .scan import HotSpot
from .shuffle import SHUFFLES, Chance

NEIGHBOURS = 6


def spatial_patterns(places: np.ndarray | None, count: int) -> np.ndarray | None:
    """An orthonormal basis of patterns from broad to fine: the eigenvectors of the centred neighbour graph."""
    if places is None or count <= NEIGHBOURS:
        return None
    linked = np.zeros((count, count))
    np.put_along_axis(linked, spatial.KDTree(places).query(places, NEIGHBOURS + 1)[1][:, 1:], 1, axis=1)
    linked += linked.T
    linked -= linked.mean(0) + linked.mean(1, keepdims=True) - linked.mean()
    return np.linalg.eigh(linked)[1]


def redraw_errors(errors: np.ndarray, patterns: np.ndarray | None, rng: np.random.Generator) -> np.ndarray:
    """The same values, rearranged SHUFFLES times into maps as smooth as the real one. NaN stays where it is."""
    known = np.isfinite(errors)
    if patterns is None:
        fields = rng.random((SHUFFLES, known.sum()))
    else:
        strengths = patterns.T @ np.where(known, errors - errors[known].mean(), 0)
        fields = (rng.choice([-1, 1], (SHUFFLES, len(errors))) * strengths) @ patterns[known].T
    redrawn = np.full((SHUFFLES, len(errors)), np.nan)
    redrawn[:, known] = np.sort(errors[known])[fields.argsort(1).argsort(1)]
    return redrawn


@dataclass(frozen=True)
class YearAudit(Audit):
    """Each row of the tally is a zone and year, and each zone is an atom. One year is enough to be assessed."""

    year: np.ndarray = field(default_factory=lambda: np.empty(0))
    patterns: np.ndarray | None = None
    min_units = 1

    @cached_property
    def chance(self) -> Chance:
        tally, zones, rng = self.blocks.tally, len(self.overlay.table), self._rng(1)
        squares = np.zeros((SHUFFLES, zones))
        for year in np.unique(self.year):
            errors = np.full(zones, np.nan)
            errors[tally.atom[self.year == year]] = (tally.predicted - tally.truth)[self.year == year]
            squares += np.nan_to_num(redraw_errors(errors, self.patterns, rng)) ** 2
        values = np.sqrt(squares @ self.overlay.membership.T / self.samples.clip(1))
        gaps = np.where(np.isfinite(self.scores.values), values - self.scores.overall, np.nan)
        return Chance(self.scores, gaps, np.ones(SHUFFLES), 0, len(np.unique(tally.atom)))

    @cached_property
    def intervals(self) -> tuple[np.ndarray, np.ndarray]:
        """From how far, as a ratio, chance moves a partition's RMSE from the whole's."""
        ratios = (1 + self.chance.gaps / max(self.scores.overall, 1e-12)).clip(1e-3)
        high, low = self.scores.values / np.quantile(ratios, [0.025, 0.975], axis=0)
        return np.minimum(low, self.scores.values), np.maximum(high, self.scores.values)

    @cached_property
    def hot_spots(self) -> list[HotSpot]:
        return []

    @cached_property
    def redrawn(self) -> list[Redrawn]:
        return []
