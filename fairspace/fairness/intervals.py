"""95% intervals for partition scores where errors come in patches, from a block bootstrap."""

from __future__ import annotations

import numpy as np
from scipy import sparse, special

from .measures import Scores, mean_of_known
from .noise import Noise
from .overlay import distinct_rows
from .scores import TINY, ClassScore
from .survey.bounds import Interval, wilson
from .tally import BlockCounts

REPLICATES = 200


def bootstrap_variance(observed: Scores, blocks: BlockCounts, rng: np.random.Generator) -> np.ndarray:
    """The variance of each partition's score when blocks are resampled, keeping each stratum's weight."""
    overlay = observed.overlay
    tally = blocks.tally
    row_stratum = blocks.units.stratum[tally.unit]
    first, piece = distinct_rows([tally.atom, blocks.index, row_stratum])
    counts = blocks.count_by(piece, len(first)).astype(np.float32)
    size = observed.score.size(counts)
    block = blocks.index[first]
    stratum = row_stratum[first]
    starts = np.searchsorted(tally.atom[first], np.arange(len(overlay.table) + 1))
    totals = np.bincount(stratum, size)
    values = np.empty((REPLICATES, overlay.partitions))
    for number in range(REPLICATES):
        # Exponential weights (Rubin's bootstrap) never leave a small partition empty.
        weights = rng.exponential(size=len(blocks.size))[block]
        weights *= (totals / np.bincount(stratum, weights * size).clip(TINY))[stratum]
        to_atoms = sparse.csr_array((weights.astype(np.float32), np.arange(len(first)), starts))
        values[number] = observed.score.value(overlay.membership @ (to_atoms @ counts))
    return mean_of_known((values - values.mean(0)) ** 2, axis=0)


def score_intervals(
    observed: Scores, noise: Noise, gap_variance: np.ndarray, rng: np.random.Generator
) -> Interval:
    """The bootstrap's variance, widened where patches of error span blocks.

    A partition with few blocks can look steadier than it is, so its variance is at least what the
    scene-wide noise gives a partition of its size and shape.
    """
    blocks = noise.blocks
    weights = observed.overlay.spread_over(blocks.tally.atom, blocks.index, blocks.weights)
    size = weights.sum(1).clip(TINY)
    independent = sparse.csr_array(weights / blocks.size) @ noise.unclustered / size**2
    rest = 1 - size / blocks.size.sum()
    # A partition that is nearly the whole has no gap to learn its variance from.
    patchy = np.where(rest > 0.05, gap_variance / rest.clip(0.05), independent * noise.inflation())
    expected = np.maximum(patchy, independent)
    resampled = bootstrap_variance(observed, blocks, rng) * expected / independent.clip(TINY)
    quantile = special.stdtrit(noise.freedom, 0.975)
    value = observed.values
    if not isinstance(observed.score, ClassScore):
        relative = np.maximum(resampled / (value**2).clip(TINY), expected / max(observed.overall**2, TINY))
        factor = np.exp(quantile * np.sqrt(relative))
        return Interval(value / factor, value * factor)
    pooled = observed.overall * (1 - observed.overall)
    kish = weights.multiply(weights) @ (blocks.sample_squared_weight / blocks.size**2) / size**2
    per_sample = np.maximum(resampled / (value * (1 - value)).clip(1e-6), expected / max(pooled, 1e-6))
    return wilson(value, quantile**2 * np.where(per_sample > 1e-9, per_sample, kish))
