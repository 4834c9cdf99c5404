"""A first pass over the labels, which keeps no more of them than the inventory needs."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd
from rasterio.windows import Window, union

from ..io.labels import FeatureLabels, Labelled, Labels
from ..legend import check_class_count
from ..parallel.windows import Workers, map_windows
from ..progress import Progress
from .runs import Runs
from .units.layout import sums_by

SAMPLED_PIXELS = 20_000
MOST_SAMPLED_VALUES = 2**24
MOST_SQUARES_ACROSS = 1024
# A raster with more runs than this is split by blocks, so that memory does not grow with the scene.
MOST_RUNS = 2_000_000

# The usable labels of a window, and a function from some of them to their band values, if there are any.
Look = Callable[[Labels, Window], tuple[Labelled, Callable[[np.ndarray], np.ndarray] | None]]


@dataclass(frozen=True)
class Sighting:
    """What was seen of the usable labels in some windows."""

    windows: list[Window]
    box: Window
    codes: np.ndarray
    sums: pd.DataFrame  # `sums_by` feature or, for a raster, by small square.
    square: int  # The side of such a square.
    runs: Runs | None  # For a raster, unless they are too many.
    band_sample: np.ndarray
    disputed: int


def look_over(
    labels: Labels, window_size: int, look: Look, progress: Progress, workers: Workers
) -> Sighting | None:
    """None if no label is usable."""
    windows = labels.grid.windows(window_size)
    square = 2 ** max(int(np.ceil(np.log2(max(labels.grid.shape) / MOST_SQUARES_ACROSS))), 0)
    quota = max(4 * SAMPLED_PIXELS // len(windows), 200)
    parts: list[Sighting] = []
    codes = np.empty(0, np.int32)
    run_count = 0
    for _, part in map_windows(
        partial(_look_at, labels, look, square, quota, len(windows)), windows, progress, workers
    ):
        if part is None:
            continue
        codes = np.union1d(codes, part.codes)
        check_class_count(len(codes), labels.source)
        run_count += len(part.runs or ())
        parts.append(part if run_count <= MOST_RUNS else replace(part, runs=None))
    return _joined(parts, codes) if parts else None


def _look_at(
    labels: Labels, look: Look, square: int, quota: int, windows: int, window: Window
) -> Sighting | None:
    labelled, values_of = look(labels, window)
    if not len(labelled):
        return None
    rows, columns = labelled.positions(window)
    if isinstance(labels, FeatureLabels):
        keys = labelled.features
        runs = None
    else:
        keys = (rows - window.row_off) // square * window.width + (columns - window.col_off) // square
        runs = Runs.of_pixels(rows, columns, labelled.codes, labels.grid.width)
    sampled = np.arange(0, len(labelled), -(-len(labelled) // quota))
    values = values_of(sampled) if values_of else np.empty((0, 0))
    # Of a stack of very many bands, fewer pixels are kept.
    thinning = -(-values.size * windows // (4 * MOST_SAMPLED_VALUES))
    return Sighting(
        windows=[window],
        box=Window.from_slices((rows.min(), rows.max() + 1), (columns.min(), columns.max() + 1)),
        codes=pd.unique(labelled.codes),
        sums=sums_by(keys, rows, columns),
        square=square,
        runs=runs,
        band_sample=values[:: max(thinning, 1)].copy(),
        disputed=labelled.disputed,
    )


def _joined(parts: list[Sighting], codes: np.ndarray) -> Sighting:
    box = union(*(part.box for part in parts))
    runs = [part.runs for part in parts if part.runs]
    band_sample = np.concatenate([part.band_sample for part in parts])
    thinning = max(len(band_sample) // SAMPLED_PIXELS, -(-band_sample.size // MOST_SAMPLED_VALUES), 1)
    return Sighting(
        windows=[window for part in parts for window in part.windows],
        box=Window(*map(int, box.flatten())),
        codes=codes,
        sums=pd.concat([part.sums for part in parts]),
        square=parts[0].square,
        runs=Runs.join(runs) if len(runs) == len(parts) else None,
        band_sample=band_sample[::thinning].copy(),
        disputed=sum(part.disputed for part in parts),
    )
