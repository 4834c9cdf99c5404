"""Each zone's weighted sums, a window and a run of dates at a time."""

from __future__ import annotations

import threading
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date
from functools import lru_cache

import numpy as np
import shapely
from rasterio.windows import Window, intersection

from ..imagery import WINDOW_VALUES, Imagery
from .cropmask import CropMask
from .weights import Weights, find_weights

WINDOW_SIDE = 1024
MASK_SIDE = 2048
WINDOWS_KEPT = 9  # One more than there can be threads.


@dataclass(frozen=True)
class Piece:
    """A window of some whole dates' bands."""

    window: Window
    bands: np.ndarray


@dataclass(frozen=True)
class Sums:
    """Zones or features, by bands. A mean is `values` over `weights`."""

    owners: np.ndarray
    values: np.ndarray
    weights: np.ndarray


class Summer:
    """A window's weights are worked out once and serve all of its dates, which is where the time is saved."""

    def __init__(self, imagery: Imagery, shapes: np.ndarray, mask: CropMask | None) -> None:
        self._imagery = imagery
        self._shapes = shapely.STRtree(shapes)
        self._mask = mask
        self._cached_weights = lru_cache(maxsize=WINDOWS_KEPT)(self._find_weights)
        self._locks: dict[Window, threading.Lock] = {}

    def pieces(self) -> list[Piece]:
        bands_on: dict[date | None, list[int]] = defaultdict(list)
        for index, band in enumerate(self._imagery.bands):
            bands_on[band.day].append(index)
        dates = list(bands_on.values())
        bands_per_date = max(map(len, dates))
        side = WINDOW_SIDE if bands_per_date <= 4 else 512 if bands_per_date <= 64 else 128
        pieces = []
        for window in self._windows(min(side, MASK_SIDE // self._mask.factor) if self._mask else side):
            self._locks[window] = threading.Lock()
            run = max(WINDOW_VALUES // (bands_per_date * window.height * window.width), 1)
            for start in range(0, len(dates), run):
                pieces.append(Piece(window, np.sort(np.concatenate(dates[start : start + run]))))
        return pieces

    def sum(self, piece: Piece) -> Sums:
        with self._locks[piece.window]:
            weights = self._cached_weights(piece.window)
        matrix = weights.matrix
        bands = self._imagery.read_observed(piece.window, piece.bands).reshape(len(piece.bands), -1)
        value_sums = np.empty((len(weights.features), len(bands)))
        weight_sums = np.empty_like(value_sums)
        observed = None
        for index, band in enumerate(bands):
            missing = np.isnan(band)
            np.copyto(band, 0, where=missing)
            value_sums[:, index] = matrix @ band
            # The sea, or a date's clouds, are missing from one band after another.
            if observed is not None and np.array_equal(observed, ~missing):
                weight_sums[:, index] = weight_sums[:, index - 1]
            else:
                observed = ~missing
                weight_sums[:, index] = matrix @ observed
        return Sums(owners=weights.features, values=value_sums, weights=weight_sums)

    def total(self, summed: Iterable[tuple[Piece, Sums]], zone_of: np.ndarray) -> Sums:
        """Features that share an identifier are parts of one zone."""
        zones = np.arange(zone_of.max() + 1)
        values = np.zeros((len(zones), len(self._imagery.bands)))
        weights = np.zeros_like(values)
        for piece, sums in summed:
            places = np.ix_(zone_of[sums.owners], piece.bands)
            np.add.at(values, places, sums.values)
            np.add.at(weights, places, sums.weights)
        return Sums(owners=zones, values=values, weights=weights)

    def _windows(self, side: int) -> list[Window]:
        """Those that a zone reaches, each cut down to its zones' bounds."""
        grid = self._imagery.grid
        windows = []
        for window in grid.windows(side):
            near = self._shapes.query(grid.crop(window).outline, predicate="intersects")
            if len(near):
                inner = grid.window_of(tuple(shapely.total_bounds(self._shapes.geometries[near])))
                outer = Window(inner.col_off - 1, inner.row_off - 1, inner.width + 2, inner.height + 2)
                windows.append(intersection(window, outer))
        return windows

    def _find_weights(self, window: Window) -> Weights:
        return find_weights(self._shapes, self._imagery.grid, window, self._mask)
