"""A first pass over the labels: their classes, their extent, and the units that count as independent."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
from rasterio.windows import Window, union
from scipy import sparse, spatial
from scipy.sparse.csgraph import connected_components

from ..errors import InputError
from ..fairness.tally import Units
from ..io.labels import Labelled, Labels, PixelLabels
from ..legend import Legend, check_class_count
from ..parallel.windows import HERE, Workers, map_windows
from ..progress import Progress
from ..space.blocks import block_size, feature_block_size
from ..space.grid import PixelGrid

# A label raster that covers less of its extent than this is taken as separate patches, like polygons.
SPARSE_COVER = 0.15
MOST_SPARSE_PIXELS = 1_000_000
MOST_CELLS_ACROSS = 128
SAMPLED_VALUES = 20_000

# The usable labels of a window, and a function from some of them to their band values, if there are any.
Look = Callable[[Labels, Window], tuple[Labelled, Callable[[np.ndarray], np.ndarray] | None]]


@dataclass(frozen=True)
class LabelInventory:
    """Units are the labels' features or, for a dense raster, the square blocks of a lattice."""

    labels: Labels
    grid: PixelGrid
    legend: Legend
    box: Window  # The bounds of the labelled area.
    windows: list[Window]  # Those with labels.
    block: int
    rows: np.ndarray  # Each unit's block, counted from the one at the box's corner.
    columns: np.ndarray
    sizes: np.ndarray  # Each unit's samples.
    band_sample: np.ndarray

    @property
    def source(self) -> str:
        return self.labels.source

    @property
    def unit_name(self) -> str:
        return self.labels.unit_name

    @property
    def is_dense(self) -> bool:
        """Whether the labels are a raster so full that its units are blocks."""
        return not self.labels.features

    @property
    def unit_count(self) -> int:
        return int(np.count_nonzero(self.sizes))

    @property
    def independent_samples(self) -> int:
        """Roughly how many the labels are worth: one per feature, or one per 5 x 5 pixels of a dense raster."""
        return self.unit_count if self.labels.features else int(self.sizes.sum()) // 25 + 1

    def units_of(self, labelled: Labelled, window: Window) -> np.ndarray:
        if self.labels.features:
            return labelled.features
        rows, columns = (
            (np.arange(*span, dtype=np.int32) // self.block - start // self.block)
            for span, start in zip(window.toranges(), (self.box.row_off, self.box.col_off))
        )
        units: np.ndarray = np.add.outer(rows * (self.columns[-1] + 1), columns).ravel()[labelled.pixels]
        return units

    def lattice(self) -> tuple[PixelGrid, Units]:
        """The cells that the statistics work on: blocks, or groups of them where labels lie far apart."""
        group = -(-(max(self.rows.max(), self.columns.max()) + 1) // MOST_CELLS_ACROSS)
        top, left = (start // self.block * self.block for start in (self.box.row_off, self.box.col_off))
        corner = Window(
            left, top, self.box.col_off + self.box.width - left, self.box.row_off + self.box.height - top
        )
        count = len(self.sizes)
        units = Units(self.rows // group, self.columns // group, np.ones(count), np.zeros(count, int))
        return self.grid.crop(corner).coarsen(int(self.block * group)), units


@dataclass(frozen=True)
class _Found:
    codes: np.ndarray
    box: Window
    sums: pd.DataFrame  # By feature, or by small square: samples, and the sums of their rows and columns.
    pixels: np.ndarray | None  # Rows, columns and codes, if they are few.
    band_sample: np.ndarray | None
    disputed: int


def survey(
    labels: Labels, grid: PixelGrid, window_size: int, look: Look, progress: Progress, workers: Workers = HERE
) -> LabelInventory:
    windows = grid.windows(window_size)
    square = 2 ** max(int(np.ceil(np.log2(max(grid.shape) / 1024))), 0)
    quota = max(4 * SAMPLED_VALUES // len(windows), 200)
    found: dict[Window, _Found] = {}
    codes = np.empty(0, np.int32)
    for window, one in map_windows(
        partial(_look_at, labels, look, square, quota), windows, progress, workers
    ):
        if one:
            found[window], codes = one, np.union1d(codes, one.codes)
            check_class_count(len(codes), labels.source)
    if not found:
        raise InputError(
            f"No label of {labels.source} lies on a valid pixel of the raster. Check that both cover the same "
            "area, that their CRSs are right, and that the labels are not all nodata or ignored."
        )
    if disputed := sum(one.disputed for one in found.values()):
        progress.say(f"Left out {disputed:,} pixels where polygons of different classes overlap.")
    box = union(*(one.box for one in found.values()))
    box = Window(*map(int, box.flatten()))
    sums = pd.concat([one.sums for one in found.values()])
    labels, sums = _as_patches(labels, list(found.values()), box, sums)
    block, rows, columns, sizes = (
        _feature_units(labels, sums, box) if labels.features else _block_units(sums, box, square)
    )
    if labels.features and (unused := int((sizes == 0).sum())):
        progress.say(
            f"{unused:,} of the {labels.features:,} features label no valid pixel: they lie elsewhere, or have no class."
        )
    values = [one.band_sample for one in found.values() if one.band_sample is not None]
    band_sample = np.concatenate(values) if values else np.empty((0, 0))
    band_sample = band_sample[:: max(len(band_sample) // SAMPLED_VALUES, 1)]
    return LabelInventory(
        labels, grid, labels.legend.only(codes), box, list(found), block, rows, columns, sizes, band_sample
    )


def _look_at(labels: Labels, look: Look, square: int, quota: int, window: Window) -> _Found | None:
    labelled, values_of = look(labels, window)
    if not len(labelled):
        return None
    rows, columns = labelled.positions(window)
    top, left = rows.min(), columns.min()
    box = Window(left, top, columns.max() - left + 1, rows.max() - top + 1)
    squares = (rows - window.row_off) // square * window.width + (columns - window.col_off) // square
    few = not labels.features and len(labelled) < 4 * SPARSE_COVER * window.width * window.height
    pixels = (
        np.stack([rows, columns, labelled.codes]).astype(np.int32) if few and len(labelled) < 2**16 else None
    )
    sample = values_of(np.arange(0, len(labelled), -(-len(labelled) // quota))) if values_of else None
    sums = _sums_by(labelled.features if labels.features else squares, rows, columns)
    return _Found(pd.unique(labelled.codes), box, sums, pixels, sample, labelled.disputed)


def _sums_by(keys: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> pd.DataFrame:
    sizes = np.bincount(keys)
    used = np.flatnonzero(sizes)
    sums = {
        "size": sizes[used],
        "row": np.bincount(keys, rows)[used],
        "column": np.bincount(keys, columns)[used],
    }
    return pd.DataFrame(sums, used)


def _centres(sums: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    rows, columns = ((sums[axis] // sums["size"]).to_numpy(np.int64) for axis in ("row", "column"))
    return rows, columns


def _feature_units(
    labels: Labels, sums: pd.DataFrame, box: Window
) -> tuple[int, np.ndarray, np.ndarray, np.ndarray]:
    sizes = np.bincount(sums.index, sums["size"], labels.features).astype(np.int64)
    place = labels.places()
    by_place = sums.groupby(place[sums.index]).sum()
    centres = _centres(by_place)
    block = feature_block_size(*centres)
    rows, columns = np.zeros((2, labels.features), np.int64)
    for cells, centre, start in zip((rows, columns), centres, (box.row_off, box.col_off)):
        cells[by_place.index] = centre // block - start // block
    return block, rows[place], columns[place], sizes


def _block_units(
    sums: pd.DataFrame, box: Window, square: int
) -> tuple[int, np.ndarray, np.ndarray, np.ndarray]:
    block = square * max(round(block_size(int(sums["size"].sum())) / square), 1)
    rows, columns = (
        at // block - start // block for at, start in zip(_centres(sums), (box.row_off, box.col_off))
    )
    across = int(columns.max()) + 1
    sizes = np.bincount(rows * across + columns, sums["size"], (rows.max() + 1) * across).astype(np.int64)
    return block, *np.divmod(np.arange(len(sizes)), across), sizes


def _as_patches(
    labels: Labels, found: list[_Found], box: Window, sums: pd.DataFrame
) -> tuple[Labels, pd.DataFrame]:
    """Sparse raster labels as patches of touching pixels, so that no field lies on both sides of a split."""
    total = sums["size"].sum()
    listed = [one.pixels for one in found if one.pixels is not None]
    if len(listed) < len(found) or total > min(SPARSE_COVER * box.width * box.height, MOST_SPARSE_PIXELS):
        return labels, sums
    rows, columns, codes = np.hstack(listed)
    touching = spatial.KDTree(np.column_stack([rows, columns])).query_pairs(1.5, output_type="ndarray")
    count, patch = connected_components(
        sparse.coo_array((np.ones(len(touching)), touching.T), (total, total))
    )
    if np.bincount(patch).max() > total / 4:
        return labels, sums
    patches = PixelLabels(
        labels.source, labels.legend, labels.recoding, "patches", rows, columns, codes, patch, count
    )
    return patches, _sums_by(patch, rows, columns)
