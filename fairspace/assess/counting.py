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

MODEL, BASE = "model", "base"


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
    return Counted(
        table, {name: Tally.of_classes(units, atoms, labelled.codes, p) for name, p in predictions.items()}
    )


def sum_counts(
    partitionings: PartitioningSet, counted: Sequence[Counted]
) -> tuple[Overlay, dict[str, Tally]]:
    overlay, lookups = Overlay.join(
        [one.table for one in counted], [len(one) for one in partitionings.everything]
    )
    tallies = {
        name: Tally.join(
            [replace(c.tallies[name], atom=to[c.tallies[name].atom]) for c, to in zip(counted, lookups)]
        )
        for name in counted[0].tallies
    }
    return overlay, tallies


def mapped_area(
    partitionings: PartitioningSet, grid: PixelGrid, window: Window, pixels: np.ndarray, codes: np.ndarray
) -> pd.DataFrame:
    """Hectares by partitioning, partition and class code. Partition -1 is what lies outside all the others."""
    rows = np.arange(window.row_off, window.row_off + window.height)
    hectares = grid.hectares(rows, np.full(len(rows), window.col_off + window.width // 2))[
        pixels // window.width
    ]
    code_index, present = pd.factorize(codes)
    frames = []
    for number, partitioning in enumerate(partitionings.reported[: partitionings.with_areas]):
        partition_index, partitions = pd.factorize(partitioning.burn(grid, window).ravel()[pixels])
        sums = np.bincount(partition_index * len(present) + code_index, hectares)
        partition, code = np.divmod(np.flatnonzero(sums), max(len(present), 1))
        columns = {"partition": partitions[partition], "code": present[code], "hectares": sums[sums > 0]}
        frames.append(pd.DataFrame({"partitioning": number, **columns}))
    return pd.concat(frames)
