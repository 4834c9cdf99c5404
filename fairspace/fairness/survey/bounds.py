"""Intervals for shares, which stay within 0 to 1 and have width even where nothing was seen."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy import special

from ..scores import TINY
from .sample import ALPHA

# How much of one more observation a bound allows for. 1 is Clopper and Pearson's, and a half is mid-p.
UNSEEN_PART = 0.5


class Interval(NamedTuple):
    """Lower and upper bounds."""

    low: np.ndarray
    high: np.ndarray


def wilson(share: np.ndarray, spread: np.ndarray) -> Interval:
    """Wilson's (1927) interval; `spread` is z squared over the effective sample size."""
    half = np.sqrt(spread * share * (1 - share) + spread**2 / 4)
    centre = share + spread / 2
    return Interval(
        low=((centre - half) / (1 + spread)).clip(0, 1),
        high=((centre + half) / (1 + spread)).clip(0, 1),
    )


def beta_quantile(mean: np.ndarray, variance: np.ndarray, level: np.ndarray | float) -> np.ndarray:
    """Of a share with this mean and variance, as if from a binomial count; the mean if there is no variance."""
    inside = mean.clip(TINY, 1 - TINY)
    size = (inside * (1 - inside) / variance.clip(TINY**2)).clip(1, 1e9)
    quantile = special.betaincinv(inside * size, (1 - inside) * size, level).round(12)
    return np.where((variance > 0) & (mean > 0) & (mean < 1), quantile, mean)


def share_interval(
    share: np.ndarray,
    variance: np.ndarray,
    step_down: np.ndarray,
    step_up: np.ndarray,
    tail: np.ndarray | float = ALPHA / 2,
) -> Interval:
    """For a weighted share. The steps are what one more observation against it, or for it, could weigh.

    A sample that has met no case of a rare kind shows no variance, and Wald's interval collapses. So the upper
    bound allows for a case that was just missed, as Fay and Feuer's (1997) does, and the lower for the opposite.
    """
    low = _lower_bound(share, variance, step_down, tail)
    high = 1 - _lower_bound(1 - share, variance, step_up, tail)
    return Interval(np.minimum(low, share), np.maximum(high, share))


def _lower_bound(
    share: np.ndarray, variance: np.ndarray, step: np.ndarray, tail: np.ndarray | float
) -> np.ndarray:
    total = 1 + UNSEEN_PART * step
    widened = (variance + UNSEEN_PART * (step * share) ** 2) / total**2
    return beta_quantile(share / total, widened, tail)
