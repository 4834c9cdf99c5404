"""Tells a band that is transparency from one that is only tagged so."""

from __future__ import annotations

from typing import Any

import numpy as np
from rasterio.enums import ColorInterp

from ...space.grid import PixelGrid

OPAQUE = (1, 100, 255, 32767, 65535)
# Resampling leaves a fringe of partly transparent pixels.
OPAQUE_SHARE = 0.7
ENOUGH_PIXELS = 10_000


def find_alpha(dataset: Any, grid: PixelGrid) -> int | None:
    """The index of the band that hides pixels, if there is one.

    GDAL tags the fourth of four byte bands as alpha by default, though it is usually near infrared.
    """
    last = dataset.count
    is_named = (dataset.descriptions[-1] or "").lower() == "alpha"
    if last == 1 or not (is_named or dataset.colorinterp[-1] == ColorInterp.alpha):
        return None
    shown = np.empty(0)
    for window in grid.scattered_windows(size=128, count=64):
        values = dataset.read(last, window=window)
        shown = np.append(shown, values[values > 0])
        if len(shown) > ENOUGH_PIXELS:
            break
    if not len(shown):
        return last
    opaque = shown.max()
    is_alpha = opaque in OPAQUE and np.mean(shown == opaque) >= OPAQUE_SHARE
    return last if is_alpha else None
