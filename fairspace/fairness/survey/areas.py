"""Each class's true area, estimated from a reference sample (Olofsson et al. 2014, Eq. 9 to 11)."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..overlay import distinct_rows
from ..scores import TINY
from .bounds import share_interval


@dataclass(frozen=True)
class AreaSample:
    """Rows of like samples. A unit's rows are a cluster."""

    region: np.ndarray
    unit: np.ndarray
    truth: np.ndarray
    predicted: np.ndarray
    weight: np.ndarray


@dataclass(frozen=True)
class Areas:
    """Each array is regions by classes."""

    estimate: np.ndarray
    error: np.ndarray  # The standard error.
    low: np.ndarray
    high: np.ndarray


def sum_by(
    rows: np.ndarray, columns: np.ndarray, values: np.ndarray | None, shape: tuple[int, ...]
) -> np.ndarray:
    flat = rows.astype(np.intp) * shape[1] + columns
    return np.bincount(flat, values, shape[0] * shape[1]).reshape(shape)


def true_shares(sample: AreaSample, classes: int) -> np.ndarray:
    """Map classes by true classes, over all regions. A class with no sample errs as often as the map, and as it does."""
    matrix = sum_by(sample.predicted, sample.truth, sample.weight, (classes, classes))
    errors = matrix.sum(0) - np.diag(matrix)
    typical = np.trace(matrix) * np.eye(classes) + errors
    matrix = np.where(matrix.any(1, keepdims=True), matrix, typical)
    shares: np.ndarray = matrix / matrix.sum(1, keepdims=True)
    return shares


def estimate_areas(mapped: np.ndarray, unseen: np.ndarray, sample: AreaSample) -> Areas:
    """`mapped` is the map's area by region and class, and `unseen` the share of it that has no label.

    A region's map classes are the strata; for single points this is the paper's estimator. A stratum with under
    two units takes the variance of a single draw from the scene's matrix, and with none, its shares too.
    """
    scene = true_shares(sample, mapped.shape[1])
    one_draw = scene * (1 - scene)
    first, stratum = distinct_rows([sample.region, sample.predicted])
    region = sample.region[first]
    map_class = sample.predicted[first]
    area = mapped[region, map_class]
    shares, variance, units = _within_strata(sample, stratum, mapped.shape[1])
    variance = np.where(units[:, None] > 1, variance, one_draw[map_class])

    unsampled = mapped.copy()
    unsampled[region, map_class] = 0
    estimate = unsampled @ scene
    squared_error = unsampled**2 @ one_draw
    np.add.at(estimate, region, area[:, None] * shares)
    np.add.at(squared_error, region, (area**2 * unseen[region, map_class])[:, None] * variance)

    # What one more unit of each stratum would stand for.
    steps = unsampled.copy()
    steps[region, map_class] = area * unseen[region, map_class] / units
    total = mapped.sum(1, keepdims=True).clip(TINY)
    low, high = share_interval(
        estimate / total,
        squared_error / total**2,
        step_down=np.minimum(steps / estimate.clip(TINY), 1),
        step_up=steps.max(1, keepdims=True) * _clump_shares(sample, mapped.shape[1]) / total,
    )
    # Strata whose few samples all agree show no variance, though there is some.
    error = np.where(
        squared_error > 1e-12 * estimate**2, np.sqrt(squared_error), (high - low) * total / (2 * 1.96)
    )
    return Areas(estimate=estimate, error=error, low=low * total, high=high * total)


def _within_strata(
    sample: AreaSample, stratum: np.ndarray, classes: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each true class's share of each stratum, its variance as a ratio's (Cochran 1977, Eq. 3.34), and the units."""
    shape = (stratum.max() + 1, classes)
    total = np.bincount(stratum, sample.weight)[:, None]
    shares = sum_by(stratum, sample.truth, sample.weight, shape) / total

    cluster_first, cluster = distinct_rows([stratum, sample.unit])
    entry_first, entry = distinct_rows([cluster, sample.truth])
    cluster_weight = np.bincount(cluster, sample.weight)
    entry_weight = np.bincount(entry, sample.weight)

    def sum_of_products(other: np.ndarray) -> np.ndarray:
        return sum_by(stratum[entry_first], sample.truth[entry_first], entry_weight * other, shape)

    squared_residuals = (
        sum_of_products(entry_weight)
        - 2 * shares * sum_of_products(cluster_weight[cluster[entry_first]])
        + shares**2 * np.bincount(stratum[cluster_first], cluster_weight**2)[:, None]
    )
    units = np.bincount(stratum[cluster_first])
    variance = squared_residuals.clip(0) / total**2 * (units / np.maximum(units - 1, 1))[:, None]
    return shares, variance, units


def _clump_shares(sample: AreaSample, classes: int) -> np.ndarray:
    """How much of a unit each class takes where the map misses it: 1 for points, less for blocks of pixels."""
    missed = sample.truth != sample.predicted
    first, entry = distinct_rows([sample.unit[missed], sample.truth[missed]])
    unit_weight = np.bincount(sample.unit, sample.weight)
    share = np.bincount(entry, sample.weight[missed]) / unit_weight[sample.unit[missed][first]]
    truth = sample.truth[missed][first]
    total = np.bincount(truth, share, classes)
    pooled = (share @ share) / share.sum() if len(share) else 1.0
    return np.where(total > 0, np.bincount(truth, share**2, classes) / total.clip(TINY), pooled)
