"""Image files stacked as bands on one grid."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from rasterio.windows import Window, intersect, intersection

from ..bands import fill_gaps
from ..errors import InputError
from ..progress import Progress
from .bandnames import name_bands
from .rasters import Raster

MOST_BANDS = 5000
WINDOW_VALUES = 2**22


class Imagery:
    """The files' common area, on the grid of the finest of them."""

    def __init__(
        self, paths: Sequence[str], dates: str | None = None, keep_single_date: bool = False
    ) -> None:
        self.rasters = [Raster(path) for path in paths]
        self.name = paths[0] if len(paths) == 1 else f"{paths[0]} and {len(paths) - 1} more"
        count = sum(len(raster.indexes) for raster in self.rasters)
        if count > MOST_BANDS:
            raise InputError(
                f"The imagery has {count:,} bands, and the limit is {MOST_BANDS:,}. Use fewer dates."
            )
        self.bands = name_bands(self.rasters, dates, keep_single_date)
        sizes = [raster.grid.pixel_metres for raster in self.rasters]
        finest = next(raster.grid for raster, size in zip(self.rasters, sizes) if size <= 1.05 * min(sizes))
        common = Window(0, 0, finest.width, finest.height)
        for raster in self.rasters:
            part = raster.align(finest).footprint(finest)
            if part is None or not intersect(common, part):
                raise InputError(
                    f"{raster.path} has no area in common with the other image files. Files are stacked as bands: "
                    "mosaic tiles first, with importproduct or a VRT."
                )
            common = intersection(common, part)
        self.grid = finest.crop(common)
        for raster in self.rasters:
            raster.align(self.grid)

    @property
    def window_size(self) -> int:
        """A side at which a window's values take about 16 MB."""
        return int(np.clip(2 ** np.floor(np.log2(WINDOW_VALUES / len(self.bands)) / 2), 64, 512))

    def check(self, progress: Progress) -> None:
        """Say how the files were read."""
        progress.say(f"Imagery: {len(self.bands)} band(s) of {self.grid.width} x {self.grid.height} pixels.")

    def keep(self, wanted: np.ndarray) -> None:
        """Read only the wanted bands from now on, so that the others' gaps hide no pixel."""
        flags = iter(wanted)
        for raster in self.rasters:
            raster.indexes = [index for index in raster.indexes if next(flags)]
        self.rasters = [raster for raster in self.rasters if raster.indexes]
        self.bands = [band for band, kept in zip(self.bands, wanted) if kept]

    def read(self, window: Window, halo: int = 0) -> tuple[np.ndarray, np.ndarray]:
        """The window with a margin, and which of its pixels are valid; the others are 0.

        A pixel is valid if each variable has a value on some date. Its missing dates are filled in.
        """
        padded = Window(
            window.col_off - halo, window.row_off - halo, window.width + 2 * halo, window.height + 2 * halo
        )
        values = self.read_observed(padded)
        fill_gaps(values.reshape(len(values), -1), self.bands)
        valid = ~np.isnan(values).any(0)
        np.copyto(values, 0, where=~valid)
        return values, valid

    def read_observed(self, window: Window) -> np.ndarray:
        """Bands by rows by columns, with NaN wherever a value is missing."""
        parts = [raster.read(window) for raster in self.rasters]
        for part in parts:
            if len(part) >= 3:
                # Products mark their empty margin with 0 in every band, often with no nodata tag.
                np.copyto(part, np.nan, where=~part.any(0))
        return np.concatenate(parts) if len(parts) > 1 else parts[0]
