"""Image files as one stack of bands on one grid."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import date
from functools import cached_property

import numpy as np
from rasterio.windows import Window

from ..bands import abridged, all_days, fill_gaps, is_time_stack, variables
from ..errors import InputError
from ..notes import note
from ..progress import Progress
from .bandnames.files import name_bands
from .bandnames.names import date_order, number_repeats, without_dates
from .rasters.opening import grow_cache, variables_in
from .rasters.raster import Raster
from .stack.extent import stack_grid
from .stack.missing import Missing
from .stack.mosaic import Mosaic
from .stack.order import ReadingOrder
from .stack.sources import find_tiles

MOST_BANDS = 5000
MOST_BANDS_OF_A_TABLE = 100_000
WINDOW_VALUES = 2**23


class Imagery:
    """The files' bands, with tiles mosaicked, on the grid of the finest file.

    A map needs every variable, so the grid is the area that they share. `for_table` takes each band by itself:
    the grid covers them all, and a lone date is kept.
    """

    def __init__(self, paths: Sequence[str], dates: str | None = None, for_table: bool = False) -> None:
        self.name = paths[0] if len(paths) == 1 else f"{paths[0]} and {len(paths) - 1} more"
        rasters = [raster for path in paths for raster in _open(path, for_table)]
        most = MOST_BANDS_OF_A_TABLE if for_table else MOST_BANDS
        _refuse_too_many(max(len(raster.indexes) for raster in rasters), most)
        self._tiles_of = find_tiles(rasters, name_bands(rasters, dates), keep_dates=for_table)
        _refuse_too_many(len(self._tiles_of), most)
        bands = [tiles[0].band for tiles in self._tiles_of]
        self.bands = number_repeats(bands) if for_table or is_time_stack(bands) else without_dates(bands)
        self.grid = stack_grid(self.bands, self._tiles_of, whole=for_table)
        self._mosaic = Mosaic(self._tiles_of, self.grid)

    @property
    def window_size(self) -> int:
        """A side at which a window's values take at most 32 MB, for up to 2,048 bands."""
        return int(np.clip(2 ** np.floor(np.log2(WINDOW_VALUES / len(self.bands)) / 2), 64, 512))

    def windows(self) -> list[Window]:
        """All of the grid, in the order that is quickest to read."""
        return self._order.arrange(self.grid.windows(self.window_size))

    @property
    def _order(self) -> ReadingOrder:
        return ReadingOrder.plan(self._tiles_of, self.grid, window_size=self.window_size)

    @cached_property
    def _missing(self) -> Missing:
        first_tiles = [tiles[0] for tiles in self._tiles_of]
        return Missing.find(self.bands, first_tiles, self._mosaic.sample())

    def file_of(self, band: int) -> str:
        return self._tiles_of[band][0].raster.path

    def tagged_alpha(self) -> np.ndarray:
        """Which bands are data although their files call them transparency."""
        return np.array([tiles[0].index == tiles[0].raster.tagged_alpha for tiles in self._tiles_of])

    def check(self, progress: Progress) -> None:
        """Before a pass over the imagery: say how the files are read, and refuse one that has no value at all."""
        self.describe(progress)
        grow_cache(self._order.cache_bytes)
        self.refuse_empty([*self.grid.scattered_windows(size=64, count=1), *self.windows()], where="")

    def describe(self, progress: Progress) -> None:
        names = list(dict.fromkeys(band.name for band in self.bands))
        days = [date.fromordinal(day) for day in all_days(self.bands)]
        when = f" on {len(days)} date(s) from {days[0]} to {days[-1]}" if days else ""
        tile_count = max(len(tiles) for tiles in self._tiles_of)
        mosaic = f", mosaicked from {tile_count} tiles" if tile_count > 1 else ""
        progress.say(
            f"Imagery: {abridged(names)}{when}; {self.grid.width:,} x {self.grid.height:,} pixels{mosaic}."
        )
        for message in self._missing.notes:
            progress.say(message)

    def refuse_empty(self, windows: Sequence[Window], where: str = " near the labels") -> None:
        """Name the file of a variable that has no value in any of the windows."""
        unseen = [rows for rows, _ in variables(self.bands).values()]
        for window in windows:
            has_value = ~np.isnan(self.read_observed(window)).all(axis=(1, 2))
            unseen = [rows for rows in unseen if not has_value[rows].any()]
            if not unseen:
                return
        if windows:
            first = int(unseen[0][0])
            raise InputError(
                f"{self.file_of(first)} has no valid pixel{where} in its band {self.bands[first].name}: all are "
                "nodata or masked. Check its nodata value, export it again, or leave it out."
            )

    def keep(self, wanted: np.ndarray) -> None:
        """Read only the wanted bands from now on, so that the others' gaps hide no pixel."""
        self._take(np.flatnonzero(wanted).tolist())

    def sort_by_date(self) -> None:
        """For training, so that the order in which a time stack's files are given changes no result."""
        if is_time_stack(self.bands):
            self._take(date_order(self.bands))

    def tiles(self) -> dict[str, Window]:
        """Each tile's place on the grid, by the name of one of its files. Empty if nothing is mosaicked."""
        most = max(self._tiles_of, key=len)
        footprints = {tile.raster.path: tile.raster.footprint(self.grid) for tile in most if len(most) > 1}
        return {path: footprint for path, footprint in footprints.items() if footprint}

    def _take(self, rows: list[int]) -> None:
        self.bands = [self.bands[row] for row in rows]
        self._tiles_of = [self._tiles_of[row] for row in rows]
        self._mosaic = Mosaic(self._tiles_of, self.grid)
        vars(self).pop("_missing", None)

    def read(self, window: Window, halo: int = 0) -> tuple[np.ndarray, np.ndarray]:
        """The window with a margin, and which of its pixels are valid; the others are 0.

        A pixel is valid if each variable has a value on some date. Its missing dates are filled in.
        """
        padded = Window(
            window.col_off - halo, window.row_off - halo, window.width + 2 * halo, window.height + 2 * halo
        )
        values = self.read_observed(padded)
        fill_gaps(values.reshape(len(values), -1), self.bands)
        # Once gaps are filled, a variable is missing on all of its dates or on none.
        invalid = np.zeros(values.shape[1:], bool)
        for row in {band.key: row for row, band in enumerate(self.bands)}.values():
            invalid |= np.isnan(values[row])
        if invalid.any():
            np.copyto(values, 0, where=invalid)
        return values, ~invalid

    def read_observed(self, window: Window, rows: np.ndarray | None = None) -> np.ndarray:
        """Bands by rows by columns, with NaN wherever a value is missing. `rows` picks whole dates' bands."""
        rows = np.arange(len(self.bands)) if rows is None else rows
        return self._mosaic.read(window, rows, self._missing)


def _open(path: str, for_table: bool) -> list[Raster]:
    """A raster for each variable. A table has no place for a NetCDF file's constants, such as its land mask."""
    rasters = [Raster(source) for source in variables_in(path)]
    if not for_table or len(rasters) == 1:
        return rasters
    constant = [raster for raster in rasters if raster.labels()[0].day is None]
    if len(constant) == len(rasters):
        return rasters
    for raster in constant:
        note(f"The variable {raster.labels()[0].text} has no time axis, and is left out.")
    return [raster for raster in rasters if raster not in constant]


def _refuse_too_many(count: int, most: int) -> None:
    if count > most:
        raise InputError(f"The imagery has {count:,} bands, and the limit is {most:,}. Use fewer dates.")
