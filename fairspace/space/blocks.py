"""The size of the square blocks that stand in for independent samples, since neighbouring pixels are not."""

from __future__ import annotations

import numpy as np

from ..fairness.overlay import distinct_rows

WANTED_BLOCKS = 2800
FEWEST_BLOCKS = 250
FEWEST_FEATURE_BLOCKS = 40
# Narrower blocks than this leave most test pixels right beside training pixels.
SMALL_BLOCK = 12


def block_size(labelled_pixels: int) -> int:
    """In pixels, for dense labels. Only a scene too small for enough blocks gets narrow ones."""
    smallest = min(SMALL_BLOCK, max(int(np.sqrt(labelled_pixels / FEWEST_BLOCKS)), 2))
    return max(round(np.sqrt(labelled_pixels / WANTED_BLOCKS)), smallest)


def feature_block_size(rows: np.ndarray, columns: np.ndarray) -> int:
    """In pixels, for polygons or points at the given pixels."""
    size = max(round(np.sqrt((np.ptp(rows) + 1) * (np.ptp(columns) + 1) / WANTED_BLOCKS)), SMALL_BLOCK)
    wanted = min(FEWEST_FEATURE_BLOCKS, len(rows) // 2)
    while size > 1 and len(distinct_rows([rows // size, columns // size])[0]) < wanted:
        size = size * 3 // 4
    return size
