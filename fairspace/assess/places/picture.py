"""A class raster at the size of a picture, whatever its own size."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import shapely
from rasterio.windows import Window

from ...io.labels import ClassRaster
from ...io.rasters import Raster
from ...legend import Legend
from ...space.grid import PixelGrid
from .causes import given_names

PIXELS_ACROSS = 640
MARGIN = 0.15  # Around the labels, as a share of their width.
# Labels that span less than this share of a map would be lost in a picture of all of it.
SMALL_PART = 0.25


@dataclass(frozen=True)
class Picture:
    """Class codes on a coarse grid, with NaN where the raster has none."""

    grid: PixelGrid
    codes: np.ndarray
    legend: Legend

    @classmethod
    def read(cls, source: str, grid: PixelGrid, known: Legend) -> Picture:
        """The raster's own names and colours come first, since its codes need not be those of the labels."""
        raster = ClassRaster(source, grid)
        codes = raster.values(Window(0, 0, grid.width, grid.height)).reshape(grid.shape)
        own = raster.legend
        legend = Legend((), given_names(own) or known.names, own.colours or known.colours)
        return cls(grid, codes, legend.only(np.unique(codes[np.isfinite(codes)])))


def picture_grid(lattice: PixelGrid, source: str | None) -> PixelGrid:
    """North-up pixels over the map at `source`, or over the labels' surroundings if it is far larger or absent."""
    labelled = lattice.outline
    view = _surroundings(labelled)
    if source:
        whole = Raster(source).grid.outline.envelope
        view = whole if labelled.area >= SMALL_PART * whole.area else view.intersection(whole)
    return PixelGrid.over(np.array(view.bounds), lattice.crs, PIXELS_ACROSS)


def close_up_grid(place: shapely.Geometry, view: PixelGrid) -> PixelGrid:
    """The same over one place."""
    near = _surroundings(place).intersection(view.outline)
    return PixelGrid.over(np.array(near.bounds), view.crs, PIXELS_ACROSS * 3 // 4)


def _surroundings(shape: shapely.Geometry) -> shapely.Polygon:
    west, south, east, north = shape.bounds
    margin = MARGIN * max(east - west, north - south)
    return shapely.box(west - margin, south - margin, east + margin, north + margin)
