"""Works out which part of a map some points were drawn from, and whether they lie as a probability sample would.

Random, systematic and class-stratified samples all give the pixels of one class the same chance. So a place where
that chance would have put many points, and put none, was not sampled.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np
from scipy import ndimage, special

from ..fairness.scores import TINY
from .traits import Places

BINS = 60  # Across the points' bounds. One more on each side takes the rest of the map.
COARSE = 10  # Bins across a square in which the points are counted to test their evenness.
VOID_SIDES = (1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 46, BINS + 2)
# With the log of the number of points: how many a void must lack. A true sample has one about once in 500.
VOID_POINTS = 12
VOID_SPACINGS = 2  # How narrow a void may be, in mean distances between points.
UNEVEN_LEVEL = 1e-5
UNEVEN_RATIO = 2
MOST_DISTRICTS = 5
LEAST_FILL = 0.4  # The share of their bounding boxes that districts fill.


@dataclass(frozen=True)
class Extent:
    """Where the points were drawn."""

    inside: np.ndarray  # Per pixel.
    by_zone: bool  # The zones were sampled at different rates.


@dataclass(frozen=True)
class Scatter:
    """A sample's points, among random pixels of the map."""

    pixels: Places
    points: Places

    def extent(self, has_zones: bool) -> Extent | None:
        """The whole map, the partitions that hold points, or what the voids leave. None if the points fit none."""
        candidates = [Extent(np.ones(len(self.pixels), bool), by_zone=False)]
        held = np.isin(self.pixels.partition[:, 0], self.points.partition[:, 0])
        candidates.append(Extent(held, by_zone=False))
        if has_zones:
            candidates.append(Extent(held, by_zone=True))
        for extent in candidates:
            if not self._voids(extent).any() and self._is_even(extent):
                return extent
        return self._without_voids(candidates[1])

    def rates(self, extent: Extent) -> tuple[np.ndarray, np.ndarray]:
        """Factors for each pixel and each point, whose product with a pixel's weight is its expected points."""
        weight = self.pixels.weight * extent.inside
        of_pixels = np.ones(len(self.pixels))
        of_points = np.ones(len(self.points))
        margins = [self._classes, self._zones] * 10 if extent.by_zone else [self._classes]
        for pixel_group, point_group in margins:  # Iterative proportional fitting.
            groups = max(pixel_group.max(), point_group.max()) + 1
            expected = np.bincount(pixel_group, weight * of_pixels, groups)
            factor = np.where(
                expected > 0, np.bincount(point_group, minlength=groups) / expected.clip(TINY), 1
            )
            of_pixels *= factor[pixel_group]
            of_points *= factor[point_group]
        return of_pixels, of_points

    def _expected(self, extent: Extent) -> np.ndarray:
        expected: np.ndarray = self.rates(extent)[0] * self.pixels.weight * extent.inside
        return expected

    def _without_voids(self, extent: Extent) -> Extent | None:
        """Each void that is taken out raises the chances in the rest, which may show more."""
        pixel_bin, _ = self._bins
        unsampled = np.zeros((BINS + 2, BINS + 2), bool)
        while (voids := self._voids(extent)).any():
            unsampled |= voids
            extent = Extent(extent.inside & ~unsampled.ravel()[pixel_bin], by_zone=False)
        # Points along one line leave a margin that is too thin to be a void, and that they do not stand for.
        among_points = np.zeros(unsampled.shape, bool)
        among_points[1:-1, 1:-1] = True
        weight = self.pixels.weight * extent.inside
        fills_it = weight @ among_points.ravel()[pixel_bin] > weight.sum() / 2
        return extent if fills_it and self._is_even(extent) and self._makes_districts(~unsampled) else None

    def _makes_districts(self, sampled: np.ndarray) -> bool:
        """Whether these bins make a few compact pieces, and not a scatter of clusters or a net of roads."""
        pixel_bin, point_bin = self._bins
        mapped = np.bincount(pixel_bin, self.pixels.weight, sampled.size).reshape(sampled.shape)
        pieces, _ = ndimage.label(sampled)
        points = np.bincount(pieces.ravel()[point_bin])
        districts = np.argsort(-points)[: min(MOST_DISTRICTS, np.count_nonzero(points))]
        boxes = ndimage.find_objects(pieces)
        within_boxes = sum(mapped[boxes[piece - 1]].sum() for piece in districts)
        is_compact = mapped[np.isin(pieces, districts)].sum() >= LEAST_FILL * within_boxes
        return bool(is_compact and points[districts].sum() >= 0.95 * len(point_bin))

    def _voids(self, extent: Extent) -> np.ndarray:
        """Which bins lie in a rectangle that chance would not have left empty."""
        expected = self._expected(extent)
        table = self._summed(expected)
        # A systematic sample leaves empty strips between its lines.
        spacing = np.sqrt(self.pixels.weight @ extent.inside / len(self.points))
        row_edges, column_edges = self._edges
        void = np.zeros((BINS + 2, BINS + 2), bool)
        for height, width in product(VOID_SIDES, VOID_SIDES):
            in_rows = table[:, height:] - table[:, :-height]
            lacking, found = in_rows[:, :, width:] - in_rows[:, :, :-width]
            narrowest = np.minimum.outer(
                row_edges[height:] - row_edges[:-height], column_edges[width:] - column_edges[:-width]
            )
            empty = (found < 0.5) & (lacking > VOID_POINTS + np.log(len(self.points)))
            for top, left in np.argwhere(empty & (narrowest > VOID_SPACINGS * spacing)):
                void[top : top + height, left : left + width] = True
        return void

    def _summed(self, expected: np.ndarray) -> np.ndarray:
        """Summed-area tables of the points that are due in the bins, and of those that are there."""
        pixel_bin, point_bin = self._bins
        side = BINS + 2
        # The logarithm allows for the pixels' being a sample too.
        due = np.bincount(pixel_bin, np.log1p(expected), side**2)
        seen = np.bincount(point_bin, minlength=side**2)
        laid = np.stack([due, seen]).reshape(2, side, side)
        return np.pad(laid, ((0, 0), (1, 0), (1, 0))).cumsum(1).cumsum(2)

    def _is_even(self, extent: Extent) -> bool:
        """Whether the points in each partition, and in each of some squares, number what chance allows."""
        expected = self._expected(extent)
        dispersion = 1 + expected @ expected / max(expected.sum(), TINY)
        pixel_bin, point_bin = self._bins
        squares = (_square_of(pixel_bin), _square_of(point_bin))
        for pixel_group, point_group in (self._zones, squares):
            groups = max(pixel_group.max(), point_group.max()) + 1
            seen = np.bincount(point_group, minlength=groups)
            due = np.bincount(pixel_group, expected, groups)
            deviance = 2 * special.kl_div(seen, due.clip(0.5)).sum(where=(due > 0) | (seen > 0)) / dispersion
            freedom = max(int(np.count_nonzero(due)), 1)
            if deviance > UNEVEN_RATIO * freedom and special.chdtrc(freedom, deviance) < UNEVEN_LEVEL:
                return False
        return True

    @cached_property
    def _classes(self) -> tuple[np.ndarray, np.ndarray]:
        codes = np.union1d(self.pixels.code, self.points.code)
        return np.searchsorted(codes, self.pixels.code), np.searchsorted(codes, self.points.code)

    @cached_property
    def _zones(self) -> tuple[np.ndarray, np.ndarray]:
        return self.pixels.partition[:, 0] + 1, self.points.partition[:, 0] + 1

    @cached_property
    def _edges(self) -> tuple[np.ndarray, np.ndarray]:
        """Of the bins, in rows and in columns."""
        return _edges_along(self.pixels.row, self.points.row), _edges_along(
            self.pixels.column, self.points.column
        )

    @cached_property
    def _bins(self) -> tuple[np.ndarray, np.ndarray]:
        row_edges, column_edges = self._edges

        def bin_of(places: Places) -> np.ndarray:
            rows = np.digitize(places.row, row_edges[1:-1])
            return rows * (BINS + 2) + np.digitize(places.column, column_edges[1:-1])

        return bin_of(self.pixels), bin_of(self.points)


def _edges_along(pixels: np.ndarray, points: np.ndarray) -> np.ndarray:
    inner = np.linspace(points.min(), points.max() + 1, BINS + 1)
    return np.hstack([pixels.min(initial=points.min()), inner, pixels.max(initial=points.max()) + 1])


def _square_of(bins: np.ndarray) -> np.ndarray:
    rows, columns = np.divmod(bins, BINS + 2)
    square: np.ndarray = (rows - 1).clip(0, BINS - 1) // COARSE * BINS + (columns - 1).clip(
        0, BINS - 1
    ) // COARSE
    return square
