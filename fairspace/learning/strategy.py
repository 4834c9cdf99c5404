"""What a method decides. The loop does the rest."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from torch import Tensor, nn

from ..fairness.measures import Scores, mean_of_known
from .epochs import Epoch, Sampler
from .networks import Network

Referee = Callable[[], Scores]


@dataclass(frozen=True)
class Batch:
    """One step's samples, and what the network made of them."""

    rows: Tensor
    targets: Tensor
    embedding: Tensor
    outputs: Tensor


class Strategy:
    """Plain training, for overall accuracy alone. Methods override the parts that they change."""

    retreats = False  # Whether a last checkpoint that breaks the budget is moved back toward the start until it holds.

    def start(self, network: Network, sampler: Sampler) -> list[nn.Parameter]:
        """Called once with the network as it stands. Returns any parameters of the strategy's own."""
        return []

    def plan(self, referee: Referee, sampler: Sampler) -> Epoch:
        """The next epoch. `referee()` scores the network on the training samples."""
        return sampler.mixed()

    def recondition(self, sampler: Sampler) -> Epoch:
        """An epoch for overall accuracy alone (He et al., Definition 18.4.1)."""
        return replace(sampler.mixed(), penalised=False)

    def penalty(self, batch: Batch) -> Tensor | float:
        """An addition to the prediction loss."""
        return 0

    def cost(self, scores: Scores, base: Scores) -> float:
        """What the choice of checkpoint minimises, on validation data."""
        return -scores.score.sign * scores.overall


class FairStrategy(Strategy):
    """A method whose checkpoints are chosen for fairness."""

    def cost(self, scores: Scores, base: Scores) -> float:
        return unfairness(scores, base)


def unfairness(scores: Scores, base: Scores) -> float:
    """Spread and shortfall, less a quarter of the pooled score, so that lifting counts for more than levelling."""
    gaps = np.nan_to_num(mean_of_known(scores.spread() + scores.shortfall(base)))
    return float(gaps) - scores.score.sign * scores.overall / 4
