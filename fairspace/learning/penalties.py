"""The baselines of He et al., section 18.4.5.2, which add a term to the loss.

Each step takes the next partitioning in turn. A sign of -1 for a partitioning rewards bias on it instead.
"""

from __future__ import annotations

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from ..fairness.overlay import OUTSIDE
from .epochs import Sampler
from .networks import Network
from .referee import shuffled_passes
from .strategy import Batch, FairStrategy

REG_WEIGHT = 10
ADL_WEIGHT = 0.3


def reverse_gradient(values: Tensor, weight: float) -> Tensor:
    """The same values, whose gradient flows back times -weight (Ganin et al. 2016)."""
    return (1 + weight) * values.detach() - weight * values


class Penalty(FairStrategy):
    """What both penalties need: the partition of each sample in a batch."""

    def __init__(self, strength: float = 1, signs: Sequence[int] | None = None) -> None:
        self.strength, self.signs = strength, signs

    def start(self, network: Network, sampler: Sampler) -> list[nn.Parameter]:
        self.task = sampler.task
        self.table = torch.from_numpy(self.task.overlay.table).long().to(network.device)
        self.atoms = torch.from_numpy(self.task.samples.atoms).long().to(network.device)
        self.turns = shuffled_passes(len(self.task.overlay.sizes), sampler.rng)
        return []

    def next_turn(self, batch: Batch) -> tuple[int, Tensor, float]:
        """The partitioning, each sample's partition in it, and the signed strength."""
        turn = next(self.turns)
        return (
            turn,
            self.table[self.atoms[batch.rows], turn],
            self.strength * (self.signs[turn] if self.signs else 1),
        )


class Regulariser(Penalty):
    """REG: 10 times Eq. 18.1 on the soft score, centred on the base model's own soft score."""

    def start(self, network: Network, sampler: Sampler) -> list[nn.Parameter]:
        task, scorer = sampler.task, sampler.task.referee
        truth = torch.from_numpy(scorer.truth).to(network.device)
        pieces = network.pieces(len(truth))
        counts = sum(
            task.soft_counts(network.infer(scorer.inputs[piece]), truth[piece]).sum(0) for piece in pieces
        )
        self.target = task.score.value(counts)
        return super().start(network, sampler)

    def penalty(self, batch: Batch) -> Tensor:
        turn, partition, strength = self.next_turn(batch)
        counts = self.task.soft_counts(batch.outputs, batch.targets)
        slots = self.task.overlay.sizes[turn] + 1  # The first takes the samples outside every partition.
        totals = counts.new_zeros(slots, counts.shape[1]).index_add(0, partition + 1, counts)[1:]
        present = totals.detach().sum(1) > 0
        distance: Tensor = (self.task.score.value(totals + ~present[:, None]) - self.target).abs()
        return REG_WEIGHT * strength * (distance * present).sum() / present.sum().clamp(min=1)


class Adversary(Penalty):
    """ADL: one discriminator per partitioning tells partitions from the embedding, which learns to fool it."""

    def start(self, network: Network, sampler: Sampler) -> list[nn.Parameter]:
        self.discriminators = nn.ModuleList(
            nn.Sequential(nn.Linear(network.head.in_features, 32), nn.ReLU(), nn.Linear(32, size))
            for size in sampler.task.overlay.sizes
        ).to(network.device)
        return [*super().start(network, sampler), *self.discriminators.parameters()]

    def penalty(self, batch: Batch) -> Tensor:
        turn, partition, strength = self.next_turn(batch)
        guesses = self.discriminators[turn](reverse_gradient(batch.embedding, ADL_WEIGHT * strength))
        return functional.cross_entropy(guesses, partition, ignore_index=OUTSIDE, reduction="sum") / len(
            partition
        )
