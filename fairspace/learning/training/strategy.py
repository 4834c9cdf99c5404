"""What a method decides. The loop does the rest."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

from torch import Tensor, nn

from ...fairness.measures import Scores
from ..models.network import Network
from .epochs import Epoch, Sampler
from .objectives import accuracy, parity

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

    has_penalty = False
    retreats = False  # Whether a last checkpoint that breaks the budget is moved back until it holds.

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
        """An addition to the prediction loss, if `has_penalty`."""
        return 0

    def merit(self, scores: Scores, start: Scores) -> float:
        """What the choice of checkpoint maximises, on validation data."""
        return accuracy(scores, start)


class FairStrategy(Strategy):
    """A method whose checkpoints are chosen for parity between places."""

    def merit(self, scores: Scores, start: Scores) -> float:
        return parity(scores, start)
