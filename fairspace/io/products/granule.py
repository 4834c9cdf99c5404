"""One tile on one date."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import date

import numpy as np
from rasterio.enums import Resampling
from rasterio.windows import Window

from ...space.grid import PixelGrid
from ..rasters import Raster


@dataclass(frozen=True)
class BandFile:
    """Reflectance is (count + offset) x scale, whatever the file's own tags say."""

    path: str
    scale: float
    offset: float
    fill: float
    valid: tuple[float, float]  # In counts.


@dataclass(frozen=True)
class Flags:
    """A quality layer, and which of its values (bands by rows by columns) hide a pixel."""

    path: str
    hides: Callable[[np.ndarray], np.ndarray]


@dataclass
class Granule:
    """`flags` is None where clouds are not to be masked, or the product has no way to."""

    name: str
    day: date
    bands: dict[str, BandFile] = field(default_factory=dict)
    flags: Flags | None = None


class GranuleReader:
    """Some of a granule's bands on the output grid, as masked reflectance."""

    def __init__(self, granule: Granule, names: list[str], grid: PixelGrid) -> None:
        self.files = [granule.bands[name] for name in names]
        self.rasters = [_aligned(file.path, grid, file.fill) for file in self.files]
        self.flags = granule.flags and (_aligned(granule.flags.path, grid, None), granule.flags.hides)

    def read(self, window: Window) -> np.ndarray:
        values = np.concatenate([raster.read(window) for raster in self.rasters])
        for band, file in zip(values, self.files):
            np.copyto(band, np.nan, where=(band < file.valid[0]) | (band > file.valid[1]))
            band += file.offset
            band *= file.scale
        if self.flags:
            flags = self.flags[0].read(window)
            np.copyto(
                values,
                np.nan,
                where=np.isnan(flags[0]) | self.flags[1](np.nan_to_num(flags).astype(np.int32)),
            )
        return values


def _aligned(path: str, grid: PixelGrid, fill: float | None) -> Raster:
    """Finer bands are averaged. Flags, which have no `fill`, and coarser bands keep their own values."""
    raster = Raster(path)
    raster.scaled, raster.fill = False, fill
    finer = fill is not None and raster.grid.pixel_metres < grid.pixel_metres / 1.4
    return raster.align(grid, Resampling.average if finer else Resampling.nearest)
