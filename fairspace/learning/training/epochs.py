"""Draws the batches of an epoch."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from ..device import CPU
from .backprop import LANES
from .task import Task

FEWEST_STEPS = 40
USUAL_STEPS = 64
SMALLEST_BATCH = 64
LARGEST_BATCH = 1024
# Chances are summed as whole numbers with this total, since a GPU's running sum of floats varies between runs.
LADDER_HEIGHT = 2**52


@dataclass(frozen=True)
class Epoch:
    """Sample indices, cut into batches that each train at a share of the current learning rate."""

    rows: Tensor
    sizes: list[int]
    rates: list[float]  # A negative rate climbs the loss.
    targets: Tensor | None = None  # For all samples, in place of the true ones.
    penalised: bool = True


@dataclass(frozen=True)
class Sampler:
    """Draws an epoch's worth of training samples: one pass, but at least 40 steps and at most the task's limit."""

    task: Task
    rng: np.random.Generator
    batch_size: int
    device: torch.device = CPU  # Where the draws are made.

    @classmethod
    def of(
        cls, task: Task, rng: np.random.Generator, batch_size: int | None, device: torch.device = CPU
    ) -> Sampler:
        one_pass = min(len(task.training), task.most_draws)
        usual = int(np.clip(one_pass // USUAL_STEPS, SMALLEST_BATCH, LARGEST_BATCH)) // LANES * LANES
        return cls(task, rng, batch_size or usual, device)

    @property
    def steps(self) -> int:
        one_pass = min(len(self.task.training), self.task.most_draws)
        fewest_draws = FEWEST_STEPS * min(self.batch_size, LARGEST_BATCH)
        return -(-max(one_pass, fewest_draws) // self.batch_size)

    def mixed(self, atom_weights: np.ndarray | None = None, emphasis: np.ndarray | None = None) -> Epoch:
        """Batches from everywhere, drawn by the weight of each atom, times any emphasis on each training sample."""
        if atom_weights is None and emphasis is None:
            ladder = self._plain_ladder
        else:
            chances = self._chances
            if atom_weights is not None:
                chances = chances * self._tensor(atom_weights)[self._atoms]
            if emphasis is not None:
                chances = chances * self._tensor(emphasis)
            ladder = _ladder(chances)
        drawn = self._draw(ladder)
        steps = len(drawn) // self.batch_size
        return Epoch(self._rows[drawn], sizes=[self.batch_size] * steps, rates=[1.0] * steps)

    def by_partition(self, partition_of_atom: np.ndarray, rates: np.ndarray) -> Epoch:
        """Batches that each hold one partition's samples and train at its rate. Those at rate 0 are left out."""
        drawn = self._draw(self._plain_ladder)
        # Samples outside every partition are numbered -1, and so come first.
        partition = self._tensor(partition_of_atom).long()[self._atoms[drawn]] + 1
        counts = partition.bincount(minlength=len(rates) + 1).tolist()
        by_partition = self._rows[drawn[partition.argsort(stable=True)]].split(counts)[1:]
        # A partition's batches differ in size by at most one, so that no step rests on a few samples.
        batches = [
            (batch, float(rate))
            for own, rate in zip(by_partition, rates)
            if rate and len(own)
            for batch in own.tensor_split(-(-len(own) // self.batch_size))
        ]
        batches = [batches[index] for index in self.rng.permutation(len(batches))]
        return Epoch(
            torch.cat([self._rows[:0], *(batch for batch, _ in batches)]),
            sizes=[len(batch) for batch, _ in batches],
            rates=[rate for _, rate in batches],
        )

    def _tensor(self, values: np.ndarray) -> Tensor:
        return torch.as_tensor(values, device=self.device)

    @cached_property
    def _rows(self) -> Tensor:
        return self._tensor(self.task.training)

    @cached_property
    def _atoms(self) -> Tensor:
        return self._tensor(self.task.samples.atoms[self.task.training]).long()

    @cached_property
    def _chances(self) -> Tensor:
        return self._tensor(self.task.samples.chances[self.task.training]).double()

    @cached_property
    def _plain_ladder(self) -> Tensor:
        return _ladder(self._chances)

    def _draw(self, ladder: Tensor) -> Tensor:
        """Places among the training samples, by systematic sampling, which repeats none more than its weight demands."""
        height = int(ladder[-1])
        if not height:
            return self._rows[:0]
        draws = self.steps * self.batch_size
        generator = torch.Generator(self.device).manual_seed(int(self.rng.integers(2**31)))
        jitter = torch.rand(draws, generator=generator, dtype=torch.float64, device=self.device)
        rungs = (jitter + torch.arange(draws, device=self.device)) * (height / draws)
        drawn = torch.searchsorted(ladder, rungs.long(), right=True).clamp_(max=len(ladder) - 1)
        return drawn[torch.randperm(draws, generator=generator, device=self.device)]


def _ladder(chances: Tensor) -> Tensor:
    shares = chances / chances.sum().clamp(min=1e-200)
    return (shares * LADDER_HEIGHT).long().cumsum(0)
