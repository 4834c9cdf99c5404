"""Partitionings (He et al., Definition 18.2.1) and the atoms that they cut a window into."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import geopandas as gpd
import numpy as np
import shapely
from rasterio import features
from rasterio.windows import Window

from ..errors import InputError
from ..fairness.overlay import OUTSIDE, distinct_rows
from ..gridspec import parse_grids
from .grid import PixelGrid

UNSEEN_GRIDS = ((6, 6), (7, 3), (3, 7), (8, 8))


@dataclass(frozen=True)
class Partitioning:
    """Polygons that do not overlap, numbered from 1 in the order of `frame` unless `numbers` says otherwise."""

    name: str
    frame: gpd.GeoDataFrame  # The user's own attributes and geometry, in their CRS.
    shapes: np.ndarray  # In the CRS of the pixel grid; empty where far from it.
    numbers: np.ndarray
    labels: list[str]

    def __len__(self) -> int:
        return len(self.shapes)

    @cached_property
    def tree(self) -> shapely.STRtree:
        return shapely.STRtree(self.shapes)

    def burn(self, grid: PixelGrid, window: Window) -> np.ndarray:
        """The partition, from 0, that holds each pixel's centre, or OUTSIDE."""
        part = grid.crop(window)
        near = np.sort(self.tree.query(part.outline))
        return burn_shapes(self.shapes[near], near, part)

    def locate(self, points: np.ndarray) -> np.ndarray:
        found = np.full(len(points), OUTSIDE)
        partition, point = shapely.STRtree(points).query(self.shapes, predicate="intersects")
        np.maximum.at(found, point, partition)
        return found


@dataclass(frozen=True)
class GridPartitioning(Partitioning):
    """Rows and columns whose lines follow the edges of pixels, so that no pixel centre lies on one."""

    row_edges: np.ndarray
    column_edges: np.ndarray

    @classmethod
    def over(cls, grid: PixelGrid, box: Window, rows: int, columns: int) -> GridPartitioning:
        if rows > box.height or columns > box.width:
            raise InputError(
                f"The grid {rows}x{columns} is finer than the labelled area, {box.height} x {box.width} pixels. "
                "Choose coarser --grids."
            )
        ys = box.row_off + np.ceil(np.arange(rows + 1) * box.height / rows - 0.5)
        xs = box.col_off + np.ceil(np.arange(columns + 1) * box.width / columns - 0.5)
        cells = [(row, column) for row in range(rows) for column in range(columns)]
        shapes = np.array([grid.box(ys[r], ys[r + 1], xs[c], xs[c + 1]) for r, c in cells])
        labels = [f"row {row + 1}, column {column + 1}" for row, column in cells]
        # Extra vertices keep the lines in place in another CRS.
        frame = gpd.GeoDataFrame(geometry=shapely.segmentize(shapes, shapes[0].length / 32), crs=grid.crs)
        return cls(f"{rows}x{columns}", frame, shapes, np.arange(len(cells)) + 1, labels, ys, xs)

    def burn(self, grid: PixelGrid, window: Window) -> np.ndarray:
        row, column = (
            np.searchsorted(edges, np.arange(*span), "right").astype(np.int32) - 1
            for edges, span in zip((self.row_edges, self.column_edges), window.toranges())
        )
        rows, columns = len(self.row_edges) - 1, len(self.column_edges) - 1
        burnt: np.ndarray = np.add.outer(row * columns, column)
        burnt[(row < 0) | (row == rows)] = OUTSIDE
        burnt[:, (column < 0) | (column == columns)] = OUTSIDE
        return burnt


def burn_shapes(shapes: np.ndarray, values: np.ndarray, grid: PixelGrid) -> np.ndarray:
    """Each pixel takes the value of the last shape that holds its centre, or OUTSIDE."""
    burnt = np.full(grid.shape, OUTSIDE, np.int32)
    # Clipping first spares GDAL the vertices of a long border that lie far from this window.
    clipped = shapely.clip_by_rect(shapes, *grid.box(-1, grid.height + 1, -1, grid.width + 1).bounds)
    kept = ~shapely.is_empty(clipped)
    if kept.any():
        features.rasterize(zip(clipped[kept], values[kept].tolist()), out=burnt, transform=grid.transform)
    return burnt


def atoms_of_window(
    partitionings: Sequence[Partitioning], grid: PixelGrid, window: Window, pixels: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The overlay table of some of the window's pixels, given by flat index, and the atom of each."""
    # Pixels share an atom along runs, so only the start of each run needs looking up.
    starts = np.zeros(window.height * window.width, bool)
    runs = []
    for partitioning in partitionings:
        burnt = partitioning.burn(grid, window).ravel()
        own = np.append(0, np.flatnonzero(burnt[1:] != burnt[:-1]) + 1)
        starts[own] = True
        runs.append((own, burnt[own]))
    run_of_pixel = np.cumsum(starts, dtype=np.int32)[pixels] - 1
    used = np.flatnonzero(np.bincount(run_of_pixel))
    at = np.flatnonzero(starts)[used]
    columns = [values[np.searchsorted(own, at, "right") - 1] for own, values in runs]
    first, atom_of_used = distinct_rows(columns)
    atom_of_run = np.zeros(used.max(initial=0) + 1, np.int32)
    atom_of_run[used] = atom_of_used
    return np.stack(columns, axis=1)[first], atom_of_run[run_of_pixel]


def default_grids(test_units: int) -> list[tuple[int, int]]:
    """up-to-5x5, or the finest set of that form whose cells expect 15 test units each."""
    side = min(int(np.sqrt(test_units / 15)), 5)
    return parse_grids(f"up-to-{side}x{side}") if side > 1 else [(1, 2), (2, 1)]
