"""The stack that an import writes, as pieces that can be made on any core."""

from __future__ import annotations

import threading
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
from rasterio.windows import Window

from ...bands import Band
from ...errors import InputError
from ..geotiff import create
from ..imagery import MOST_BANDS
from ..rasters.tiles import shared_pixels
from .coverage import Coverage
from .granule import Granule, Products
from .reflectance import read_reflectance

# At 20 m Sentinel-2's JPEG 2000 tiles are 640 pixels, those of its 10 m bands 512, and the output's 128. This side
# is a multiple of each, so nothing is decoded twice. A median holds every date at once, and takes a smaller one.
SIDES = (2560, 1280, 512, 256)
MOST_VALUES_OF_A_PIECE = 2**25
# Reading a field decodes a tile of every band, so the tiles are small.
TILE = 128


@dataclass(frozen=True)
class Piece:
    """One window of one band of the output: of one date, or the median of several."""

    index: int
    band_name: str
    dates: list[list[Granule]]  # Each date's tiles.
    window: Window


class Stack:
    """Each date's tiles are mosaicked, the first clear value winning."""

    def __init__(self, products: Products, coverage: Coverage, as_median: bool) -> None:
        self._products = products
        self._coverage = coverage
        days = products.days
        by_day = [[granule for granule in products.granules if granule.day == day] for day in days]
        is_series = len(days) > 1 and not as_median
        self._composites = [[tiles] for tiles in by_day] if is_series else [by_day]
        self.bands = [
            Band(name, day) for day in (days if is_series else [None]) for name in products.band_names
        ]
        if len(self.bands) > MOST_BANDS:
            raise InputError(
                f"These products make {len(self.bands):,} bands, and the limit is {MOST_BANDS:,}. Use fewer "
                "dates, or a median."
            )
        # The bands of a window are made one after another, and share its cloud masks.
        granules_at_once = max(sum(map(len, dates)) for dates in self._composites)
        self._cached_clear = lru_cache(maxsize=granules_at_once + 16)(self._find_clear)
        self._locks = {granule: threading.Lock() for granule in products.granules}

    def pieces(self) -> list[Piece]:
        names = self._products.band_names
        date_count = len(self._composites[0])
        side = next((side for side in SIDES if date_count * side**2 <= MOST_VALUES_OF_A_PIECE), SIDES[-1])
        return [
            Piece(index=number * len(names) + place, band_name=name, dates=dates, window=window)
            for number, dates in enumerate(self._composites)
            for window in self._coverage.grid.windows(side)
            for place, name in enumerate(names, 1)
        ]

    def make(self, piece: Piece) -> np.ndarray:
        window = piece.window
        grid = self._coverage.grid.crop(window)
        dates = np.full((len(piece.dates), *grid.shape), np.nan, np.float32)
        for mosaic, tiles in zip(dates, piece.dates):
            for number, granule in enumerate(self._reaching(tiles, window)):
                wanted = self._clear(granule, window)
                if number:
                    wanted &= np.isnan(mosaic)
                if wanted.any():
                    read_reflectance(granule.bands[piece.band_name], grid, wanted=wanted, out=mosaic)
        return dates[0] if len(dates) == 1 else _median(dates)

    def write(self, path: Path, made: Iterable[tuple[Piece, np.ndarray]]) -> float:
        """Write the pieces as a GeoTIFF. Returns the share of its values that are clear."""
        products = self._products
        grid = self._coverage.grid
        clear = 0
        with create(path, grid, np.float32, nodata=np.nan, count=len(self.bands), tile=TILE) as output:
            output.descriptions = [str(band) for band in self.bands]
            output.update_tags(FAIRSPACE_SENSOR=products.sensor)
            if len(products.days) == 1:
                output.update_tags(FAIRSPACE_DATE=str(products.days[0]))
            for piece, values in made:
                output.write(values[None], [piece.index], window=piece.window)
                clear += values.size - int(np.count_nonzero(np.isnan(values)))
        if not clear:
            raise InputError(
                f"Every pixel of {products.granules[0].name} here is cloud or fill. Choose other dates, or "
                "--keep-clouds."
            )
        return clear / (len(self.bands) * grid.height * grid.width)

    def _reaching(self, tiles: list[Granule], window: Window) -> list[Granule]:
        footprints = self._coverage.footprints
        return [tile for tile in tiles if footprints[tile] and shared_pixels(footprints[tile], window)]

    def _clear(self, granule: Granule, window: Window) -> np.ndarray:
        with self._locks[granule]:
            bits = self._cached_clear(granule, window)
        return np.unpackbits(bits, axis=1, count=window.width).view(bool)

    def _find_clear(self, granule: Granule, window: Window) -> np.ndarray:
        """The pixels that are in the area and not cloudy, as bits."""
        clear = self._coverage.inside(window)
        if granule.clouds and clear.any():
            clear &= ~granule.clouds.hidden(self._coverage.grid.crop(window))
        return np.packbits(clear, axis=1)


def _median(dates: np.ndarray) -> np.ndarray:
    """Sorting puts NaN last, and is many times faster than numpy's nanmedian."""
    dates.sort(axis=0)
    clear = np.count_nonzero(~np.isnan(dates), axis=0, keepdims=True)
    lower = np.take_along_axis(dates, (clear - 1).clip(0) // 2, axis=0)
    upper = np.take_along_axis(dates, clear // 2, axis=0)
    median: np.ndarray = (lower[0] + upper[0]) / 2
    return median
