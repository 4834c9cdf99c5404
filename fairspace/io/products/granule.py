"""One tile on one date."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date
from typing import Protocol

import numpy as np
import shapely
from rasterio import features
from rasterio.crs import CRS
from rasterio.warp import transform_geom

from ...space.grid import PixelGrid
from ..rasters.raster import Raster


@dataclass(frozen=True)
class BandFile:
    """Reflectance is (count + offset) x scale, whatever the file's own tags say."""

    path: str
    scale: float
    offset: float
    lowest: float  # The range of valid counts. Every product's fill lies outside it.
    highest: float


class Clouds(Protocol):
    """Whatever a product marks its clouds with."""

    def hidden(self, grid: PixelGrid) -> np.ndarray:
        """Which of the grid's pixels are not clear."""


@dataclass(frozen=True)
class CloudFlags:
    """A quality layer, and which of its values (bands by rows by columns) hide a pixel."""

    path: str
    hides: Callable[[np.ndarray], np.ndarray]

    def hidden(self, grid: PixelGrid) -> np.ndarray:
        raster = Raster(self.path).align(grid)
        hidden = np.empty(grid.shape, bool)
        for window in grid.windows(512):
            flags = np.empty((len(raster.indexes), window.height, window.width), np.float32)
            raster.read_stored(window, raster.indexes, out=flags)
            unknown = np.isnan(flags[0])
            flags[:, unknown] = 0
            hidden[window.toslices()] = unknown | self.hides(flags.astype(np.int32))
        return hidden


@dataclass(frozen=True)
class CloudOutlines:
    """Polygons around the clouds."""

    shapes: tuple[shapely.Polygon, ...]
    crs: CRS

    def hidden(self, grid: PixelGrid) -> np.ndarray:
        if not self.shapes:
            return np.zeros(grid.shape, bool)
        shapes = self.shapes if self.crs == grid.crs else transform_geom(self.crs, grid.crs, self.shapes)
        hidden: np.ndarray = features.geometry_mask(shapes, grid.shape, grid.transform, invert=True)
        return hidden


@dataclass(frozen=True, eq=False)
class Granule:
    """`clouds` is None where they are to be kept."""

    name: str
    day: date
    bands: dict[str, BandFile]
    clouds: Clouds | None


@dataclass(frozen=True)
class Products:
    """Granules of one sensor, which all have the bands to import."""

    sensor: str
    granules: list[Granule]
    band_names: list[str]
    usual_metres: float | None  # The pixel size to import at, unless it is the files' own.

    @property
    def days(self) -> list[date]:
        return sorted({granule.day for granule in self.granules})

    @property
    def files(self) -> list[str]:
        return [file.path for granule in self.granules for file in granule.bands.values()]

    def describe(self) -> str:
        offsets = Counter(granule.bands[self.band_names[0]].offset for granule in self.granules)
        counts = ", ".join(
            f"{count} with an offset of {offset:g}" for offset, count in sorted(offsets.items())
        )
        return f"{self.sensor} granules from {self.days[0]} to {self.days[-1]}: {counts}."
