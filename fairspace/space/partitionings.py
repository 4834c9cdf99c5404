"""Partitionings (He et al., Definition 18.2.1) and the atoms that they cut a window into."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise, product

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
UNITS_PER_CELL = 15
FINEST_DEFAULT_SIDE = 5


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
        """The partition that holds each point, or OUTSIDE. One on a border goes to the later partition."""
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
        row_edges = _edges(box.row_off, box.height, rows)
        column_edges = _edges(box.col_off, box.width, columns)
        spans = product(pairwise(row_edges), pairwise(column_edges))
        shapes = np.array([grid.box(*down, *across) for down, across in spans])
        places = product(range(1, rows + 1), range(1, columns + 1))
        # Extra vertices keep the lines in place in another CRS.
        outlines = shapely.segmentize(shapes, shapes[0].length / 32)
        return cls(
            name=f"{rows}x{columns}",
            frame=gpd.GeoDataFrame(geometry=outlines, crs=grid.crs),
            shapes=shapes,
            numbers=np.arange(len(shapes)) + 1,
            labels=[f"row {row}, column {column}" for row, column in places],
            row_edges=row_edges,
            column_edges=column_edges,
        )

    def burn(self, grid: PixelGrid, window: Window) -> np.ndarray:
        row_span, column_span = window.toranges()
        row = _interval_of(np.arange(*row_span), self.row_edges)
        column = _interval_of(np.arange(*column_span), self.column_edges)
        rows = len(self.row_edges) - 1
        columns = len(self.column_edges) - 1
        burnt: np.ndarray = np.add.outer(row * columns, column)
        burnt[(row < 0) | (row == rows)] = OUTSIDE
        burnt[:, (column < 0) | (column == columns)] = OUTSIDE
        return burnt


def _edges(start: int, length: int, parts: int) -> np.ndarray:
    """The edges of pixels that are nearest to an even cut."""
    edges: np.ndarray = start + np.ceil(np.arange(parts + 1) * length / parts - 0.5)
    return edges


def _interval_of(pixels: np.ndarray, edges: np.ndarray) -> np.ndarray:
    return np.searchsorted(edges, pixels, "right").astype(np.int32) - 1


def burn_shapes(shapes: np.ndarray, values: np.ndarray, grid: PixelGrid) -> np.ndarray:
    """Each pixel takes the value of the last shape that holds its centre, or OUTSIDE."""
    burnt = np.full(grid.shape, OUTSIDE, np.int32)
    # Clipping first spares GDAL the vertices of a long border that lie far from this window.
    around = grid.box(top=-1, bottom=grid.height + 1, left=-1, right=grid.width + 1)
    clipped = shapely.clip_by_rect(shapes, *around.bounds)
    kept = ~shapely.is_empty(clipped)
    if kept.any():
        features.rasterize(zip(clipped[kept], values[kept].tolist()), out=burnt, transform=grid.transform)
    return burnt


def atoms_of_window(
    partitionings: Sequence[Partitioning], grid: PixelGrid, window: Window, pixels: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The overlay table of some of the window's pixels, given by flat index, and the atom of each."""
    # Pixels share an atom along runs, so only the start of each run needs looking up.
    runs = [_Runs.of(partitioning.burn(grid, window).ravel()) for partitioning in partitionings]
    is_start = np.zeros(window.height * window.width, bool)
    for own in runs:
        is_start[own.starts] = True
    run_of_pixel = np.cumsum(is_start, dtype=np.int32)[pixels] - 1
    used_runs = np.flatnonzero(np.bincount(run_of_pixel))
    used_starts = np.flatnonzero(is_start)[used_runs]

    columns = [own.partition_at(used_starts) for own in runs]
    first_of_atom, atom_of_used = distinct_rows(columns)
    atom_of_run = np.zeros(used_runs.max(initial=0) + 1, np.int32)
    atom_of_run[used_runs] = atom_of_used
    return np.stack(columns, axis=1)[first_of_atom], atom_of_run[run_of_pixel]


@dataclass(frozen=True)
class _Runs:
    """A window's partitions, row after row, as stretches of pixels that share one."""

    starts: np.ndarray
    partitions: np.ndarray

    @classmethod
    def of(cls, burnt: np.ndarray) -> _Runs:
        starts = np.append(0, np.flatnonzero(burnt[1:] != burnt[:-1]) + 1)
        return cls(starts, burnt[starts])

    def partition_at(self, pixels: np.ndarray) -> np.ndarray:
        partitions: np.ndarray = self.partitions[np.searchsorted(self.starts, pixels, "right") - 1]
        return partitions


def default_grids(test_units: int) -> list[tuple[int, int]]:
    """up-to-5x5, or the finest set of that form whose cells expect 15 test units each."""
    side = min(int(np.sqrt(test_units / UNITS_PER_CELL)), FINEST_DEFAULT_SIDE)
    return parse_grids(f"up-to-{side}x{side}") if side > 1 else [(1, 2), (2, 1)]
