"""The share of each of the imagery's pixels that is crop, from a mask that may be finer."""

from __future__ import annotations

import numpy as np
from rasterio.windows import Window

from ...errors import InputError
from ...progress import Progress
from ...space.grid import PixelGrid
from ..labels import ClassRaster
from ..rasters import Raster

MOST_SAMPLES_ACROSS = 8


class CropMask:
    """With no `classes`, the mask must have just one that is above 0."""

    def __init__(self, path: str, classes: str | None, grid: PixelGrid) -> None:
        self.path = path
        ratio = grid.coarseness(Raster(path).grid)
        self.factor = int(np.clip(round(ratio), 1, MOST_SAMPLES_ACROSS))
        self._raster = ClassRaster(path, grid.refine(self.factor))
        if self._raster.footprint is None:
            raise InputError(f"The mask {path} does not overlap the imagery. Check both CRSs, and the area.")
        legend = self._raster.legend
        names = filter(str.strip, (classes or "").split(","))
        self._crop_codes = [code for name in names for code in legend.find_all(name, "--mask-classes")]
        self._codes_met: set[int] = set()

    def shares(self, window: Window) -> np.ndarray:
        """Flat, as the window's pixels are."""
        factor = self.factor
        codes = self._raster.values(Window(*(factor * side for side in window.flatten())))
        is_crop = np.isin(codes, self._crop_codes) if self._crop_codes else codes > 0
        self._codes_met.update(np.unique(codes[is_crop]).astype(int).tolist())
        if not self._crop_codes and len(self._codes_met) > 1:
            raise InputError(
                f"The mask {self.path} has several classes. Name the crop's with --mask-classes."
            )
        blocks = is_crop.reshape(window.height, factor, window.width, factor)
        shares: np.ndarray = blocks.mean(axis=(1, 3)).ravel()
        return shares

    def account(self, progress: Progress) -> None:
        """After every window has been read: say which classes counted, or refuse a mask in which none did."""
        absent = [code for code in self._crop_codes if code not in self._codes_met]
        # A crop that the mask names may just not grow here. A bare number that it lacks is likelier a slip.
        unknown = [code for code in absent if code not in self._raster.legend.names]
        if unknown or not self._codes_met:
            lacking = ", ".join(map(str, unknown or absent)) or "above 0"
            raise InputError(
                f"The mask {self.path} has no pixel of class {lacking} near the zones. Check "
                "--mask-classes, and the mask's area."
            )
        met = ", ".join(map(str, sorted(self._codes_met)))
        progress.say(f"The crop is class {met} of the mask.")
