"""Each class's true area, estimated from a reference sample (Olofsson et al. 2014, Eq. 9 to 11)."""

from __future__ import annotations

import numpy as np

from .overlay import distinct_rows
from .scores import TINY


def estimate_areas(
    mapped: np.ndarray,
    region: np.ndarray,
    unit: np.ndarray,
    truth: np.ndarray,
    predicted: np.ndarray,
    weight: np.ndarray,
    covered: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """The reference area of each region and class, and the half-width of its 95% interval.

    `mapped` is the map's area by region and class; the other arrays describe the samples, and `covered` is
    the area that each stands on. A region's map classes are the strata, and a unit's samples are a cluster;
    for single points this is the paper's estimator. A stratum that the reference covers whole has no
    sampling error. One with under two units takes the variance of a single draw from the scene's matrix,
    and with none, its shares too.
    """
    classes = mapped.shape[1]
    first, stratum = distinct_rows([region, predicted])
    at = region[first], predicted[first]
    area, strata = mapped[at], len(first)

    def by_class(groups: np.ndarray, size: int, columns: np.ndarray, values: np.ndarray) -> np.ndarray:
        return np.bincount(groups.astype(np.intp) * classes + columns, values, size * classes).reshape(
            size, classes
        )

    scene = by_class(predicted, classes, truth, weight)
    scene = np.where(scene.any(1, keepdims=True), scene, np.eye(classes))
    scene /= scene.sum(1, keepdims=True)
    total = np.bincount(stratum, weight)[:, None]
    shares = by_class(stratum, strata, truth, weight) / total

    cluster_first, cluster = distinct_rows([stratum, unit])
    entry_first, entry = distinct_rows([cluster, truth])
    x, y = np.bincount(cluster, weight), np.bincount(entry, weight)
    yy, xy = (
        by_class(stratum[entry_first], strata, truth[entry_first], y * other)
        for other in (y, x[cluster[entry_first]])
    )
    xx = np.bincount(stratum[cluster_first], x * x)[:, None]
    units = np.bincount(stratum[cluster_first])[:, None]
    variance = (yy - 2 * shares * xy + shares**2 * xx).clip(0) / total**2 * units / np.maximum(units - 1, 1)
    variance = np.where(units > 1, variance, (scene * (1 - scene))[at[1]])
    unseen = 1 - np.bincount(stratum, covered) / area.clip(TINY)
    variance *= np.where(unseen > 1e-3, unseen, 0)[:, None]

    unsampled = mapped.copy()
    unsampled[at] = 0
    estimate, squared_error = unsampled @ scene, unsampled**2 @ (scene * (1 - scene))
    np.add.at(estimate, at[0], area[:, None] * shares)
    np.add.at(squared_error, at[0], area[:, None] ** 2 * variance)
    return estimate, 1.96 * np.sqrt(squared_error)
