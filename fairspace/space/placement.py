"""Where the pixels of one grid lie on another, whatever their CRSs and ranges of longitude."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
import pyproj
from rasterio.transform import Affine
from rasterio.warp import transform_bounds
from rasterio.windows import Window

from .grid import TURN, PixelGrid

Bounds = tuple[float, float, float, float]
# Projecting is slow and smooth, so it is done on a lattice and interpolated, to within this part of a pixel.
LATTICE_STEP = 16
TOLERANCE = 1e-3
# A centre that falls on the edge between two pixels takes the later one, despite rounding.
NUDGE = 1e-6


@dataclass(frozen=True)
class Placement:
    """A `source` grid, as seen from a `target` grid."""

    source: PixelGrid
    target: PixelGrid

    @cached_property
    def same_crs(self) -> bool:
        crss = (self.source.crs, self.target.crs)
        return None in crss or crss[0] == crss[1]

    @cached_property
    def shift(self) -> tuple[int, int] | None:
        """The source's row and column of the target's first pixel, if the two share a lattice."""
        if not self.same_crs or self._turns(self.source.bounds, self.target) not in ([], [0]):
            return None
        to_source = ~self.source.transform @ self.target.transform
        whole = Affine.translation(round(to_source.c), round(to_source.f))
        corner = (self.target.width, self.target.height)
        drift = np.abs(np.subtract(to_source @ corner, whole @ corner)).max()
        if to_source.almost_equals(whole, TOLERANCE) and drift < 1e-2:
            return round(to_source.f), round(to_source.c)
        return None

    @cached_property
    def _is_parallel(self) -> bool:
        """Whether the source's row follows from the target's row alone, and its column likewise."""
        transforms = (self.source.transform, self.target.transform)
        return self.same_crs and all(transform.b == transform.d == 0 for transform in transforms)

    def locate(self, window: Window) -> tuple[np.ndarray, np.ndarray]:
        """The source's row and column under each pixel centre of a window. -1 is off the source."""
        rows = window.row_off + np.arange(window.height, dtype=float)
        columns = window.col_off + np.arange(window.width, dtype=float)
        if self._is_parallel:
            y = self._exact(rows, columns[:1])[0]
            x = self._exact(rows[:1], columns)[1]
        else:
            y, x = self._interpolated(rows, columns)
        source_rows, source_columns = np.broadcast_arrays(
            _index(y, self.source.height), _index(x, self.source.width)
        )
        return source_rows, source_columns

    def extent(self) -> Window:
        """The source's bounds in the target's pixels. They may run off the target."""
        west, south, east, north = self._projected(self.source.bounds, self.source, self.target)
        if self.target.is_in_degrees:
            turns = round((self.target.outline.centroid.x - (west + east) / 2) / TURN)
            west += turns * TURN
            east += turns * TURN
        return self.target.window_of((west, south, east, north))

    def footprint(self) -> Window | None:
        """The part of the target that the source's bounds reach."""
        parts = [self.source.bounds]
        if not self.same_crs:
            # Only the part near the target is projected, since the far side of a large raster may not project.
            near = self._projected(self.target.bounds, self.target, self.source)
            parts = self._overlaps(near, self.source)
        reached = []
        for part in parts:
            reached += self._overlaps(self._projected(part, self.source, self.target), self.target)
        if not reached:
            return None
        west, south = np.min(reached, axis=0)[:2]
        east, north = np.max(reached, axis=0)[2:]
        return self.target.clip(self.target.window_of((west, south, east, north)))

    def _projected(self, bounds: Bounds, start: PixelGrid, end: PixelGrid) -> Bounds:
        """Bounds across the antimeridian run on past 180 degrees."""
        if self.same_crs:
            return bounds
        west, south, east, north = transform_bounds(start.crs, end.crs, *bounds)
        return west, south, east + TURN if east < west else east, north

    def _overlaps(self, bounds: Bounds, grid: PixelGrid) -> list[Bounds]:
        """The parts of a grid's bounds that these reach, in any turn of longitude."""
        left, bottom, right, top = grid.bounds
        west, south, east, north = bounds
        if not (south < top and north > bottom):
            return []
        offsets = [turns * TURN for turns in self._turns(bounds, grid)]
        return [
            (max(west + offset, left), max(south, bottom), min(east + offset, right), min(north, top))
            for offset in offsets
        ]

    @staticmethod
    def _turns(bounds: Bounds, grid: PixelGrid) -> list[int]:
        """By how many turns of longitude the bounds can be moved to meet the grid."""
        left, _, right, _ = grid.bounds
        west, _, east, _ = bounds
        slack = TOLERANCE * abs(grid.transform.determinant) ** 0.5
        possible = (-1, 0, 1) if grid.is_in_degrees else (0,)
        return [n for n in possible if west + n * TURN < right - slack and east + n * TURN > left + slack]

    def _exact(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """Fractional rows and columns of the source, at every crossing of these rows and columns."""
        x, y = self.target.centres(*np.meshgrid(rows, columns, indexing="ij"))
        if not self.same_crs:
            x, y = _transformer(self.target.wkt, self.source.wkt).transform(x, y)
        with np.errstate(invalid="ignore"):
            if self.source.is_in_degrees:
                west = self.source.bounds[0] - 1e-9
                x = x - TURN * np.floor((x - west) / TURN)
            source_columns, source_rows = ~self.source.transform @ (x, y)
        return np.stack([source_rows, source_columns])

    def _interpolated(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        lattice = (_lattice(rows), _lattice(columns))
        known = self._exact(*lattice)
        middles = [(nodes[1:] + nodes[:-1]) / 2 for nodes in lattice]
        with np.errstate(invalid="ignore"):
            error = np.abs(_bilinear(known, lattice, *middles) - self._exact(*middles))
        if error.max() < TOLERANCE:
            return _bilinear(known, lattice, rows, columns)
        return self._exact(rows, columns)


@lru_cache(maxsize=64)
def _transformer(start: str, end: str) -> pyproj.Transformer:
    return pyproj.Transformer.from_crs(start, end, always_xy=True)


def _index(positions: np.ndarray, size: int) -> np.ndarray:
    nudged = positions + NUDGE
    return np.where((nudged >= 0) & (nudged < size), nudged, -1).astype(np.int32)


def _lattice(positions: np.ndarray) -> np.ndarray:
    """Nodes around the positions. They are the same for every window, and so are the results."""
    first = positions[0] // LATTICE_STEP
    last = positions[-1] // LATTICE_STEP + 1
    return np.arange(first, last + 1) * LATTICE_STEP


def _bilinear(
    known: np.ndarray, lattice: tuple[np.ndarray, np.ndarray], rows: np.ndarray, columns: np.ndarray
) -> np.ndarray:
    node, share = np.divmod((columns - lattice[1][0]) / LATTICE_STEP, 1)
    node = node.astype(int)
    across = known[..., node] + share * np.diff(known, axis=2)[..., node]
    node, share = np.divmod((rows - lattice[0][0]) / LATTICE_STEP, 1)
    node = node.astype(int)
    values: np.ndarray = across[:, node] + share[:, None] * np.diff(across, axis=1)[:, node]
    return values
