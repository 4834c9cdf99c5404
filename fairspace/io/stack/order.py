"""An order of windows in which GDAL decodes each block of the files about once."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from rasterio.windows import Window

from ...space.grid import PixelGrid
from .sources import Tiles

MOST_CACHE_BYTES = 384 * 2**20
# A file in strips cannot be read in stripes, so a whole row of windows must fit.
MOST_CACHE_BYTES_FOR_STRIPS = 768 * 2**20
SPARE = 1.15  # For the outputs' blocks, and for threads that run ahead.
STRIPE_STEP = 512  # A multiple of every window's side and of the outputs' tiles.
MARGINS = 32


@dataclass(frozen=True)
class ReadingOrder:
    """Windows go row by row within stripes, each so narrow that its blocks stay in the cache until the next row."""

    stripe_width: int
    cache_bytes: int

    @classmethod
    def plan(cls, tiles_of: Sequence[Tiles], grid: PixelGrid, window_size: int) -> ReadingOrder:
        sources = [tiles[0] for tiles in tiles_of]
        pixel_bytes = sum(np.dtype(source.raster.dtypes[source.index - 1]).itemsize for source in sources)
        raster = sources[0].raster
        block_height, block_width = raster.block_shape
        # A window with its margins reaches into the blocks above and below.
        rows = block_height * (-(-(window_size + MARGINS) // block_height) + 1)
        column_bytes = SPARE * pixel_bytes * min(rows, grid.height)
        is_in_strips = block_width >= raster.own_grid.width
        most = MOST_CACHE_BYTES_FOR_STRIPS if is_in_strips else MOST_CACHE_BYTES
        if is_in_strips or column_bytes * grid.width <= most:
            width = grid.width
        else:
            affordable = int(most / column_bytes) - 2 * block_width
            width = max(affordable // STRIPE_STEP, 1) * STRIPE_STEP
        held = min(width + 2 * block_width, grid.width)
        return cls(stripe_width=width, cache_bytes=min(int(column_bytes * held), most))

    def arrange(self, windows: Sequence[Window]) -> list[Window]:
        return sorted(windows, key=lambda window: (window.col_off // self.stripe_width, window.row_off))
