"""Cleans a finished map: a minimum mapping unit, and one class for each parcel."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import geopandas as gpd
import numpy as np
from rasterio import features
from rasterio.windows import Window

from ...errors import InputError
from ...parallel.windows import map_windows
from ...progress import Progress
from ...space.grid import PixelGrid
from .parcels import Parcels
from .predictor import CLASSES, CONFIDENCE, MappedWindow
from .rasters import MapFormat, read_written

WINDOW = 1024
# A patch that is longer than this, and still too small, may be judged by a part of itself.
WIDEST_MARGIN = 512
MOST_PIXELS = 1_000_000
MapPaths = Mapping[str, Path]


@dataclass(frozen=True)
class Cleanup:
    """Small patches go first, so that a parcel's one class has the last word."""

    fewest_pixels: int
    parcels: Parcels | None

    @classmethod
    def plan(cls, grid: PixelGrid, *, min_area: float | None, parcels: str | None) -> Cleanup | None:
        """`min_area` is in hectares. None if there is nothing to do."""
        if not (min_area or parcels):
            return None
        return cls(
            fewest_pixels=_pixels_in(min_area, grid) if min_area else 0,
            parcels=Parcels.read(parcels, grid) if parcels else None,
        )

    def apply(
        self, raw: MapPaths, clean: MapPaths, form: MapFormat, progress: Progress
    ) -> gpd.GeoDataFrame | None:
        """Write the `clean` rasters from the `raw` classes and confidence. Returns the parcels with their classes."""
        windows = form.grid.windows(WINDOW)
        read: Callable[[Window], MappedWindow] = partial(
            _without_small_patches, raw, form.grid, self.fewest_pixels
        )
        layer = None
        if self.parcels is not None:
            verdicts = self.parcels.decide(read, windows, progress.part(0, 0.5))
            layer = self.parcels.layer(verdicts, form.legend)
            read = partial(self.parcels.paint, read, verdicts)
            progress = progress.part(0.5, 1)
        with form.writers(clean) as writers:
            for window, mapped in map_windows(read, windows, progress):
                for product, write in writers.items():
                    write(window, mapped.valid, mapped.products[product])
        return layer


def _pixels_in(hectares: float, grid: PixelGrid) -> int:
    if grid.crs is None:
        raise InputError(
            "--min-area is in hectares, but the imagery has no CRS. Assign one, or leave the option out."
        )
    (pixel,) = grid.hectares(np.array([grid.height // 2]), np.array([grid.width // 2]))
    # A projection stretches areas slightly, which must not turn 9 pixels into 10.
    pixels = int(np.ceil(hectares / pixel * 0.995))
    if pixels > MOST_PIXELS:
        raise InputError(
            f"--min-area is {hectares:g} hectares, or {pixels:,} pixels. The limit is {MOST_PIXELS:,}."
        )
    return pixels


def _without_small_patches(
    raw: MapPaths, grid: PixelGrid, fewest_pixels: int, window: Window
) -> MappedWindow:
    """Each patch of too few pixels takes the class of the largest patch that it touches."""
    margin = min(2 * fewest_pixels, WIDEST_MARGIN)
    padded = Window(
        window.col_off - margin,
        window.row_off - margin,
        window.width + 2 * margin,
        window.height + 2 * margin,
    )
    padded = padded.intersection(Window(0, 0, grid.width, grid.height))
    codes, has_class = read_written(raw[CLASSES], padded)
    sieved = codes
    if 1 < fewest_pixels < codes.size:
        sieved = features.sieve(codes, fewest_pixels, mask=has_class)
    inner = Window(
        window.col_off - padded.col_off, window.row_off - padded.row_off, window.width, window.height
    ).toslices()
    valid = np.flatnonzero(has_class[inner])
    classes = sieved[inner].ravel()[valid]
    confidence, _ = read_written(raw[CONFIDENCE], window)
    own = confidence.ravel()[valid]
    # The new class cannot have been likelier than the old, nor than all the others together.
    changed = classes != codes[inner].ravel()[valid]
    return MappedWindow(
        valid, {CLASSES: classes, CONFIDENCE: np.where(changed, np.minimum(own, 100 - own), own)}
    )
