"""One band of one granule on the output's grid."""

from __future__ import annotations

import numpy as np
from rasterio.enums import Resampling
from rasterio.warp import reproject
from rasterio.windows import Window

from ...space.grid import PixelGrid
from ...space.placement import Placement
from ..rasters.raster import Raster
from .granule import BandFile

# A band is averaged if its pixels are this much finer than the output's. Otherwise it keeps its own values.
FINER = 1.4
# Windows follow the file's tiles, within these sides.
SIDES = (256, 1024)


def read_reflectance(file: BandFile, grid: PixelGrid, wanted: np.ndarray, out: np.ndarray) -> None:
    """Write the `wanted` pixels of the grid to `out`. A tile of the file that holds none is never decoded."""
    raster = Raster(file.path)
    ratio = grid.coarseness(raster.own_grid) or 1
    with raster.dataset as dataset:
        tile_side = round(dataset.block_shapes[0][1] / ratio)
        for tile in grid.windows(int(np.clip(tile_side, *SIDES))):
            window = _around(wanted, within=tile)
            if window is None:
                continue
            part = grid.crop(window)
            values = _averaged(raster, file, part, ratio) if ratio > FINER else _counts(raster, file, part)
            values += file.offset
            values *= file.scale
            np.copyto(out[window.toslices()], values, where=wanted[window.toslices()])


def _around(wanted: np.ndarray, within: Window) -> Window | None:
    """The smallest window that holds a window's wanted pixels."""
    part = wanted[within.toslices()]
    rows = np.flatnonzero(part.any(axis=1)) + within.row_off
    columns = np.flatnonzero(part.any(axis=0)) + within.col_off
    if not len(rows):
        return None
    return Window(int(columns[0]), int(rows[0]), int(np.ptp(columns)) + 1, int(np.ptp(rows)) + 1)


def _counts(raster: Raster, file: BandFile, grid: PixelGrid) -> np.ndarray:
    counts = np.empty(grid.shape, np.float32)
    raster.align(grid).read_stored(Window(0, 0, grid.width, grid.height), [1], out=counts[None])
    if np.fmin.reduce(counts, axis=None) < file.lowest or np.fmax.reduce(counts, axis=None) > file.highest:
        np.copyto(counts, np.nan, where=(counts < file.lowest) | (counts > file.highest))
    return counts


def _averaged(raster: Raster, file: BandFile, grid: PixelGrid, ratio: float) -> np.ndarray:
    """The mean of the valid counts in each pixel."""
    own = raster.own_grid
    factor = round(ratio)
    if Placement(own, grid.refine(factor)).shift is not None:
        return _block_means(_counts(raster, file, grid.refine(factor)), factor)
    extent = Placement(grid, own).extent()
    around = own.crop(Window(extent.col_off - 1, extent.row_off - 1, extent.width + 2, extent.height + 2))
    means = np.full(grid.shape, np.nan, np.float32)
    reproject(
        _counts(raster, file, around),
        means,
        src_transform=around.transform,
        src_crs=around.crs,
        src_nodata=np.nan,
        dst_transform=grid.transform,
        dst_crs=grid.crs,
        dst_nodata=np.nan,
        resampling=Resampling.average,
    )
    return means


def _block_means(counts: np.ndarray, factor: int) -> np.ndarray:
    missing = np.isnan(counts)
    if not missing.any():
        return _block_sums(counts, factor) / np.float32(factor**2)
    np.copyto(counts, 0, where=missing)
    with np.errstate(invalid="ignore"):
        return _block_sums(counts, factor) / _block_sums((~missing).astype(np.float32), factor)


def _block_sums(values: np.ndarray, factor: int) -> np.ndarray:
    rows = values.reshape(-1, factor, values.shape[1]).sum(axis=1)
    # Adding strided columns is many times faster than numpy's sum along a short last axis.
    sums: np.ndarray = rows[:, ::factor].copy()
    for column in range(1, factor):
        sums += rows[:, column::factor]
    return sums
