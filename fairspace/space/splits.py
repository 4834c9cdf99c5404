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
    places, place = np.unique(_z_order(rows, columns), return_inverse=True)
    hands_needed = -(-len(places) // len(hand))
    hands = rng.permuted(np.tile(np.array(hand, np.uint8), (hands_needed, 1)), axis=1)
    dealt: np.ndarray = hands.ravel()[place]
    return dealt


def _z_order(rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """The bits of the row and of the column, interleaved."""
    key = np.zeros(len(rows), np.int64)
    for bit in range(24):
        row_bit = rows.astype(np.int64) >> bit & 1
        column_bit = columns.astype(np.int64) >> bit & 1
        key |= (2 * row_bit + column_bit) << (2 * bit)
    return key


def thinning_rates(sizes: np.ndarray, cap: int) -> np.ndarray:
    """The share to keep of each unit's samples, for `cap` in all: small units stay whole, large ones are cut."""
    if sizes.sum() <= cap:
        return np.ones(len(sizes))
    ordered = np.sort(sizes)
    in_smaller_units = np.cumsum(ordered) - ordered
    equal_shares = (cap - in_smaller_units) / np.arange(len(ordered), 0, -1)
    most_per_unit = equal_shares[np.argmax(equal_shares < ordered)]
    rates: np.ndarray = (most_per_unit / sizes.clip(1)).clip(max=1)
    return rates
