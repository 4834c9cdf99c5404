"""The size of the square blocks that stand in for independent samples, since neighbouring pixels are not."""

from __future__ import annotations

import numpy as np

from ..fairness.overlay import distinct_rows

WANTED_BLOCKS = 2800
FEWEST_BLOCKS = 250
FEWEST_FEATURE_BLOCKS = 40
FEWEST_PLACES = 10  # That a split can be made of.
# Narrower blocks than this leave most test pixels right beside training pixels.
SMALL_BLOCK = 12


def block_size(labelled_pixels: int) -> int:
    """In pixels, for dense labels. Only a scene too small for enough blocks gets narrow ones."""
    wanted = round(np.sqrt(labelled_pixels / WANTED_BLOCKS))
    widest = max(int(np.sqrt(labelled_pixels / FEWEST_BLOCKS)), 2)
    return int(max(wanted, min(SMALL_BLOCK, widest)))


def feature_block_size(rows: np.ndarray, columns: np.ndarray) -> int:
    """In pixels, for units whose centres are the given pixels. Blocks shrink until enough of them hold a unit."""
    extent = (np.ptp(rows) + 1) * (np.ptp(columns) + 1)
    size = max(round(np.sqrt(extent / WANTED_BLOCKS)), SMALL_BLOCK)
    wanted = min(FEWEST_FEATURE_BLOCKS, max(len(rows) // 2, min(len(rows), FEWEST_PLACES)))
    while size > 1 and len(distinct_rows([rows // size, columns // size])[0]) < wanted:
        size = size * 3 // 4
    return size
