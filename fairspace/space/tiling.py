"""Rectangles and hexagons over a study area: plain, shifted or rotated."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import shapely
from shapely import affinity

from ..gridspec import check_counts

Bounds = tuple[float, float, float, float]


@dataclass(frozen=True)
class Tiling:
    """Cells of a given size, laid from the north-west corner of an area's bounds."""

    width: float
    height: float  # From one row to the next.
    hexagons: bool = False

    def cover(
        self, area: shapely.Geometry, shift: tuple[float, float] = (0, 0), angle: float = 0
    ) -> np.ndarray:
        """The cells that reach into the area, row by row, after a shift in cells and a turn in degrees."""
        west, south, east, north = area.bounds
        cell_area = self.width * self.height
        check_counts("This cell size", partitionings=1, partitions=area.envelope.area / cell_area)
        centre = complex(west + east, south + north) / 2
        origin = complex(west + shift[0] * self.width, north - shift[1] * self.height)

        corners = self._corners(origin, reach=_turned_bounds(area, centre, angle))
        if angle:
            corners = _turn(corners, centre, angle)
        cells = shapely.polygons(np.stack([corners.real, corners.imag], axis=-1))
        inside = shapely.area(shapely.intersection(cells, area.envelope))
        kept: np.ndarray = cells[inside > 1e-9 * cell_area]
        return kept

    def _corners(self, origin: complex, reach: Bounds) -> np.ndarray:
        """Cells by corners, as x + iy, for a little more than the bounds."""
        west, south, east, north = reach
        rows = _range_over((origin.imag - north) / self.height, (origin.imag - south) / self.height)
        columns = _range_over((west - origin.real) / self.width, (east - origin.real) / self.width)
        row = np.repeat(rows, len(columns))[:, None]
        column = np.tile(columns, len(rows))[:, None]
        # Corners are whole numbers of half columns and third rows, so neighbours share them exactly.
        if self.hexagons:
            halves = 2 * column + row % 2 + np.array([1, 0, 0, 1, 2, 2])
            thirds = 3 * row + np.array([-1, 0, 2, 3, 2, 0])
        else:
            halves = 2 * column + np.array([0, 0, 2, 2])
            thirds = 3 * row + np.array([0, 3, 3, 0])
        x = origin.real + halves * self.width / 2
        y = origin.imag - thirds * self.height / 3
        corners: np.ndarray = x + 1j * y
        return corners


def equal_count_cells(
    points: np.ndarray, area: shapely.Geometry, rows: int, columns: int, angle: float = 0
) -> np.ndarray:
    """Rows that hold equally many of the points, each cut into columns that do, row by row."""
    middle = area.envelope.centroid
    centre = complex(middle.x, middle.y)
    turned = _turn(points @ [1, 1j], centre, -angle)
    west, south, east, north = _turned_bounds(area, centre, angle)
    cells = []
    for top, bottom in pairwise([north, *_cuts(turned.imag, rows)[::-1], south]):
        in_row = (turned.imag <= top) & (turned.imag >= bottom)
        sides = [west, *_cuts(turned.real[in_row], columns), east]
        cells += [shapely.box(left, bottom, right, top) for left, right in pairwise(sides)]
    return np.array([affinity.rotate(cell, angle, origin=middle) for cell in cells if cell.area > 0])


def _turn(points: np.ndarray, centre: complex, angle: float) -> np.ndarray:
    turned: np.ndarray = (points - centre) * np.exp(1j * np.radians(angle)) + centre
    return turned


def _turned_bounds(area: shapely.Geometry, centre: complex, angle: float) -> Bounds:
    """What upright cells must cover, so that they cover the area once they are turned."""
    bounds: Bounds = affinity.rotate(area.envelope, -angle, origin=(centre.real, centre.imag)).bounds
    return bounds


def _range_over(low: float, high: float) -> np.ndarray:
    return np.arange(np.floor(low) - 1, np.ceil(high) + 1)


def _cuts(values: np.ndarray, parts: int) -> np.ndarray:
    """Quantiles, moved to midway between distinct values so that no point lies on a cut."""
    distinct, counts = np.unique(values, return_counts=True)
    if len(distinct) < 2:
        return np.empty(0)
    below = np.cumsum(counts)[:-1] / counts.sum()
    nearest = np.rint(np.interp(np.arange(1, parts) / parts, below, np.arange(len(below)))).astype(int)
    cuts: np.ndarray = (distinct[nearest] + distinct[nearest + 1]) / 2
    return cuts
