"""Where to read for a sample of a scene's pixels, so that the time does not grow with the scene."""

from __future__ import annotations

import numpy as np
from rasterio.windows import Window

from .imagery import Imagery

LARGEST_READ_WHOLE = 8_000_000
MOST_VALUES_READ = 2**28
FEWEST_WINDOWS = 100
MOST_WINDOWS = 400
TILE = 128
# A window leaves this much of its tile on every side, so that reading it with a margin decodes no other tile.
MARGIN = 16


def sample_windows(imagery: Imagery, fewest: int = 0) -> list[Window]:
    """All of a small scene, or small windows from all over a large one."""
    grid = imagery.grid
    bands = len(imagery.bands)
    pixels = grid.width * grid.height
    side = min(TILE, imagery.window_size)
    affordable = int(np.clip(MOST_VALUES_READ // (bands * side**2), FEWEST_WINDOWS, MOST_WINDOWS))
    count = max(affordable, fewest)
    if pixels <= min(LARGEST_READ_WHOLE, MOST_VALUES_READ // bands) or pixels <= 2 * count * side**2:
        return imagery.windows()
    return [_inner(window) for window in grid.scattered_windows(size=side, count=count)]


def _inner(window: Window) -> Window:
    if min(window.width, window.height) <= 2 * MARGIN:
        return window
    return Window(
        col_off=window.col_off + MARGIN,
        row_off=window.row_off + MARGIN,
        width=window.width - 2 * MARGIN,
        height=window.height - 2 * MARGIN,
    )
