"""Where the units lie, and which one holds a sample."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
import shapely
from rasterio.windows import Window

from ...io.labels import FeatureLabels, Labelled
from ...space.blocks import block_size, feature_block_size
from .features import group_features
from .patches import Patches


@dataclass(frozen=True)
class UnitLayout:
    """Arrays have a value for each unit's number. A number with no samples is no unit."""

    name: str  # What the units are, in the plural.
    find: Callable[[Labelled, Window], np.ndarray]  # The unit of each of a window's samples.
    block: int  # In pixels.
    rows: np.ndarray  # Each unit's block, counted from the one at the corner of the labels' box.
    columns: np.ndarray
    sizes: np.ndarray  # Each unit's samples.
    reach: float = 0  # In pixels: how far apart clustered labels may be in one unit.
    of_feature: np.ndarray | None = None  # For vector labels, each row's unit.
    unused_features: int = 0
    untested: np.ndarray | None = None  # Units all of whose features may only train.


def sums_by(
    keys: np.ndarray, rows: np.ndarray, columns: np.ndarray, sizes: np.ndarray | None = None
) -> pd.DataFrame:
    """For each key in use: its samples, and the sums of their rows and of their columns."""
    counts = np.bincount(keys, sizes)
    used = np.flatnonzero(counts)
    sums = {"size": counts, "row": np.bincount(keys, rows), "column": np.bincount(keys, columns)}
    return pd.DataFrame({name: values[used] for name, values in sums.items()}, used)


def feature_layout(labels: FeatureLabels, sums: pd.DataFrame, box: Window, on_raster: bool) -> UnitLayout:
    """From `sums_by` feature."""
    used = np.unique(sums.index)
    grouping = group_features(labels, used, on_raster)
    of_feature = grouping.unit_of_piece
    by_unit = sums.groupby(of_feature[sums.index]).sum()
    name = "polygons" if (shapely.area(labels.shapes[used]) > 0).any() else "points"
    block, rows, columns, sizes = _placed(by_unit, labels.feature_count, box)
    return UnitLayout(
        name=f"groups of {name}" if len(by_unit) < len(used) else name,
        find=_ByFeature(of_feature),
        block=block,
        rows=rows,
        columns=columns,
        sizes=sizes,
        reach=grouping.reach,
        of_feature=of_feature,
        untested=_untested_units(labels, of_feature, used),
        unused_features=labels.feature_count - len(used),
    )


def _untested_units(labels: FeatureLabels, of_feature: np.ndarray, used: np.ndarray) -> np.ndarray | None:
    if labels.untested is None:
        return None
    tested = of_feature[used[~labels.untested[used]]]
    return ~np.isin(np.arange(labels.feature_count), tested)


def patch_layout(patches: Patches, box: Window) -> UnitLayout:
    lengths = patches.runs.lengths
    run_rows, run_columns = np.divmod(patches.runs.starts, patches.runs.stride)
    column_sums = (run_columns + (lengths - 1) / 2) * lengths
    by_unit = sums_by(patches.unit_of_run, run_rows * lengths, column_sums, lengths)
    block, rows, columns, sizes = _placed(by_unit, len(by_unit), box)
    return UnitLayout(
        name="groups of patches" if patches.reach else "patches",
        find=_ByRun(patches),
        block=block,
        rows=rows,
        columns=columns,
        sizes=sizes,
        reach=patches.reach,
    )


def block_layout(sums: pd.DataFrame, square: int, box: Window) -> UnitLayout:
    """From `sums_by` small squares of this side, of which each block holds a whole number."""
    block = square * max(round(block_size(int(sums["size"].sum())) / square), 1)
    rows, columns = _blocks_of(sums, block, box)
    across = int(columns.max()) + 1
    sizes = np.bincount(rows * across + columns, sums["size"], (rows.max() + 1) * across)
    block_rows, block_columns = np.divmod(np.arange(len(sizes)), across)
    return UnitLayout(
        name="blocks",
        find=_ByBlock(block, box, across),
        block=block,
        rows=block_rows,
        columns=block_columns,
        sizes=sizes.astype(np.int64),
    )


def _placed(by_unit: pd.DataFrame, count: int, box: Window) -> tuple[int, np.ndarray, np.ndarray, np.ndarray]:
    """The side of a block, and each unit's row, column and size. A unit lies in the block of its centre."""
    block = feature_block_size(*_centres(by_unit))
    rows = np.zeros(count, np.int64)
    columns = np.zeros(count, np.int64)
    rows[by_unit.index], columns[by_unit.index] = _blocks_of(by_unit, block, box)
    sizes = np.bincount(by_unit.index, by_unit["size"], count).astype(np.int64)
    return block, rows, columns, sizes


def _centres(sums: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    rows = sums["row"] // sums["size"]
    columns = sums["column"] // sums["size"]
    return rows.to_numpy(np.int64), columns.to_numpy(np.int64)


def _blocks_of(sums: pd.DataFrame, block: int, box: Window) -> tuple[np.ndarray, np.ndarray]:
    rows, columns = _centres(sums)
    return rows // block - box.row_off // block, columns // block - box.col_off // block


@dataclass(frozen=True)
class _ByFeature:
    units: np.ndarray

    def __call__(self, labelled: Labelled, window: Window) -> np.ndarray:
        return np.asarray(self.units[labelled.features], np.int32)


@dataclass(frozen=True)
class _ByRun:
    patches: Patches

    def __call__(self, labelled: Labelled, window: Window) -> np.ndarray:
        runs = self.patches.runs.find(*labelled.positions(window))
        return np.asarray(self.patches.unit_of_run[runs], np.int32)


@dataclass(frozen=True)
class _ByBlock:
    block: int
    box: Window
    across: int

    def __call__(self, labelled: Labelled, window: Window) -> np.ndarray:
        row_span, column_span = window.toranges()
        rows = np.arange(*row_span, dtype=np.int32) // self.block - self.box.row_off // self.block
        columns = np.arange(*column_span, dtype=np.int32) // self.block - self.box.col_off // self.block
        return np.asarray(np.add.outer(rows * self.across, columns).ravel()[labelled.pixels])
