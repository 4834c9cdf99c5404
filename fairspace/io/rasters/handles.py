"""Lets several threads decode one file.

A GDAL handle takes one thread at a time, and has its own cache. With a handle for each group of bands, threads follow
one another through the groups, and no block is decoded twice.
"""

from __future__ import annotations

import threading
from collections.abc import Sequence
from itertools import groupby
from typing import Any

import numpy as np
from rasterio.enums import Interleaving
from rasterio.windows import Window

from .opening import open_raster

FEWEST_BANDS = 8
MOST_GROUPS = 12


def group_count(dataset: Any) -> int:
    """1 unless the bands are many, and stored apart."""
    if dataset.driver != "GTiff" or dataset.interleaving != Interleaving.band:
        return 1
    return int(np.clip(dataset.count // FEWEST_BANDS, 1, MOST_GROUPS))


class BandGroups:
    """A handle and a lock for each run of a GeoTIFF's bands."""

    def __init__(self, path: str, count: int) -> None:
        self._datasets = [open_raster(path) for _ in range(count)]
        self._locks = [threading.Lock() for _ in range(count)]
        self._size = -(-self._datasets[0].count // count)

    def read(self, indexes: Sequence[int], window: Window) -> list[np.ndarray]:
        bands: list[np.ndarray] = []
        for group, run in groupby(indexes, key=lambda index: (index - 1) // self._size):
            with self._locks[group]:
                bands.extend(self._datasets[group].read(list(run), window=window))
        return bands
