"""Reads any raster onto a given pixel grid, window by window, with NaN for every kind of missing value."""

from __future__ import annotations

import os
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import rasterio
from rasterio.enums import ColorInterp, MaskFlags, Resampling
from rasterio.errors import NotGeoreferencedWarning, RasterioError
from rasterio.vrt import WarpedVRT
from rasterio.warp import transform_bounds
from rasterio.windows import Window, intersect, intersection

from ..errors import InputError
from ..space.grid import PixelGrid

# Fill values that files often carry without saying so. No band or class uses them for data.
UNTAGGED_FILL = (-9999, -32768)


@contextmanager
def gdal_settings() -> Iterator[None]:
    """Caps GDAL's cache, whose default grows with the machine, and keeps it from writing beside inputs."""
    with rasterio.Env(GDAL_CACHEMAX=256 * 2**20), warnings.catch_warnings():
        warnings.simplefilter("ignore", NotGeoreferencedWarning)
        yield


def open_raster(path: str) -> Any:
    try:
        dataset = rasterio.open(path)
    except RasterioError as error:
        if ".hdf" in path.lower():
            raise InputError(
                f"Cannot read {path}: HDF4 needs QGIS's own GDAL. Run this from the Processing toolbox or "
                "qgis_process."
            ) from error
        raise InputError(
            f"Cannot open the raster {path}: {error} Check the path, and that the file is whole."
        ) from error
    if not dataset.count:
        raise InputError(
            f"{path} holds several rasters. Name one, such as {(dataset.subdatasets or ['?'])[0]}."
        )
    return dataset


class Raster:
    """One file, read on its own grid or, after `align`, on another."""

    def __init__(self, path: str) -> None:
        self.path = path
        self._lock = threading.Lock()
        self._warp: dict[str, Any] = {}
        self.own_grid = self.grid = PixelGrid(self.dataset.crs, self.dataset.transform, *self.dataset.shape)
        self._offset = (0, 0)
        self.scaled = True  # Whether to apply the file's scale and offset.
        self.fill: float | None = None  # A nodata value that the file does not declare.
        self.indexes = [i for i, kind in enumerate(self.dataset.colorinterp, 1) if kind != ColorInterp.alpha]

    def __getstate__(self) -> dict[str, Any]:
        """A cluster's worker opens the file itself, from another working folder."""
        state = {
            name: value for name, value in vars(self).items() if name not in ("dataset", "_view", "_lock")
        }
        return state | {"path": str(Path(self.path).absolute()) if os.path.lexists(self.path) else self.path}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _lock=threading.Lock())

    @cached_property
    def dataset(self) -> Any:
        return open_raster(self.path)

    @cached_property
    def _view(self) -> Any:
        return WarpedVRT(self.dataset, **self._warp) if self._warp else self.dataset

    def align(self, grid: PixelGrid, resampling: Resampling = Resampling.nearest) -> Raster:
        own = self.own_grid
        if (own.crs is None) != (grid.crs is None) and not own.transform.almost_equals(grid.transform):
            lacking = (
                f"{self.path} has no CRS" if grid.crs else f"{self.path} has a CRS but the imagery has none"
            )
            raise InputError(
                f"{lacking}, so they cannot be matched. Assign one (Raster > Projections in QGIS)."
            )
        shift = ~own.transform @ grid.transform
        whole = type(shift).translation(round(shift.c), round(shift.f))
        same_crs = own.crs is None or grid.crs is None or own.crs == grid.crs
        drift = np.abs(
            np.subtract(shift @ (grid.width, grid.height), whole @ (grid.width, grid.height))
        ).max()
        vars(self).pop("_view", None)
        self.grid, self._warp, self._offset = grid, {}, (round(shift.f), round(shift.c))
        if not (same_crs and shift.almost_equals(whole, 1e-3) and drift < 1e-2):
            crs = grid.crs or own.crs or "EPSG:3857"  # Any CRS will do between two that have none.
            self._offset = (0, 0)
            self._warp = {
                "src_crs": own.crs or crs,
                "crs": crs,
                "transform": grid.transform,
                "width": grid.width,
                "height": grid.height,
                "resampling": resampling,
                "dtype": "float64",
                "nodata": np.nan,
                "tolerance": 0.001,
                **({} if self.fill is None else {"src_nodata": self.fill}),
            }
        return self

    def footprint(self, grid: PixelGrid) -> Window | None:
        """The part of a grid that this raster's bounds reach."""
        bounds = np.array(self.own_grid.outline.bounds)
        if self.own_grid.crs and grid.crs and self.own_grid.crs != grid.crs:
            # Only the part near the grid is projected, since the far side of a large raster may not project.
            near = transform_bounds(grid.crs, self.own_grid.crs, *grid.outline.bounds)
            bounds = np.r_[np.maximum(bounds[:2], near[:2]), np.minimum(bounds[2:], near[2:])]
            if not (bounds[:2] < bounds[2:]).all():
                return None
            bounds = np.array(transform_bounds(self.own_grid.crs, grid.crs, *bounds))
        columns, rows = ~grid.transform @ (bounds[[0, 0, 2, 2]], bounds[[1, 3, 1, 3]])
        (top, bottom), (left, right) = (
            (round(max(at.min(), 0)), round(min(at.max(), size)))
            for at, size in zip((rows, columns), grid.shape)
        )
        return Window(left, top, right - left, bottom - top) if top < bottom and left < right else None

    def read(self, window: Window, dtype: type = np.float32) -> np.ndarray:
        """Bands by rows by columns. The window may run off the grid."""
        asked = Window(
            window.col_off + self._offset[1], window.row_off + self._offset[0], window.width, window.height
        )
        values: np.ndarray = np.full((len(self.indexes), window.height, window.width), np.nan, dtype)
        with self._lock:
            whole = Window(0, 0, self._view.width, self._view.height)
        if not intersect(asked, whole):
            return values
        inside = intersection(asked, whole)
        top, left = inside.row_off - asked.row_off, inside.col_off - asked.col_off
        target = values[:, top : top + inside.height, left : left + inside.width]
        for band, index, (raw, mask) in zip(target, self.indexes, self._read_raw(inside)):
            with np.errstate(over="ignore"):
                band[:] = raw
            missing = mask | ~(np.abs(band) < 1e30) if raw.dtype.kind == "f" else mask
            nodata = self.dataset.nodatavals[index - 1]
            for fill in (*UNTAGGED_FILL * (raw.dtype.kind != "u"), *{nodata, self.fill} - {None}):
                with np.errstate(over="ignore"):
                    missing = missing | (band == dtype(fill))
            np.copyto(band, np.nan, where=missing)
            scale, offset = self.dataset.scales[index - 1], self.dataset.offsets[index - 1]
            if self.scaled and (scale, offset) != (1, 0):
                band[:] = band * scale + offset
        return values

    def _read_raw(self, window: Window) -> list[tuple[np.ndarray, Any]]:
        """Each band as stored, and where an alpha band or a mask hides it."""
        view = self._view
        try:
            with self._lock:
                alike = len(set(view.dtypes)) == 1
                raw = (
                    view.read(self.indexes, window=window)
                    if alike
                    else [view.read(i, window=window) for i in self.indexes]
                )
                masked = MaskFlags.per_dataset in view.mask_flag_enums[0]
                hidden = view.read_masks(1, window=window) == 0 if masked else np.False_
        except RasterioError as error:
            raise InputError(
                f"Cannot read {self.path}: {error.__cause__ or error} The file may be cut short; copy or download it again."
            ) from error
        return [(band, hidden) for band in raw]
