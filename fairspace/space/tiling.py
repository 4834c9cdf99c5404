"""Rectangles and hexagons over a study area: plain, shifted or rotated."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import shapely
from shapely import affinity

from ..gridspec import check_counts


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
        centre = ((west + east) / 2, (south + north) / 2)
        left, top = west + shift[0] * self.width, north - shift[1] * self.height
        x0, y0, x1, y1 = affinity.rotate(area.envelope, -angle, origin=centre).bounds
        check_counts("This cell size", 1, (east - west) * (north - south) / (self.width * self.height))
        rows = np.arange(np.floor((top - y1) / self.height) - 1, np.ceil((top - y0) / self.height) + 1)
        columns = np.arange(np.floor((x0 - left) / self.width) - 1, np.ceil((x1 - left) / self.width) + 1)
        row, column = (at.reshape(-1, 1) for at in np.meshgrid(rows, columns, indexing="ij"))
        # Corners are whole numbers of half columns and third rows, so neighbours share them exactly.
        if self.hexagons:
            x = 2 * column + row % 2 + np.array([1, 0, 0, 1, 2, 2])
            y = 3 * row + np.array([-1, 0, 2, 3, 2, 0])
        else:
            x, y = 2 * column + np.array([0, 0, 2, 2]), 3 * row + np.array([0, 3, 3, 0])
        corners = left + x * self.width / 2 + 1j * (top - y * self.height / 3)
        if angle:
            corners = (corners - complex(*centre)) * np.exp(1j * np.radians(angle)) + complex(*centre)
        cells = shapely.polygons(np.stack([corners.real, corners.imag], axis=-1))
        inside = shapely.area(shapely.intersection(cells, area.envelope))
        kept: np.ndarray = cells[inside > 1e-9 * self.width * self.height]
        return kept


def equal_count_cells(
    points: np.ndarray, area: shapely.Geometry, rows: int, columns: int, angle: float = 0
) -> np.ndarray:
    """Rows that hold equally many of the points, each cut into columns that do, row by row."""
    centre = area.envelope.centroid
    turned = (points @ [1, 1j] - complex(centre.x, centre.y)) * np.exp(-1j * np.radians(angle))
    x, y = turned.real + centre.x, turned.imag + centre.y
    west, south, east, north = affinity.rotate(area.envelope, -angle, origin=centre).bounds
    ys = [north, *_cuts(y, rows)[::-1], south]
    cells = []
    for top, bottom in pairwise(ys):
        xs = [west, *_cuts(x[(y <= top) & (y >= bottom)], columns), east]
        cells += [shapely.box(left, bottom, right, top) for left, right in pairwise(xs)]
    return np.array([affinity.rotate(cell, angle, origin=centre) for cell in cells if cell.area > 0])


def _cuts(values: np.ndarray, parts: int) -> np.ndarray:
    """Quantiles, moved to midway between distinct values so that no point lies on a cut."""
    distinct, counts = np.unique(values, return_counts=True)
    if len(distinct) < 2:
        return np.empty(0)
    below = np.cumsum(counts)[:-1] / counts.sum()
    nearest = np.rint(np.interp(np.arange(1, parts) / parts, below, np.arange(len(below)))).astype(int)
    cuts: np.ndarray = (distinct[nearest] + distinct[nearest + 1]) / 2
    return cuts
