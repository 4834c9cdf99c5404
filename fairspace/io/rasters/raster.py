"""One raster file."""

from __future__ import annotations

import os
import threading
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, timezone
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from rasterio.enums import ColorInterp, MaskFlags
from rasterio.errors import RasterioError
from rasterio.windows import Window

from ...errors import InputError
from ...space.grid import PixelGrid
from ...space.placement import Placement
from . import netcdf
from .alpha import find_alpha
from .fills import hide_impossible
from .handles import BandGroups, group_count
from .opening import file_of, open_raster

# A window that needs more of the file than this many values is read in halves.
MOST_VALUES_AT_ONCE = 2**23
# MODIS's HDF files give the number to divide by, where every other gives the number to multiply by.
MODIS_DIVISOR = 10_000
OF_THIS_PROCESS = ("dataset", "_groups", "_lock")


@dataclass(frozen=True)
class Label:
    """What a file calls a band, and its date if the format has a time axis."""

    text: str
    day: date | None = None


class Raster:
    """One file, read on its own grid or, after `align`, on another by nearest neighbour."""

    def __init__(self, path: str) -> None:
        self.path = path
        self._lock = threading.Lock()
        dataset = self.dataset
        self.file = file_of(dataset)
        crs, transform = netcdf.georeferencing(dataset)
        self.own_grid = PixelGrid(crs, transform, dataset.height, dataset.width)
        self.grid = self.own_grid
        self._placement = Placement(self.own_grid, self.grid)
        if dataset.dtypes[0].startswith("complex"):
            raise InputError(f"{path} holds complex numbers. Convert them to amplitude or intensity first.")
        try:
            self._alpha = find_alpha(dataset, self.own_grid)
        except RasterioError as error:
            raise self._cut_short(error) from error
        self.indexes = [index for index in dataset.indexes if index != self._alpha]
        self.dtypes = dataset.dtypes
        self.block_shape = dataset.block_shapes[0]
        self.tagged_alpha = dataset.count if dataset.colorinterp[-1] == ColorInterp.alpha else None
        self.is_tagged = dataset.nodata is not None
        self.nodata = [_declared_nodata(tag, dataset.tags(n)) for n, tag in enumerate(dataset.nodatavals, 1)]
        self._scaling = list(zip(dataset.scales, dataset.offsets))
        flags = dataset.mask_flag_enums[0]
        self._has_mask = MaskFlags.per_dataset in flags and MaskFlags.alpha not in flags

    def __getstate__(self) -> dict[str, Any]:
        """A cluster's worker opens the file itself, from another working folder."""
        state = {name: value for name, value in vars(self).items() if name not in OF_THIS_PROCESS}
        if os.path.lexists(self.file):
            state["path"] = self.path.replace(str(self.file), str(self.file.absolute()), 1)
        if os.path.lexists(self.path):
            state["path"] = str(Path(self.path).absolute())
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _lock=threading.Lock())

    @cached_property
    def dataset(self) -> Any:
        return open_raster(self.path)

    @cached_property
    def _groups(self) -> BandGroups | None:
        count = group_count(self.dataset)
        return BandGroups(self.path, count) if count > 1 else None

    def labels(self) -> list[Label]:
        descriptions = self.dataset.descriptions
        file_tags = self.dataset.tags()
        labels = []
        for index in self.indexes:
            tags = self.dataset.tags(index)
            description = descriptions[index - 1] or ""
            if "NETCDF_VARNAME" in tags:
                name, day = netcdf.band_label(tags, file_tags, source=self.path)
                labels.append(Label(description or name, day))
            elif "GRIB_VALID_TIME" in tags:
                moment = datetime.fromtimestamp(int(tags["GRIB_VALID_TIME"].split()[0]), timezone.utc)
                labels.append(Label(f"{tags['GRIB_ELEMENT']} {tags['GRIB_SHORT_NAME']}", moment.date()))
            else:
                labels.append(Label(description))
        return labels

    def align(self, grid: PixelGrid) -> Raster:
        own = self.own_grid
        if (own.crs is None) != (grid.crs is None) and not own.transform.almost_equals(grid.transform):
            lacking = "has no CRS" if grid.crs else "has a CRS but the imagery has none"
            raise InputError(
                f"{self.path} {lacking}, so they cannot be matched. Assign one (Raster > Projections in QGIS)."
            )
        self.grid = grid
        self._placement = Placement(own, grid)
        return self

    def footprint(self, grid: PixelGrid) -> Window | None:
        """The part of a grid that this raster's bounds reach."""
        return Placement(self.own_grid, grid).footprint()

    def read(self, window: Window, dtype: type = np.float32) -> np.ndarray:
        """Bands by rows by columns, scaled. The window may run off the grid."""
        values: np.ndarray = np.empty((len(self.indexes), window.height, window.width), dtype)
        self.read_stored(window, self.indexes, out=values)
        for band, index in zip(values, self.indexes):
            self.scale(band, index)
        return values

    def read_stored(self, window: Window, indexes: Sequence[int], out: np.ndarray) -> None:
        """Fill `out` with the bands as stored, before any scale and offset."""
        shift = self._placement.shift
        if shift is None:
            rows, columns = self._placement.locate(window)
            self._gather(rows, columns, indexes=indexes, out=out)
            return
        asked = Window(window.col_off + shift[1], window.row_off + shift[0], window.width, window.height)
        inside = self.own_grid.clip(asked)
        if inside != asked:
            out[:] = np.nan
        if inside:
            top = inside.row_off - asked.row_off
            left = inside.col_off - asked.col_off
            self._read_own(inside, indexes, out=out[:, top : top + inside.height, left : left + inside.width])

    def scale(self, band: np.ndarray, index: int) -> None:
        scale, offset = self._scaling[index - 1]
        if (scale, offset) == (MODIS_DIVISOR, 0) and self.dtypes[index - 1] == "int16":
            scale = 1 / MODIS_DIVISOR
        if (scale, offset) != (1, 0):
            band *= scale
            band += offset

    def _gather(self, rows: np.ndarray, columns: np.ndarray, indexes: Sequence[int], out: np.ndarray) -> None:
        """Fill `out` with the file's pixels at these rows and columns."""
        inside = (rows >= 0) & (columns >= 0)
        if not inside.any():
            out[:] = np.nan
            return
        top, height = _span(rows[inside])
        left, width = _span(columns[inside])
        if len(indexes) * height * width > MOST_VALUES_AT_ONCE and rows.size > 1:
            for half in _halves(rows.shape):
                self._gather(rows[half], columns[half], indexes=indexes, out=out[(slice(None), *half)])
            return
        block = np.empty((len(indexes), height, width), out.dtype)
        self._read_own(Window(left, top, width, height), indexes, out=block)
        places = (rows - top) * np.intp(width) + (columns - left)
        out[:] = block.reshape(len(indexes), -1).take(places, axis=1, mode="clip")
        if not inside.all():
            np.copyto(out, np.nan, where=~inside)

    def _read_own(self, window: Window, indexes: Sequence[int], out: np.ndarray) -> None:
        stored, hidden = self._read_raw(window, indexes)
        for band, index, raw in zip(out, indexes, stored):
            with np.errstate(over="ignore"):
                band[:] = raw
                for nodata in self.nodata[index - 1]:
                    # A tag written in decimals may match the stored value only in single precision.
                    compared = band.astype(np.float32, copy=False) if raw.dtype.kind == "f" else raw
                    np.copyto(band, np.nan, where=compared == nodata)
            if raw.dtype.kind != "u":
                hide_impossible(band)
        if hidden is not None:
            np.copyto(out, np.nan, where=hidden)

    def _read_raw(self, window: Window, indexes: Sequence[int]) -> tuple[Sequence[np.ndarray], Any]:
        """The bands as stored, and where an alpha band or a mask hides them."""
        try:
            with self._lock:
                hidden = self._read_hidden(window)
                groups = self._groups
                if groups is None:
                    return self._read_bands(window, indexes), hidden
            return groups.read(indexes, window), hidden
        except RasterioError as error:
            raise self._cut_short(error) from error

    def _read_bands(self, window: Window, indexes: Sequence[int]) -> Sequence[np.ndarray]:
        if len(set(self.dtypes)) == 1:
            return list(self.dataset.read(list(indexes), window=window))
        return [self.dataset.read(index, window=window) for index in indexes]

    def _read_hidden(self, window: Window) -> Any:
        if self._alpha:
            return self.dataset.read(self._alpha, window=window) == 0
        return self.dataset.read_masks(1, window=window) == 0 if self._has_mask else None

    def _cut_short(self, error: RasterioError) -> InputError:
        return InputError(
            f"Cannot read {self.path}: {error.__cause__ or error} The file may be cut short; copy or download "
            "it again."
        )


def _declared_nodata(nodata: float | None, tags: dict[str, str]) -> set[float]:
    """The band's nodata tag, and the second one that NetCDF allows. NaN needs no looking for."""
    values = {nodata}
    with suppress(KeyError, ValueError):
        values.add(float(tags["missing_value"]))
    return {value for value in values if value is not None and not np.isnan(value)}


def _span(indices: np.ndarray) -> tuple[int, int]:
    """The first, and how many there are from it to the last."""
    first = int(indices.min())
    return first, int(indices.max()) + 1 - first


def _halves(shape: tuple[int, ...]) -> list[tuple[slice, slice]]:
    height, width = shape
    if height >= width:
        return [np.s_[: height // 2, :], np.s_[height // 2 :, :]]
    return [np.s_[:, : width // 2], np.s_[:, width // 2 :]]
