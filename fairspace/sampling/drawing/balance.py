"""Spatial balance: a stratum's pixels are lined up along a Hilbert curve, and each stretch gives one point.

Neighbours on the curve are neighbours on the ground, so the points neither bunch nor leave holes (Lister and
Scott 2009), while every pixel keeps the same chance.
"""

from __future__ import annotations

from functools import cache

import numpy as np


def hilbert_index(rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """How far along the curve each place lies."""
    x = columns.astype(np.int64)
    y = rows.astype(np.int64)
    index = np.zeros_like(x)
    for level in reversed(range(int(max(x.max(), y.max())).bit_length())):
        right = (x >> level) & 1
        lower = (y >> level) & 1
        index += ((3 * right) ^ lower) << (2 * level)
        mirror = -(right & (1 - lower))  # All bits set where the quadrant is mirrored.
        swap = (x ^ y) * (1 - lower)
        x ^= swap ^ mirror
        y ^= swap ^ mirror
    return index


@cache
def curve_order(height: int, width: int) -> np.ndarray:
    """The flat indices of a window's pixels, in the curve's order."""
    rows, columns = np.indices((height, width))
    return np.argsort(hilbert_index(rows.ravel(), columns.ravel()))


def spread_ranks(pixels: int, points: int, rng: np.random.Generator) -> np.ndarray:
    """One place in each of `points` stretches of a line of `pixels`, in rising order.

    The stretches differ by a pixel in length. Starting them at a random place makes all chances exactly equal.
    """
    if not points:
        return np.empty(0, np.int64)
    edges = np.arange(points + 1) * pixels // points
    return np.sort((rng.integers(edges[:-1], edges[1:]) + rng.integers(pixels)) % pixels)
