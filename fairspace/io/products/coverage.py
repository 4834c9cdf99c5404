"""The ground that an import covers."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import shapely
from rasterio import features
from rasterio.transform import Affine
from rasterio.windows import Window, union

from ...errors import InputError
from ...space.grid import PixelGrid
from ...space.placement import Placement
from ..rasters.raster import Raster
from ..vectors import shapes_on
from ..zones import read_polygons
from .granule import Granule, Products

MOST_PIXELS = 2 * 10**10
SLACK = 1e-3  # Of a pixel.


@dataclass(frozen=True)
class Coverage:
    """The output's grid, each granule's place on it, and the polygons outside which nothing is kept."""

    grid: PixelGrid
    footprints: dict[Granule, Window | None]
    area: np.ndarray | None

    def inside(self, window: Window) -> np.ndarray:
        part = self.grid.crop(window)
        if self.area is None:
            return np.ones(part.shape, bool)
        near = self.area[shapely.intersects(self.area, part.outline)]
        if not len(near):
            return np.zeros(part.shape, bool)
        inside: np.ndarray = features.geometry_mask(near, part.shape, part.transform, invert=True)
        return inside


def find_coverage(products: Products, metres: float | None, area: str | None) -> Coverage:
    """On the first tile's lattice: all the tiles, or the part of them in the area."""
    first_band = products.band_names[0]
    tiles = {granule: Raster(granule.bands[first_band].path).grid for granule in products.granules}
    lattice = _lattice(products, metres)
    grid = lattice.crop(union(*(Placement(tile, lattice).extent() for tile in tiles.values())))
    shapes = None
    if area:
        shapes = shapes_on(read_polygons(area), grid, area)
        grid = _clipped(grid, shapes)
    footprints = {granule: Placement(tile, grid).footprint() for granule, tile in tiles.items()}
    if area and not any(footprints.values()):
        raise InputError(
            f"The area {area} does not overlap {products.granules[0].name}. Check its CRS, and the tiles."
        )
    if not 0 < grid.height * grid.width <= MOST_PIXELS:
        raise InputError(
            f"The mosaic would be {grid.width:,} x {grid.height:,} pixels. Give neighbouring tiles, an area or "
            "another resolution."
        )
    return Coverage(grid=grid, footprints=footprints, area=shapes)


def _lattice(products: Products, metres: float | None) -> PixelGrid:
    """The finest band's pixels, scaled to the size asked for or, unless they are coarser, to the usual one."""
    grids = [Raster(file.path).grid for file in products.granules[0].bands.values()]
    finest = min(grids, key=lambda grid: grid.transform.a)
    if finest.crs is None:
        raise InputError(f"{products.granules[0].name} has no CRS. Download the product again.")
    own = finest.pixel_metres if finest.is_in_degrees else finest.transform.a
    factor = metres / own if metres else max((products.usual_metres or own) / own, 1)
    return PixelGrid(
        crs=finest.crs,
        transform=finest.transform @ Affine.scale(factor),
        height=max(round(finest.height / factor), 1),
        width=max(round(finest.width / factor), 1),
    )


def _clipped(grid: PixelGrid, shapes: np.ndarray) -> PixelGrid:
    """The whole pixels around the part of the shapes that lies on the grid."""
    parts = shapely.intersection(shapes, grid.outline)
    parts = parts[shapely.area(parts) > 0]
    if not len(parts):
        return grid.crop(Window(0, 0, 0, 0))
    west, south, east, north = shapely.total_bounds(parts)
    columns, rows = ~grid.transform @ (np.array([west, east]), np.array([south, north]))
    left = int(np.floor(columns.min() + SLACK))
    top = int(np.floor(rows.min() + SLACK))
    right = int(np.ceil(columns.max() - SLACK))
    bottom = int(np.ceil(rows.max() - SLACK))
    return grid.crop(Window(left, top, max(right - left, 1), max(bottom - top, 1)))
