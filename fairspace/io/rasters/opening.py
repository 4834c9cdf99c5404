"""Opens raster files, or says why not."""

from __future__ import annotations

import os
import sys
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np
import rasterio
from rasterio.errors import NotGeoreferencedWarning, RasterioError

from ...errors import InputError
from . import netcdf

CACHE_BYTES = 256 * 2**20
# Enough for a file per band. macOS starts a program with 256, fewer than a year of daily rasters.
OPEN_FILES = 10_240
# By default GDAL pads these formats with zeros, and says nothing, where a file is cut short.
STRICT = {
    "GDAL_PNG_WHOLE_IMAGE_OPTIM": False,
    "GDAL_ERROR_ON_LIBJPEG_WARNING": True,
    "GDAL_ONE_BIG_READ": False,
}


@contextmanager
def gdal_settings() -> Iterator[None]:
    """Caps GDAL's cache, whose default grows with the machine, and lets a stack's files be open at once."""
    _allow_many_files()
    # QGIS may hold a lock on a NetCDF-4 file, and GDAL would then open it as bare HDF5, with no place or dates.
    os.environ.setdefault("HDF5_USE_FILE_LOCKING", "FALSE")
    with rasterio.Env(GDAL_CACHEMAX=CACHE_BYTES, **STRICT), warnings.catch_warnings():
        warnings.simplefilter("ignore", NotGeoreferencedWarning)
        yield


def grow_cache(size: int) -> None:
    """To so many bytes, until the run's `gdal_settings` end."""
    if rasterio.env.hasenv() and size > rasterio.env.getenv().get("GDAL_CACHEMAX", size):
        rasterio.env.setenv(GDAL_CACHEMAX=size)


def open_raster(path: str) -> Any:
    """The file's one raster."""
    dataset = _open(path)
    if dataset.count:
        return dataset
    sources = _sources_in(dataset, path)
    if len(sources) > 1:
        raise InputError(f"{path} holds several rasters. Name one, such as {sources[0]}.")
    return _open(sources[0])


def variables_in(path: str) -> list[str]:
    """A source for each variable of a NetCDF file. Any other file stands for itself."""
    if not path.lower().endswith(netcdf.SUFFIXES):
        return [path]
    with _open(path) as dataset:
        return [path] if dataset.count else _sources_in(dataset, path)


def file_of(dataset: Any) -> Path:
    """The file that holds the dataset, which may be one variable of it."""
    return Path(dataset.files[0] if dataset.files else dataset.name)


def refuse_hdf4(path: str) -> InputError:
    return InputError(
        f"Cannot read {path}: HDF4 needs QGIS's own GDAL. Run this from the Processing toolbox or qgis_process."
    )


def _open(path: str) -> Any:
    try:
        dataset = rasterio.open(path)
    except RasterioError as error:
        if ".hdf" in path.lower():
            raise refuse_hdf4(path) from error
        raise InputError(
            f"Cannot open the raster {path}: {str(error).rstrip('.')}. Check the path, and that the file is whole."
        ) from error
    _refuse_cut_short([dataset])
    return dataset


def _refuse_cut_short(datasets: list[Any]) -> None:
    """These datasets of one file. Even strictly, GDAL reads zeros past the end of ENVI and classic NetCDF."""
    first = datasets[0]
    file = file_of(first)
    if first.driver not in ("ENVI", "netCDF") or not file.is_file():
        return
    with file.open("rb") as stream:
        magic = stream.read(3)
    is_plain = magic == b"CDF" if first.driver == "netCDF" else not magic.startswith(b"\x1f\x8b")
    expected = sum(
        one.height * one.width * np.dtype(dtype).itemsize for one in datasets for dtype in one.dtypes
    )
    if is_plain and file.stat().st_size < expected:
        raise InputError(
            f"{file} is cut short: it has {file.stat().st_size:,} bytes, and its values need {expected:,}. Copy or "
            "download it again."
        )


def _sources_in(container: Any, path: str) -> list[str]:
    # GDAL's own spelling has the quotes that a path with a drive letter needs; rasterio's list drops them.
    listing = container.tags(ns="SUBDATASETS")
    count = sum(key.endswith("_NAME") for key in listing)
    sources = [listing[f"SUBDATASET_{number}_NAME"] for number in range(1, count + 1)]
    if container.driver == "netCDF":
        sources = _maps_among(sources)
    if not sources:
        raise InputError(
            f"{path} holds no raster on a regular grid. Resample it to one (Raster > Projections > Warp in QGIS)."
        )
    return sources


def _maps_among(sources: list[str]) -> list[str]:
    with ExitStack() as stack:
        datasets = [stack.enter_context(_open(source)) for source in sources]
        if datasets:
            _refuse_cut_short(datasets)
        return [source for source, dataset in zip(sources, datasets) if netcdf.is_map(dataset)]


def _allow_many_files() -> None:
    if sys.platform == "win32":
        return
    import resource

    allowed, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = OPEN_FILES if most == resource.RLIM_INFINITY else min(OPEN_FILES, most)
    if 0 <= allowed < wanted:
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, most))
