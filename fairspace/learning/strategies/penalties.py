"""The baselines of He et al., section 18.4.5.2, which add a term to the loss.

Each step takes the next partitioning in turn. A sign of -1 for a partitioning rewards bias on it instead.
"""

from __future__ import annotations

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from ...fairness.overlay import OUTSIDE
from ...fairness.scores import ClassScore, Score
from ..models.network import Network
from ..training.epochs import Sampler
from ..training.losses import one_hot
from ..training.strategy import Batch, FairStrategy
from .referee import shuffled_passes

REG_WEIGHT = 10
ADL_WEIGHT = 0.3
DISCRIMINATOR_WIDTH = 32


def reverse_gradient(values: Tensor, weight: float) -> Tensor:
    """The same values, whose gradient flows back times -weight (Ganin et al. 2016)."""
    return (1 + weight) * values.detach() - weight * values


def soft_counts(score: Score, outputs: Tensor, targets: Tensor) -> Tensor:
    """Each sample's counts for the score, in a form that has a gradient."""
    if not isinstance(score, ClassScore):
        squared_errors = (outputs[:, 0] - targets).square() + 1e-8
        return torch.stack([torch.ones_like(targets), squared_errors], 1)
    chances = outputs.softmax(1)
    truth = one_hot(targets, outputs.shape[1])
    hits = chances * truth
    return torch.cat([hits, truth - hits, chances - hits], 1)


class Penalty(FairStrategy):
    """What both penalties need: the partition of each sample in a batch."""

    has_penalty = True

    def __init__(self, strength: float = 1, signs: Sequence[int] | None = None) -> None:
        self.strength = strength
        self.signs = signs

    def start(self, network: Network, sampler: Sampler) -> list[nn.Parameter]:
        task = sampler.task
        self.score = task.score
        self.sizes = task.overlay.sizes
        self.table = torch.from_numpy(task.overlay.table).long().to(network.device)
        self.atoms = torch.from_numpy(task.samples.atoms).long().to(network.device)
        self.turns = shuffled_passes(len(self.sizes), sampler.rng)
        return []

    def next_turn(self, batch: Batch) -> tuple[int, Tensor, float]:
        """The partitioning, each sample's partition in it, and the signed strength."""
        turn = next(self.turns)
        sign = self.signs[turn] if self.signs else 1
        return turn, self.table[self.atoms[batch.rows], turn], sign * self.strength


class Regulariser(Penalty):
    """REG: 10 times Eq. 18.1 on the soft score, centred on the base model's own soft score."""

    def start(self, network: Network, sampler: Sampler) -> list[nn.Parameter]:
        referee = sampler.task.referee
        truth = torch.from_numpy(referee.truth).to(network.device)
        counts = sum(
            soft_counts(referee.score, network.infer(referee.inputs[piece]), truth[piece]).sum(0)
            for piece in network.pieces(len(truth))
        )
        self.target = referee.score.value(counts)
        return super().start(network, sampler)

    def penalty(self, batch: Batch) -> Tensor:
        turn, partition, strength = self.next_turn(batch)
        counts = soft_counts(self.score, batch.outputs, batch.targets)
        # The first row takes the samples outside every partition. On CUDA index_add would vary between runs.
        totals = counts.new_zeros(self.sizes[turn] + 1, counts.shape[1])
        totals = totals.index_put((partition + 1,), counts, accumulate=True)[1:]
        present = totals.detach().sum(1) > 0
        distance: Tensor = (self.score.value(totals + ~present[:, None]) - self.target).abs()
        return REG_WEIGHT * strength * (distance * present).sum() / present.sum().clamp(min=1)


class Adversary(Penalty):
    """ADL: one discriminator per partitioning tells partitions from the embedding, which learns to fool it."""

    def start(self, network: Network, sampler: Sampler) -> list[nn.Parameter]:
        self.discriminators = nn.ModuleList(
            nn.Sequential(
                nn.Linear(network.head.in_features, DISCRIMINATOR_WIDTH),
                nn.ReLU(),
                nn.Linear(DISCRIMINATOR_WIDTH, partitions),
            )
            for partitions in sampler.task.overlay.sizes
        ).to(network.device)
        return [*super().start(network, sampler), *self.discriminators.parameters()]

    def penalty(self, batch: Batch) -> Tensor:
        turn, partition, strength = self.next_turn(batch)
        guesses = self.discriminators[turn](reverse_gradient(batch.embedding, ADL_WEIGHT * strength))
        total = functional.cross_entropy(guesses, partition, ignore_index=OUTSIDE, reduction="sum")
        return total / len(partition)
