"""A raster's pixels on the ground."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
import pyproj
import shapely
from rasterio.crs import CRS
from rasterio.transform import Affine
from rasterio.windows import Window
from shapely.affinity import translate

TURN = 360.0
SQUARE_METRES_PER_HECTARE = 1e4


@dataclass(frozen=True)
class PixelGrid:
    """The size and georeferencing of a raster, with no values."""

    crs: CRS | None
    transform: Affine
    height: int
    width: int

    def __hash__(self) -> int:
        """Many times quicker than hashing the CRS and the whole transform."""
        return hash((self.height, self.width, self.transform.c, self.transform.f))

    @classmethod
    def over(cls, bounds: np.ndarray, crs: CRS | None, across: int = 1024) -> PixelGrid:
        """Square pixels that cover the bounds, for data that comes with no raster."""
        west, south, east, north = bounds
        size = max(east - west, north - south, 1e-6) / across
        return cls(
            crs=crs,
            transform=Affine(size, 0, west - size / 2, 0, -size, north + size / 2),
            height=int((north - south) / size) + 2,
            width=int((east - west) / size) + 2,
        )

    @property
    def shape(self) -> tuple[int, int]:
        return self.height, self.width

    @property
    def outline(self) -> shapely.Polygon:
        return self.box(top=0, bottom=self.height, left=0, right=self.width)

    @cached_property
    def bounds(self) -> tuple[float, float, float, float]:
        west, south, east, north = self.outline.bounds
        return west, south, east, north

    @cached_property
    def wkt(self) -> str:
        return self.crs.to_wkt() if self.crs else ""

    @property
    def is_in_degrees(self) -> bool:
        return bool(self.crs and self.crs.is_geographic)

    def wrap(self, shapes: np.ndarray) -> np.ndarray:
        """Shapes in this CRS, moved by whole turns to the grid's own longitudes, such as 0 to 360.

        A shape that crosses the seam of a global grid is cut in two.
        """
        if not self.is_in_degrees:
            return shapes
        west, _, east, _ = self.bounds
        seam = (west + east) / 2 - TURN / 2
        left, _, right, _ = shapely.bounds(shapes).T
        wrapped = shapes.copy()
        for index in np.flatnonzero((left < seam) | (right > seam + TURN)):
            wrapped[index] = _within_one_turn(shapes[index], seam)
        return wrapped

    def box(self, top: float, bottom: float, left: float, right: float) -> shapely.Polygon:
        corners = [(left, top), (left, bottom), (right, bottom), (right, top)]
        return shapely.Polygon([self.transform @ corner for corner in corners])

    def crop(self, window: Window) -> PixelGrid:
        transform = self.transform @ Affine.translation(window.col_off, window.row_off)
        return PixelGrid(self.crs, transform, window.height, window.width)

    def coarsen(self, factor: int) -> PixelGrid:
        transform = self.transform @ Affine.scale(factor)
        return PixelGrid(self.crs, transform, -(-self.height // factor), -(-self.width // factor))

    def refine(self, factor: int) -> PixelGrid:
        transform = self.transform @ Affine.scale(1 / factor)
        return PixelGrid(self.crs, transform, self.height * factor, self.width * factor)

    def windows(self, size: int) -> list[Window]:
        return [
            Window(left, top, min(size, self.width - left), min(size, self.height - top))
            for top in range(0, self.height, size)
            for left in range(0, self.width, size)
        ]

    def scattered_windows(self, size: int, count: int) -> list[Window]:
        """Different windows, the same on every call: the middle, the corners, and then any."""
        down = -(-self.height // size)
        across = -(-self.width // size)
        total = down * across
        middle = down // 2 * across + across // 2
        others = np.random.default_rng(0).choice(total, min(count, total), replace=False)
        numbers = dict.fromkeys([middle, 0, total - 1, across - 1, total - across, *others.tolist()])
        windows = []
        for number in list(numbers)[:count]:
            top = number // across * size
            left = number % across * size
            windows.append(Window(left, top, min(size, self.width - left), min(size, self.height - top)))
        return windows

    def window_of(self, bounds: tuple[float, float, float, float]) -> Window:
        """The pixels whose centres the bounds hold. They may lie off the grid."""
        west, south, east, north = bounds
        columns, rows = ~self.transform @ (np.array([west, west, east, east]), np.array([south, north] * 2))
        left = round(columns.min())
        top = round(rows.min())
        return Window(left, top, round(columns.max()) - left, round(rows.max()) - top)

    def clip(self, window: Window) -> Window | None:
        """The part of a window that lies on the grid."""
        left = max(window.col_off, 0)
        top = max(window.row_off, 0)
        right = min(window.col_off + window.width, self.width)
        bottom = min(window.row_off + window.height, self.height)
        return Window(left, top, right - left, bottom - top) if left < right and top < bottom else None

    def centres(self, rows: np.ndarray, columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        x, y = self.transform @ (columns + 0.5, rows + 0.5)
        return x, y

    def pixels(self, x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The rows and columns that hold the points, which may lie off the grid."""
        columns, rows = ~self.transform @ (x, y)
        return np.floor(rows).astype(np.int64), np.floor(columns).astype(np.int64)

    def hectares(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """The area of the given pixels on the ellipsoid, whatever the projection does to it."""
        geodesy = _geodesy(self.wkt)
        if geodesy is None:
            return np.full(len(rows), abs(self.transform.determinant) / SQUARE_METRES_PER_HECTARE)
        to_degrees, ellipsoid = geodesy
        corner = to_degrees.transform(*(self.transform @ (columns, rows)))
        beside = to_degrees.transform(*(self.transform @ (columns + 1, rows)))
        below = to_degrees.transform(*(self.transform @ (columns, rows + 1)))
        heading_across, _, width = ellipsoid.inv(*corner, *beside)
        heading_down, _, height = ellipsoid.inv(*corner, *below)
        square_metres = width * height * np.abs(np.sin(np.radians(heading_across - heading_down)))
        area: np.ndarray = np.nan_to_num(square_metres / SQUARE_METRES_PER_HECTARE)
        return area

    def coarseness(self, other: PixelGrid) -> float:
        """How many of the other grid's pixels span one of these."""
        if self.crs == other.crs:
            return float(np.sqrt(abs(self.transform.determinant / other.transform.determinant)))
        # The middle of a tile at the edge of a world map may lie off the globe, and have no size.
        return self.pixel_metres / other.pixel_metres if other.pixel_metres else 1.0

    @property
    def pixel_metres(self) -> float:
        """The side of a square as large as the middle pixel."""
        [hectares] = self.hectares(np.array([self.height // 2]), np.array([self.width // 2]))
        return float(np.sqrt(hectares * SQUARE_METRES_PER_HECTARE))


@lru_cache(maxsize=64)
def _geodesy(wkt: str) -> tuple[pyproj.Transformer, pyproj.Geod] | None:
    """The way from a CRS to longitude and latitude, and its ellipsoid."""
    crs = pyproj.CRS(wkt) if wkt else None
    if crs is None or crs.geodetic_crs is None:
        return None
    to_degrees = pyproj.Transformer.from_crs(crs, crs.geodetic_crs, always_xy=True)
    return to_degrees, crs.get_geod() or pyproj.Geod(ellps="WGS84")


def _within_one_turn(shape: shapely.Geometry, seam: float) -> shapely.Geometry:
    """The shape with its longitudes between the seam and one turn east of it."""
    globe = shapely.box(seam, -TURN, seam + TURN, TURN)
    copies = [translate(shape, xoff=turns * TURN) for turns in (-1, 0, 1)]
    for copy in copies:
        if globe.covers(copy):
            return copy
    pieces = shapely.get_parts(shapely.intersection(copies, globe))
    return shapely.union_all(pieces[shapely.get_dimensions(pieces) == shapely.get_dimensions(shape)])
