"""Intervals for the partitions' scores from a probability sample, in which errors' patches play no part."""

from __future__ import annotations

import numpy as np
from scipy import sparse, special

from ..audit import Audit
from ..scores import TINY, ClassScore
from .bounds import Interval, share_interval, wilson
from .sample import Sample

# A partition's own design effect gets half the say once it has this many of the rarer outcome, hit or miss.
HALF_SAY = 20


def score_intervals(audit: Audit, score: ClassScore, sample: Sample) -> Interval:
    """Wilson's interval at the effective sample size (Kott and Carr 1997), for each partition."""
    weights = audit.weights_by(audit.blocks.tally.unit, len(sample))
    variance = sample.variance(audit.pulls(audit.blocks.tally.unit, len(sample)))
    if score.single is not None:
        return _one_class(audit, score, sample, weights=weights, variance=variance)
    values = audit.scores.values
    inverse_size = _inverse_size(weights)
    unseen = sample.unseen_in(weights)
    effect = np.ones(len(values))
    for part in audit.overlay.slices:
        effect[part] = _design_effects(values[part], variance[part], inverse_size[part])
    interval = wilson(values, sample.quantiles(weights) ** 2 * inverse_size * effect * unseen)
    return interval if score.is_share_of_all else _allow_for_unmet_classes(interval, audit, score, unseen)


def _inverse_size(weights: sparse.csr_array) -> np.ndarray:
    """One over Kish's effective number of units."""
    inverse: np.ndarray = weights.power(2).sum(1) / weights.sum(1).clip(TINY) ** 2
    return inverse


def _design_effects(values: np.ndarray, variance: np.ndarray, inverse_size: np.ndarray) -> np.ndarray:
    """The variance over the binomial one. Few points measure that poorly, so it leans on the partitioning's."""
    share = np.nan_to_num(values)
    own = variance / (share * (1 - share) * inverse_size).clip(TINY)
    evidence = np.minimum(share, 1 - share) / inverse_size.clip(TINY)
    pooled = (evidence @ own + HALF_SAY / 4) / (evidence.sum() + HALF_SAY / 4)
    effects: np.ndarray = (evidence * own + HALF_SAY * pooled) / (evidence + HALF_SAY)
    return effects


def _one_class(
    audit: Audit, score: ClassScore, sample: Sample, weights: sparse.csr_array, variance: np.ndarray
) -> Interval:
    """By way of the Jaccard index, which is a share: the hits among all samples that involve the class."""
    hits, truths, predictions = (part[:, score.single] for part in score.parts(audit.counts[1]))
    involved = (truths + predictions - hits).clip(TINY)
    f1 = audit.scores.values
    unseen = sample.unseen_in(weights)
    step = weights.max(axis=1).toarray().ravel() * unseen / involved
    slope = 2 / (2 - f1) ** 2
    tail = special.ndtr(-sample.quantiles(weights))
    variance = variance * unseen * slope**2
    low, high = share_interval(f1 / (2 - f1), variance, step_down=step, step_up=step, tail=tail)
    return Interval(2 * low / (1 + low), 2 * high / (1 + high))


def _allow_for_unmet_classes(
    interval: Interval, audit: Audit, score: ClassScore, unseen: np.ndarray
) -> Interval:
    """Macro F1 counts every class alike, and one that the sample has not met may score anything."""
    _, truths, predictions = score.parts(audit.counts[1])
    met = np.where(unseen > 0, (truths + predictions > 0).mean(1), 1)
    return Interval(interval.low * met, interval.high * met + 1 - met)


def change_intervals(audit: Audit, other: Audit, sample: Sample) -> Interval:
    """For one map's score less another's, on the same units. Where both are right or both wrong, chance cancels."""
    unit = audit.blocks.tally.unit
    weights = audit.weights_by(unit, len(sample))
    pulls = audit.pulls(unit, len(sample)) - other.pulls(other.blocks.tally.unit, len(sample))
    # One more unit in favour of each map (Bonett and Price 2012), so that agreement so far is no certainty.
    variance = (sample.variance(pulls) + 2 * _inverse_size(weights) ** 2) * sample.unseen_in(weights)
    margin = sample.quantiles(weights) * np.sqrt(variance)
    change = audit.scores.values - other.scores.values
    return Interval(change - margin, change + margin)
