"""A sample of the imagery to map."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import compress

import numpy as np
from rasterio.windows import Window

from ...bands import all_days, fill_gaps
from ...io.imagery import Imagery

SIDE = 64
TRIES_PER_WINDOW = 30
MOST_SAMPLED_VALUES = 2**21
CLEAR_SHARE = 0.05  # A date with less of its pixels clear than this is all cloud.


@dataclass(frozen=True)
class Sample:
    """From scattered windows that hold valid pixels."""

    pixels: np.ndarray  # The valid ones by bands, with their gaps filled.
    clear_days: np.ndarray

    @classmethod
    def of(cls, imagery: Imagery, area: Window, count: int) -> Sample:
        """From so many windows of the area."""
        band_count = len(imagery.bands)
        most_pixels = MOST_SAMPLED_VALUES // count // band_count
        parts = [np.empty((0, band_count), np.float32)]
        clear_counts = np.zeros(band_count)
        for part in imagery.grid.crop(area).scattered_windows(size=SIDE, count=TRIES_PER_WINDOW * count):
            window = Window(area.col_off + part.col_off, area.row_off + part.row_off, part.width, part.height)
            values = imagery.read_observed(window).reshape(band_count, -1)
            is_clear = ~np.isnan(values)
            fill_gaps(values, imagery.bands)
            valid = np.flatnonzero(~np.isnan(values).any(axis=0))
            if len(valid):
                kept = valid[:: len(valid) // most_pixels + 1]
                parts.append(values[:, kept].T)
                clear_counts += is_clear[:, kept].sum(axis=1)
            if len(parts) > count:
                break
        pixels = np.vstack(parts)
        clear_bands = list(compress(imagery.bands, clear_counts > CLEAR_SHARE * len(pixels)))
        return cls(pixels=pixels, clear_days=all_days(clear_bands))
