"""User's and producer's accuracy of each class, with intervals (Olofsson et al. 2014, Eq. 2 and 3)."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from ..audit import Audit
from ..scores import TINY
from .bounds import share_interval


@dataclass(frozen=True)
class ClassAccuracy:
    """Each array is partitions by classes, and NaN where the class has no sample."""

    value: np.ndarray
    low: np.ndarray
    high: np.ndarray


def users_accuracy(audit: Audit, classes: int, unseen: np.ndarray) -> ClassAccuracy:
    """The share of what is mapped as a class that truly is it. `unseen` is each partition's unlabelled share."""
    return _accuracy(audit, audit.blocks.tally.predicted, classes, unseen, heavier_misses=1.0)


def producers_accuracy(audit: Audit, classes: int, unseen: np.ndarray) -> ClassAccuracy:
    """The share of a true class that is mapped as it."""
    blocks = audit.blocks
    tally = blocks.tally
    # An omission lies in another class's stratum, where one point may stand for far more ground.
    weight = blocks.units.weight[tally.unit]
    support = np.bincount(tally.truth, blocks.weights, classes).clip(TINY)
    own_weight = np.bincount(tally.truth, blocks.weights * weight, classes) / support
    typical_weight = np.average(weight, weights=blocks.weights)
    heavier = np.maximum(typical_weight / own_weight.clip(TINY), 1)
    return _accuracy(audit, tally.truth, classes, unseen, heavier_misses=heavier)


def _accuracy(
    audit: Audit, of_class: np.ndarray, classes: int, unseen: np.ndarray, heavier_misses: np.ndarray | float
) -> ClassAccuracy:
    """A ratio of two totals, whose variance is that of its residuals over independent units."""
    tally = audit.blocks.tally
    pair = tally.unit.astype(np.int64) * classes + of_class
    pairs, column = np.unique(pair, return_inverse=True)
    to_class = sparse.csr_array((np.ones(len(pairs)), (np.arange(len(pairs)), pairs % classes)))
    to_class.resize(len(pairs), classes)
    weights = audit.overlay.spread_over(tally.atom, column, audit.blocks.weights)
    hits = audit.overlay.spread_over(
        tally.atom, column, audit.blocks.weights * (tally.truth == tally.predicted)
    )

    def by_class(values: sparse.csr_array) -> np.ndarray:
        summed: np.ndarray = (values @ to_class).toarray()
        return summed

    total = by_class(weights)
    total[total == 0] = np.nan
    value = (by_class(hits) / total).clip(0, 1)
    squares = by_class(weights.power(2))
    residuals = by_class(hits.power(2)) - 2 * value * by_class(hits * weights) + value**2 * squares
    variance = residuals.clip(0) / total**2 * unseen[:, None]
    step = squares / total**2 * unseen[:, None]
    low, high = share_interval(value, variance, step_down=step * heavier_misses, step_up=step)
    return ClassAccuracy(value, low, high)
