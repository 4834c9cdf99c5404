"""Writes GeoTIFFs window by window."""

from __future__ import annotations

import errno
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import rasterio
from rasterio.windows import Window

from ..legend import Legend
from ..space.grid import PixelGrid
from .legends import name_tags, write_attribute_table

Writer = Callable[[Window, np.ndarray, np.ndarray], None]
OPAQUE = 255


@contextmanager
def create(
    path: Path, grid: PixelGrid, dtype: Any, nodata: float, count: int = 1, tile: int = 256
) -> Iterator[Any]:
    """A tiled, compressed GeoTIFF, checked for being whole once it is closed."""
    with rasterio.open(
        path,
        "w",
        driver="GTiff",
        height=grid.height,
        width=grid.width,
        count=count,
        dtype=dtype,
        crs=grid.crs,
        transform=grid.transform,
        nodata=nodata,
        tiled=True,
        blockxsize=tile,
        blockysize=tile,
        compress="deflate",
        zlevel=1,
        # Compressing a stack takes a sixth as long as decoding its products, which many cores share.
        num_threads="all_cpus" if count > 1 else 1,
        interleave="band",
        bigtiff="if_safer",
    ) as dataset:
        yield dataset
    _check_whole(path)


@contextmanager
def value_raster(
    path: Path, grid: PixelGrid, dtype: Any, nodata: float, description: str
) -> Iterator[Writer]:
    """Yields `write(window, pixels, values)`, which fills the rest of the window with nodata."""
    with create(path, grid, dtype=dtype, nodata=nodata) as dataset:
        dataset.set_band_description(1, description)
        yield _writer(dataset)


@contextmanager
def class_raster(
    path: Path, grid: PixelGrid, legend: Legend, tags: dict[str, str] | None = None
) -> Iterator[Writer]:
    """The same for class codes, with their names and colours."""
    dtype, nodata = _storage(legend.codes)
    with create(path, grid, dtype=dtype, nodata=nodata) as dataset:
        dataset.update_tags(**(tags or {}))
        dataset.update_tags(1, **name_tags(legend))
        # A GeoTIFF of 32 bits can have no colour table.
        if dtype is not np.int32:
            palette = {code: (*bytes.fromhex(colour[1:]), OPAQUE) for code, colour in legend.colours.items()}
            dataset.write_colormap(1, palette)
        yield _writer(dataset)
    write_attribute_table(path, legend)


def _check_whole(path: Path) -> None:
    """GDAL reports no error when the disk fills while it flushes on closing. The last band is flushed last."""
    size = path.stat().st_size
    with rasterio.open(path) as written:
        last = written.count
        for (row, column), _ in written.block_windows(last):
            start = int(written.get_tag_item(f"BLOCK_OFFSET_{column}_{row}", "TIFF", last) or 0)
            length = int(written.get_tag_item(f"BLOCK_SIZE_{column}_{row}", "TIFF", last) or 0)
            if not length or start + length > size:
                raise OSError(errno.ENOSPC, f"{path.name} was cut short")


def _writer(dataset: Any) -> Writer:
    def write(window: Window, pixels: np.ndarray, values: np.ndarray) -> None:
        band = np.full(window.height * window.width, dataset.nodata, dataset.dtypes[0])
        band[pixels] = values
        dataset.write(band.reshape(window.height, window.width), 1, window=window)

    return write


def _storage(codes: tuple[int, ...]) -> tuple[type, int]:
    """The smallest type that holds the codes, and a nodata value that is none of them."""
    for dtype, top in ((np.uint8, 255), (np.uint16, 65535)):
        free = [value for value in (0, top) if value not in codes]
        if free and min(codes) >= 0 and max(codes) <= top:
            return dtype, free[0]
    return np.int32, -(2**31)
