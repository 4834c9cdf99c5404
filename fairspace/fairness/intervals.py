"""95% intervals for partition scores, from a block bootstrap."""

from __future__ import annotations

import numpy as np
from scipy import sparse, special

from .measures import Scores, mean_of_known
from .noise import Noise
from .overlay import distinct_rows
from .scores import TINY, ClassScore

REPLICATES = 200


def bootstrap_variance(observed: Scores, noise: Noise, rng: np.random.Generator) -> np.ndarray:
    """The variance of each partition's score when cells are resampled, keeping each stratum's weight."""
    cells, overlay, score = noise.cells, observed.overlay, observed.score
    stratum = cells.units.stratum[cells.tally.unit]
    first, piece = distinct_rows([cells.tally.atom, cells.index, stratum])
    counts = cells.count_by(piece, len(first)).astype(np.float32)
    size, cell, stratum = score.size(counts), cells.index[first], stratum[first]
    starts = np.searchsorted(cells.tally.atom[first], np.arange(len(overlay.table) + 1))
    totals = np.bincount(stratum, size)
    values = np.empty((REPLICATES, overlay.partitions))
    for number in range(REPLICATES):
        # Exponential weights (Rubin's bootstrap) never leave a small partition empty.
        weights = rng.exponential(size=len(cells.size))[cell]
        weights *= (totals / np.bincount(stratum, weights * size).clip(TINY))[stratum]
        to_atoms = sparse.csr_array((weights.astype(np.float32), np.arange(len(first)), starts))
        values[number] = score.value(overlay.membership @ (to_atoms @ counts))
    return mean_of_known((values - values.mean(0)) ** 2, axis=0)


def score_intervals(
    observed: Scores, noise: Noise, gap_variance: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """The bootstrap's variance, widened where patches of error span cells, as lower and upper bounds.

    A partition with few cells can look steadier than it is, so its variance is at least what the
    scene-wide noise gives a partition of its size and shape.
    """
    cells, value = noise.cells, observed.values
    weights = observed.overlay.spread_over(cells.tally.atom, cells.index, cells.weights)
    size = weights.sum(1).clip(TINY)
    independent = sparse.csr_array(weights / cells.size) @ noise.unclustered / size**2
    expected = np.maximum(gap_variance / (1 - size / cells.size.sum()).clip(0.05), independent)
    resampled = bootstrap_variance(observed, noise, rng) * expected / independent.clip(TINY)
    quantile = special.stdtrit(noise.freedom, 0.975)
    if not isinstance(observed.score, ClassScore):
        relative = np.maximum(resampled / (value**2).clip(TINY), expected / max(observed.overall**2, TINY))
        factor = np.exp(quantile * np.sqrt(relative))
        return value / factor, value * factor
    pooled = observed.overall * (1 - observed.overall)
    kish = weights.multiply(weights) @ (cells.sample_squared_weight / cells.size**2) / size**2
    per_sample = np.maximum(resampled / (value * (1 - value)).clip(1e-6), expected / max(pooled, 1e-6))
    return _wilson(value, quantile**2 * np.where(per_sample > 1e-9, per_sample, kish))


def _wilson(share: np.ndarray, spread: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Wilson's interval, which stays within 0 to 1; `spread` is z squared over the effective sample size."""
    half = np.sqrt(spread * share * (1 - share) + spread**2 / 4)
    centre = share + spread / 2
    return ((centre - half) / (1 + spread)).clip(0, 1), ((centre + half) / (1 + spread)).clip(0, 1)
