"""The bi-level method of He et al., sections 18.3 and 18.4.2."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
from torch import nn

from ..models.network import Network
from ..training.epochs import Epoch, Sampler
from ..training.strategy import FairStrategy, Referee


def lagging_rates(lag: np.ndarray) -> np.ndarray:
    """He et al., Eq. 18.4 and 18.5, scaled by the largest lag so that no rate is negative or undefined."""
    gap = np.nan_to_num(lag).clip(0)
    return gap / gap.max() if gap.any() else gap


def shuffled_passes(count: int, rng: np.random.Generator) -> Iterator[int]:
    """Partitionings in random order, each once before any comes again."""
    while True:
        yield from rng.permutation(count).tolist()


class RefereeRates(FairStrategy):
    """Each epoch, one partitioning's laggards train at rates set by how far they trail the base model."""

    def __init__(self, strength: float = 1) -> None:
        self.top_rate = strength / 2

    def start(self, network: Network, sampler: Sampler) -> list[nn.Parameter]:
        self.target = sampler.task.referee(network).overall
        self.turns = shuffled_passes(len(sampler.task.overlay.sizes), sampler.rng)
        return []

    def plan(self, referee: Referee, sampler: Sampler) -> Epoch:
        overlay = sampler.task.overlay
        turn = next(self.turns)
        rates = lagging_rates(referee().lag(self.target)[overlay.slices[turn]])
        return sampler.by_partition(overlay.table[:, turn], self.top_rate * rates)
