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
# Finding the patterns costs the cube of the zones, so more are taken in parts.
MOST_TOGETHER = 1024
# From one error, the 95% interval of an RMSE would span a factor of 70, and from two a factor of 12.
FEWEST_FOR_INTERVAL = 3

Patterns = list[tuple[np.ndarray, np.ndarray]]  # Groups of zones, each with an orthonormal basis over them.


def spatial_patterns(places: np.ndarray | None) -> Patterns | None:
    """Patterns from broad to fine. A zone whose place is NaN is nobody's neighbour."""
    if places is None:
        return None
    known = np.isfinite(places).all(1)
    if known.sum() <= NEIGHBOURS:
        return None
    patterns = [(group, _moran_basis(places[group])) for group in _halved(np.flatnonzero(known), places)]
    return patterns + [(np.array([zone]), np.ones((1, 1))) for zone in np.flatnonzero(~known)]


def _halved(zones: np.ndarray, places: np.ndarray) -> list[np.ndarray]:
    if len(zones) <= MOST_TOGETHER:
        return [zones]
    longer_side = np.ptp(places[zones], axis=0).argmax()
    order = zones[np.argsort(places[zones, longer_side], kind="stable")]
    return [group for half in np.array_split(order, 2) for group in _halved(half, places)]


def _moran_basis(places: np.ndarray) -> np.ndarray:
    """The eigenvectors of the centred neighbour graph."""
    _, nearest = spatial.KDTree(places).query(places, NEIGHBOURS + 1)
    linked = np.zeros((len(places), len(places)))
    np.put_along_axis(linked, nearest[:, 1:], 1, axis=1)
    linked += linked.T
    linked -= linked.mean(0) + linked.mean(1, keepdims=True) - linked.mean()
    return np.asarray(np.linalg.eigh(linked).eigenvectors)


def redraw_errors(errors: np.ndarray, patterns: Patterns | None, rng: np.random.Generator) -> np.ndarray:
    """The same values, rearranged SHUFFLES times into maps as smooth as the real one. NaN stays where it is."""
    known = np.isfinite(errors)
    fields = rng.random((SHUFFLES, len(errors)))
    centred = np.where(known, errors - errors[known].mean(), 0)
    for zones, basis in patterns or ():
        signs = np.sign(fields[:, zones] - 0.5)
        fields[:, zones] = (signs * (basis.T @ centred[zones])) @ basis.T
    redrawn = np.full(fields.shape, np.nan)
    lowest_first = np.flatnonzero(known)[fields[:, known].argsort(1)]
    np.put_along_axis(redrawn, lowest_first, np.sort(errors[known]), axis=1)
    return redrawn


@dataclass(frozen=True)
class YearAudit(Audit):
    """Each row of the tally is a zone and year, and each zone is an atom. One year is enough for a score."""

    year: np.ndarray = field(default_factory=lambda: np.empty(0))
    patterns: Patterns | None = None
    min_units = 1

    @cached_property
    def chance(self) -> Chance:
        """Without patterns the shuffles would flag too often, so they give no p-value."""
        tally = self.blocks.tally
        rng = self._rng(1)
        squares = np.zeros((SHUFFLES, len(self.overlay.table)))
        for year in np.unique(self.year):
            own = self.year == year
            errors = np.full(len(self.overlay.table), np.nan)
            errors[tally.atom[own]] = tally.predicted[own] - tally.truth[own]
            squares += np.nan_to_num(redraw_errors(errors, self.patterns, rng)) ** 2
        values = np.sqrt(squares @ self.overlay.membership.T / self.samples.clip(1))
        return Chance(
            observed=self.scores,
            gaps=np.where(np.isfinite(self.scores.values), values - self.scores.overall, np.nan),
            uncertainty=np.ones(SHUFFLES),
            square_side=0,
            blocks=0 if self.patterns is None else len(np.unique(tally.atom)),
        )

    @cached_property
    def intervals(self) -> tuple[np.ndarray, np.ndarray]:
        """From how far, as a ratio, chance moves a partition's RMSE from the whole's. NaN with too few errors."""
        values = np.where(self.samples >= FEWEST_FOR_INTERVAL, self.scores.values, np.nan)
        ratios = (1 + self.chance.gaps / max(self.scores.overall, 1e-12)).clip(1e-3)
        high, low = values / np.quantile(ratios, [0.025, 0.975], axis=0)
        return np.minimum(low, values), np.maximum(high, values)

    @cached_property
    def hot_spots(self) -> list[HotSpot]:
        return []

    @cached_property
    def redrawn(self) -> list[Redrawn]:
        return []
