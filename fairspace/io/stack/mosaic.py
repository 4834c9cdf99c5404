"""Reads a stack's bands from their tiles."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import count

import numpy as np
from rasterio.windows import Window

from ...space.grid import PixelGrid
from ..rasters.raster import Raster
from ..rasters.tiles import shared_pixels
from .missing import Missing
from .sources import Source, Tiles

SAMPLE_SIDE = 64
# Each window of the sample decodes a block of every band, so a stack of many bands gets fewer.
SAMPLED_BLOCKS = 400
MOST_SAMPLED_VALUES = 2**20
# GDAL's cache keeps a stack of this many values, so reading all of it first costs next to nothing.
SMALL_STACK = 2**23
ENOUGH_VALUES = 1000


class Mosaic:
    """Where tiles overlap, the first value that is not missing wins, from the top left."""

    def __init__(self, tiles_of: Sequence[Tiles], grid: PixelGrid) -> None:
        self.grid = grid
        rasters = dict.fromkeys(tile.raster for tiles in tiles_of for tile in tiles)
        self._footprints = {raster: raster.align(grid).footprint(grid) for raster in rasters}
        self._tiles_of = [sorted(tiles, key=self._corner) for tiles in tiles_of]

    def read(self, window: Window, rows: np.ndarray, missing: Missing | None) -> np.ndarray:
        """These bands of the stack, scaled. With no rule for what is `missing`, as they are stored."""
        shape = (len(rows), window.height, window.width)
        values = None
        for sources in self._layers(window, rows):
            layer = np.empty(shape, np.float32)
            _read_sources(sources, window, out=layer)
            if missing:
                missing.hide(layer, rows)
                for band, source in zip(layer, sources):
                    if source:
                        source.raster.scale(band, source.index)
            if values is None:
                values = layer
            else:
                np.copyto(values, layer, where=np.isnan(values))
        return np.full(shape, np.nan, np.float32) if values is None else values

    def sample(self) -> np.ndarray:
        """Bands by pixels, as stored: from all over a small stack, or from a few windows of a large one."""
        rows = np.arange(len(self._tiles_of))
        value_count = len(rows) * self.grid.height * self.grid.width
        if value_count > SMALL_STACK:
            return self._sample_windows(rows)
        whole = self.read(Window(0, 0, self.grid.width, self.grid.height), rows, missing=None)
        step = int(np.sqrt(value_count / MOST_SAMPLED_VALUES)) + 1
        return whole[:, ::step, ::step].reshape(len(rows), -1)

    def _sample_windows(self, rows: np.ndarray) -> np.ndarray:
        wanted = int(np.clip(SAMPLED_BLOCKS // len(rows), 2, 9))
        side = int(np.clip(np.sqrt(MOST_SAMPLED_VALUES / wanted / len(rows)), 4, SAMPLE_SIDE))
        parts = []
        ordinary = 0
        for window in self.grid.scattered_windows(size=side, count=4 * wanted):
            parts.append(self.read(window, rows, missing=None).reshape(len(rows), -1))
            # A margin is one value throughout.
            ordinary += int(np.count_nonzero(np.abs(np.diff(parts[-1])) > 0))
            if len(parts) >= wanted and ordinary >= ENOUGH_VALUES:
                break
        return np.hstack(parts)

    def _layers(self, window: Window, rows: np.ndarray) -> Iterator[list[Source | None]]:
        """Each band's first tile in the window, then each one's second, and so on."""
        near = [self._near(self._tiles_of[row], window) for row in rows]
        for depth in count():
            sources = [tiles[depth] if depth < len(tiles) else None for tiles in near]
            if not any(sources):
                return
            yield sources

    def _near(self, tiles: Tiles, window: Window) -> Tiles:
        if len(tiles) == 1:
            return tiles
        # A footprint is rounded to whole pixels.
        grown = Window(window.col_off - 1, window.row_off - 1, window.width + 2, window.height + 2)
        footprints = [self._footprints[tile.raster] for tile in tiles]
        return [tile for tile, area in zip(tiles, footprints) if area and shared_pixels(area, grown)]

    def _corner(self, tile: Source) -> tuple[int, int]:
        footprint = self._footprints[tile.raster]
        return (footprint.row_off, footprint.col_off) if footprint else (0, 0)


def _read_sources(sources: Sequence[Source | None], window: Window, out: np.ndarray) -> None:
    """One read per file."""
    wanted: dict[Raster, dict[int, int]] = defaultdict(dict)
    for position, source in enumerate(sources):
        if source:
            wanted[source.raster][position] = source.index
        else:
            out[position] = np.nan
    for raster, index_at in wanted.items():
        positions = list(index_at)
        indexes = list(index_at.values())
        if positions[-1] - positions[0] + 1 == len(positions):
            raster.read_stored(window, indexes, out=out[positions[0] : positions[-1] + 1])
        else:
            scattered = np.empty((len(positions), *out.shape[1:]), out.dtype)
            raster.read_stored(window, indexes, out=scattered)
            out[positions] = scattered
