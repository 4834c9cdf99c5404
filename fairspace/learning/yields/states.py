"""The state of a crop in each span of its season, for parts that add growth up as it happens."""

from __future__ import annotations

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from .panel import Panel
from .regression import span_ends
from .scaling import Scaling

MOST_SPANS = 27


def pooled(values: Tensor) -> Tensor:
    """From samples by periods by variables to samples by spans by variables."""
    return functional.adaptive_avg_pool1d(values.mT, min(values.shape[1], MOST_SPANS)).mT


def season_states(panel: Panel, scaling: Scaling) -> Tensor:
    """In each span: the drivers, those of the span before, their running totals and the date. None looks ahead."""
    levels = pooled(scaling.levels(panel, scaling.varying))
    previous = torch.cat([levels[:, :1], levels[:, :-1]], 1)
    clock = torch.linspace(-2, 2, levels.shape[1])[:, None].expand(len(levels), -1, 1)
    return torch.cat([levels, previous, levels.cumsum(1), clock], 2)


def spans_passed(periods: int, seen: np.ndarray) -> np.ndarray:
    """For each number of periods seen, whether each span has passed."""
    return np.asarray(span_ends(periods, MOST_SPANS) <= np.reshape(seen, (-1, 1)))


def mean_by_zone(values: Tensor, zone: np.ndarray | Tensor, zones: int) -> Tensor:
    """0 for a zone with no samples."""
    zone = torch.as_tensor(zone).long()
    sums = values.new_zeros(zones, *values.shape[1:]).index_add(0, zone, values)
    counts = torch.bincount(zone, minlength=zones).clamp(min=1)
    return sums / counts.view(-1, *[1] * (values.dim() - 1))
