"""A raster's pixels on the ground."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pyproj
import shapely
from rasterio.crs import CRS
from rasterio.transform import Affine
from rasterio.windows import Window
from shapely.affinity import translate

TURN = 360.0


@dataclass(frozen=True)
class PixelGrid:
    """The size and georeferencing of a raster, with no values."""

    crs: CRS | None
    transform: Affine
    height: int
    width: int

    @classmethod
    def over(cls, bounds: np.ndarray, crs: CRS | None, across: int = 1024) -> PixelGrid:
        """Square pixels that cover the bounds, for data that comes with no raster."""
        west, south, east, north = bounds
        size = max(east - west, north - south, 1e-6) / across
        transform = Affine(size, 0, west - size / 2, 0, -size, north + size / 2)
        return cls(crs, transform, int((north - south) / size) + 2, int((east - west) / size) + 2)

    @property
    def shape(self) -> tuple[int, int]:
        return self.height, self.width

    @property
    def outline(self) -> shapely.Polygon:
        return self.box(0, self.height, 0, self.width)

    @property
    def is_in_degrees(self) -> bool:
        return bool(self.crs and self.crs.is_geographic)

    def wrap(self, shapes: np.ndarray) -> np.ndarray:
        """Shapes in this CRS, moved by whole turns to the grid's own longitudes, such as 0 to 360.

        A shape that crosses the seam of a global grid is cut in two.
        """
        if not self.is_in_degrees:
            return shapes
        west, _, east, _ = self.outline.bounds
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

    def windows(self, size: int) -> list[Window]:
        return [
            Window(left, top, min(size, self.width - left), min(size, self.height - top))
            for top in range(0, self.height, size)
            for left in range(0, self.width, size)
        ]

    def centres(self, rows: np.ndarray, columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        x, y = self.transform @ (columns + 0.5, rows + 0.5)
        return x, y

    def pixels(self, x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The rows and columns that hold the points, which may lie off the grid."""
        columns, rows = ~self.transform @ (x, y)
        return np.floor(rows).astype(np.int64), np.floor(columns).astype(np.int64)

    def hectares(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """The area of the given pixels on the ellipsoid, whatever the projection does to it."""
        steps = np.array([[0, 1, 0, 0.5], [0, 0, 1, 0.5]])[..., None]
        x, y = self.transform @ (columns + steps[0], rows + steps[1])
        crs = pyproj.CRS(self.crs) if self.crs else None
        if crs is None or crs.geodetic_crs is None:
            return np.full(len(rows), abs(self.transform.determinant) / 1e4)
        lon, lat = pyproj.Transformer.from_crs(crs, crs.geodetic_crs, always_xy=True).transform(x, y)
        geod = crs.get_geod() or pyproj.Geod(ellps="WGS84")
        (east, _, wide), (south, _, tall) = (geod.inv(lon[0], lat[0], lon[i], lat[i]) for i in (1, 2))
        area: np.ndarray = np.nan_to_num(wide * tall * np.abs(np.sin(np.radians(east - south))) / 1e4)
        return area

    @property
    def pixel_metres(self) -> float:
        """The side of a square as large as the middle pixel."""
        return float(
            100 * np.sqrt(self.hectares(np.array([self.height // 2]), np.array([self.width // 2]))[0])
        )


def _within_one_turn(shape: shapely.Geometry, seam: float) -> shapely.Geometry:
    """The shape with its longitudes between the seam and one turn east of it."""
    globe = shapely.box(seam, -TURN, seam + TURN, TURN)
    copies = [translate(shape, xoff=turns * TURN) for turns in (-1, 0, 1)]
    for copy in copies:
        if globe.covers(copy):
            return copy
    pieces = shapely.get_parts(shapely.intersection(copies, globe))
    return shapely.union_all(pieces[shapely.get_dimensions(pieces) == shapely.get_dimensions(shape)])
