"""Which rasters cover the same ground, and which are tiles beside each other."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from rasterio.windows import Window

from ...space.grid import PixelGrid
from ...space.placement import Placement


def group_by_place(
    grids: Sequence[PixelGrid], share: float = 0.5, of: Callable[[int, int], int] = max
) -> list[list[int]]:
    """The grids' indices by place. Two are one place if they overlap by this share `of` their two areas."""
    extents = {grid: Placement(grid, grids[0]).extent() for grid in set(grids)}
    places: list[list[int]] = []
    for index, grid in enumerate(grids):
        extent = extents[grid]
        for place in places:
            first = extents[grids[place[0]]]
            if shared_pixels(extent, first) >= share * of(_pixels(extent), _pixels(first)):
                place.append(index)
                break
        else:
            places.append([index])
    return places


def shared_pixels(one: Window, other: Window) -> int:
    height = min(one.row_off + one.height, other.row_off + other.height) - max(one.row_off, other.row_off)
    width = min(one.col_off + one.width, other.col_off + other.width) - max(one.col_off, other.col_off)
    return int(max(height, 0) * max(width, 0))


def _pixels(window: Window) -> int:
    return int(window.height * window.width)
