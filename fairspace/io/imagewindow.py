"""A piece of some imagery, held in memory."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from rasterio.windows import Window

from ..space.grid import PixelGrid
from .imagery import Imagery


@dataclass(frozen=True)
class ImageWindow:
    """The band values of a window, or of the part of it that matters, with a margin."""

    grid: PixelGrid  # Of the part alone.
    values: np.ndarray
    valid: np.ndarray
    halo: int
    part: Window  # Within the window.
    window_width: int

    @classmethod
    def read(
        cls, imagery: Imagery, window: Window, halo: int, around: np.ndarray | None = None
    ) -> ImageWindow:
        """All of the window or, given some of its pixels, no more than holds them."""
        part = Window(0, 0, window.width, window.height) if around is None else _bounds(around, window.width)
        placed = Window(window.col_off + part.col_off, window.row_off + part.row_off, part.width, part.height)
        values, valid = imagery.read(placed, halo)
        return cls(imagery.grid.crop(placed), values, valid, halo=halo, part=part, window_width=window.width)

    def around(self, pixels: np.ndarray) -> ImageWindow:
        """No more than holds these pixels of the window."""
        part = _bounds(pixels, self.window_width)
        top = part.row_off - self.part.row_off
        left = part.col_off - self.part.col_off
        rows = slice(top, top + part.height + 2 * self.halo)
        columns = slice(left, left + part.width + 2 * self.halo)
        return replace(
            self,
            grid=self.grid.crop(Window(left, top, part.width, part.height)),
            values=np.ascontiguousarray(self.values[:, rows, columns]),
            valid=np.ascontiguousarray(self.valid[rows, columns]),
            part=part,
        )

    def own(self, pixels: np.ndarray) -> np.ndarray:
        """From flat indices into the window, to those into the part."""
        if self.part.width == self.window_width:
            return pixels - self.part.row_off * self.window_width
        rows, columns = np.divmod(pixels, self.window_width)
        return (rows - self.part.row_off) * self.part.width + columns - self.part.col_off

    def inner(self, array: np.ndarray) -> np.ndarray:
        return array[..., self.halo : self.halo + self.grid.height, self.halo : self.halo + self.grid.width]

    def values_at(self, pixels: np.ndarray) -> np.ndarray:
        """Pixels of the window by bands."""
        rows, columns = np.divmod(self.own(pixels), self.grid.width)
        return self.inner(self.values)[:, rows, columns].T

    def as_bands(self, matrix: np.ndarray | None) -> ImageWindow:
        if matrix is None:
            return self
        values = matrix @ self.values.reshape(len(self.values), -1)
        return replace(self, values=values.reshape(-1, *self.valid.shape))


def _bounds(pixels: np.ndarray, width: int) -> Window:
    rows, columns = np.divmod(pixels, width)
    top = int(rows.min())
    left = int(columns.min())
    return Window(left, top, int(columns.max()) + 1 - left, int(rows.max()) + 1 - top)
