"""Which samples train, which validate and which test."""

from __future__ import annotations

import numpy as np

UNUSED, TRAIN, VALIDATION, TEST = range(4)
BLOCK_ROLES = (TRAIN,) * 5 + (VALIDATION,) + (TEST,) * 4
RANDOM_ROLES = (TRAIN, VALIDATION, TEST, TEST, TEST)
FOLDS = 5


def deal(
    rows: np.ndarray, columns: np.ndarray, hand: tuple[int, ...], rng: np.random.Generator
) -> np.ndarray:
    """Give each position one of the hand's values, at random but evenly over space.

    Positions are ordered along a Z curve, and each stretch is dealt one shuffled hand, so that every
    county gets its share of test blocks. Equal positions get equal values. No label plays a part.
    """
    key = np.zeros(len(rows), np.int64)
    for bit in range(24):
        key |= ((rows.astype(np.int64) >> bit & 1) << 2 * bit + 1) | (
            (columns.astype(np.int64) >> bit & 1) << 2 * bit
        )
    places, place = np.unique(key, return_inverse=True)
    hands = rng.permuted(np.tile(np.array(hand, np.uint8), (-(-len(places) // len(hand)), 1)), axis=1)
    dealt: np.ndarray = hands.ravel()[place]
    return dealt


def thinning_rates(sizes: np.ndarray, cap: int) -> np.ndarray:
    """The share to keep of each unit's samples, for `cap` in all: small units stay whole, large ones are cut."""
    if sizes.sum() <= cap:
        return np.ones(len(sizes))
    ordered = np.sort(sizes)
    levels = (cap - (np.cumsum(ordered) - ordered)) / np.arange(len(ordered), 0, -1)
    rates: np.ndarray = (levels[np.argmax(levels < ordered)] / sizes.clip(1)).clip(max=1)
    return rates
