"""The units of a label raster that has gaps between its fields."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from rasterio.windows import Window

from ..runs import Runs
from .grouping import NO_PAIRS, REGION_SHARE, SQUARES_ACROSS, Pieces, first_linked, group_pieces

# Shares of the labels' extent. A full raster is dense. One that covers less may be, and a sparse one is not,
# unless its labels lie in a few wall-to-wall districts.
FULL_COVER = 0.9
SPARSE_COVER = 0.15
# Past this, a raster that is not sparse holds too many fields for a model to learn them by heart.
MANY_RUNS = 200_000
# Runs this long, as a share of the extent, are of broad zones of land cover rather than of fields.
BROAD_RUN = 1 / 10


@dataclass(frozen=True)
class Patches:
    """Runs of labelled pixels, each with its unit."""

    runs: Runs
    unit_of_run: np.ndarray
    reach: float


def is_dense(runs: Runs, box: Window) -> bool:
    """Whether the labels run wall to wall, so that there are no gaps to part them by."""
    cover = runs.lengths.sum() / (box.width * box.height)
    if cover >= FULL_COVER or (cover >= SPARSE_COVER and len(runs) > MANY_RUNS):
        return True
    if cover >= 1 / 2 and runs.lengths.mean() >= BROAD_RUN * box.width:
        return True
    same_row = np.diff(runs.starts // runs.stride) == 0
    abutting = runs.stops[:-1] == runs.starts[1:]
    borders = np.count_nonzero(abutting & (np.diff(runs.codes) != 0))
    gaps = np.count_nonzero(same_row & ~abutting)
    if borders <= 2 * gaps:
        return False
    if cover >= SPARSE_COVER:
        return True
    patch = first_linked(len(runs), np.vstack(runs.touching()))
    shares = np.bincount(patch, runs.lengths) / runs.lengths.sum()
    return bool(shares[shares > REGION_SHARE].sum() > 0.5 and borders > 10 * len(np.unique(patch)))


def find_patches(runs: Runs, box: Window, pixel_metres: float) -> Patches:
    """Pieces of one class are grouped as polygons are. They end at a lattice, so that a sprawl can be cut."""
    side = -(-max(box.width, box.height) // SQUARES_ACROSS)
    runs = runs.cut(side)
    rows, columns = np.divmod(runs.starts, runs.stride)
    sides, corners = runs.touching()
    traits = np.column_stack([runs.codes, rows // side, columns // side])
    alike = (traits[sides[:, 0]] == traits[sides[:, 1]]).all(axis=1)
    firsts, piece = np.unique(first_linked(len(runs), sides[alike]), return_inverse=True)

    middles = (columns + runs.lengths / 2, rows + 0.5)
    sizes = np.bincount(piece, runs.lengths)
    pieces = Pieces(
        centres=np.column_stack([np.bincount(piece, axis * runs.lengths) / sizes for axis in middles]),
        classes=runs.codes[firsts],
        bound=NO_PAIRS,
        sides=piece[sides[~alike]],
        corners=piece[corners],
        grouped=np.zeros(len(firsts), bool),
    )
    grouping = group_pieces(pieces, pixel_metres)
    unit_of_piece = np.unique(grouping.unit_of_piece, return_inverse=True)[1]
    return Patches(runs, unit_of_piece[piece], grouping.reach)
