"""Counts a window's test samples and mapped area, and sums those counts over windows."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from rasterio.windows import Window

from ..fairness.overlay import Overlay
from ..fairness.tally import Tally
from ..io.labels import Labelled
from ..space.grid import PixelGrid
from ..space.partitionings import atoms_of_window
from .partitionings import PartitioningSet

MODEL = "model"
BASE = "base"
UNPREDICTED = np.iinfo(np.int32).min  # For a sample that one of the models was not asked about.


@dataclass(frozen=True)
class Counted:
    """Tallies by name, with classes as codes, and atoms as rows of `table`."""

    table: np.ndarray
    tallies: dict[str, Tally]


def count_window(
    partitionings: PartitioningSet,
    grid: PixelGrid,
    window: Window,
    labelled: Labelled,
    units: np.ndarray,
    predictions: Mapping[str, np.ndarray],
) -> Counted | None:
    if not len(labelled):
        return None
    table, atoms = atoms_of_window(partitionings.everything, grid, window, labelled.pixels)
    tallies = {}
    for name, predicted in predictions.items():
        asked = slice(None) if predicted.min() > UNPREDICTED else predicted != UNPREDICTED
        tallies[name] = Tally.of_classes(
            unit=units[asked], atom=atoms[asked], truth=labelled.codes[asked], predicted=predicted[asked]
        )
    return Counted(table, tallies)


def sum_counts(
    partitionings: PartitioningSet, counted: Sequence[Counted]
) -> tuple[Overlay, dict[str, Tally]]:
    sizes = [len(partitioning) for partitioning in partitionings.everything]
    overlay, lookups = Overlay.join([window.table for window in counted], sizes)
    tallies = {}
    for name in counted[0].tallies:
        parts = [window.tallies[name] for window in counted]
        renumbered = [replace(part, atom=lookup[part.atom]) for part, lookup in zip(parts, lookups)]
        tallies[name] = Tally.join(renumbered)
    return overlay, tallies


def mapped_area(
    partitionings: PartitioningSet, grid: PixelGrid, window: Window, pixels: np.ndarray, codes: np.ndarray
) -> pd.DataFrame:
    """Hectares and pixels by partitioning, partition and class code. Partition -1 lies outside all the others."""
    frames = []
    for number, partitioning in enumerate(partitionings.reported[: partitionings.with_areas]):
        partitions = partitioning.burn(grid, window).ravel()[pixels]
        frames.append(area_by_class(grid, window, pixels, partitions, codes).assign(partitioning=number))
    return pd.concat(frames)


def area_by_class(
    grid: PixelGrid, window: Window, pixels: np.ndarray, partitions: np.ndarray, codes: np.ndarray
) -> pd.DataFrame:
    """For some pixels of a window, with the partition and class code of each: a row per pair that occurs."""
    rows = np.arange(window.row_off, window.row_off + window.height)
    middle = np.full(len(rows), window.col_off + window.width // 2)
    hectares = grid.hectares(rows, middle)[pixels // window.width]
    code_index, present_codes = pd.factorize(codes)
    partition_index, present_partitions = pd.factorize(partitions)
    pair = partition_index * len(present_codes) + code_index
    counts = np.bincount(pair)
    found = np.flatnonzero(counts)
    partition, code = np.divmod(found, max(len(present_codes), 1))
    columns = {
        "partition": present_partitions[partition],
        "code": present_codes[code],
        "hectares": np.bincount(pair, hectares)[found],
        "pixels": counts[found],
    }
    return pd.DataFrame(columns)
