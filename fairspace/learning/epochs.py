"""Draws the batches of an epoch."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from .backprop import LANES
from .task import Task

FEWEST_STEPS = 40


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

    @classmethod
    def of(cls, task: Task, rng: np.random.Generator, batch_size: int | None) -> Sampler:
        usual = int(np.clip(min(len(task.training), task.most_draws) // 64, 64, 1024)) // LANES * LANES
        return cls(task, rng, batch_size or usual)

    @property
    def steps(self) -> int:
        one_pass = min(len(self.task.training), self.task.most_draws)
        return -(-max(one_pass, FEWEST_STEPS * min(self.batch_size, 1024)) // self.batch_size)

    def mixed(self, atom_weights: np.ndarray | None = None, emphasis: np.ndarray | None = None) -> Epoch:
        """Batches from everywhere, drawn by the weight of each atom, times any emphasis on each training sample."""
        rows, atoms, chances = self._training
        if atom_weights is not None:
            chances = self.task.kept(atom_weights).double()[atoms].mul_(chances)
        drawn = self._draw(chances if emphasis is None else chances * self.task.kept(emphasis))
        steps = len(drawn) // self.batch_size
        return Epoch(rows[drawn], [self.batch_size] * steps, [1.0] * steps)

    def by_partition(self, partition_of_atom: np.ndarray, rates: np.ndarray) -> Epoch:
        """Batches that each hold one partition's samples and train at its rate. Those at rate 0 are left out."""
        rows, atoms, chances = self._training
        drawn = self._draw(chances)
        # Samples outside every partition are numbered -1, and so come first.
        partition = self.task.kept(partition_of_atom).long()[atoms[drawn]] + 1
        counts = partition.bincount(minlength=len(rates) + 1).tolist()
        parts = rows[drawn[partition.argsort(stable=True)]].split(counts)[1:]
        # A partition's batches differ in size by at most one, so that no step rests on a few samples.
        batches = [
            (batch, float(rate))
            for own, rate in zip(parts, rates)
            if rate and len(own)
            for batch in own.tensor_split(-(-len(own) // self.batch_size))
        ]
        batches = [batches[index] for index in self.rng.permutation(len(batches))]
        joined = torch.cat([rows[:0], *(batch for batch, _ in batches)])
        return Epoch(joined, [len(batch) for batch, _ in batches], [rate for _, rate in batches])

    @cached_property
    def _training(self) -> tuple[Tensor, Tensor, Tensor]:
        """The training samples' rows, atoms and chances."""
        task, rows = self.task, self.task.training
        return (
            task.kept(rows),
            task.kept(task.samples.atoms[rows]).long(),
            task.kept(task.samples.chances[rows]),
        )

    def _draw(self, chances: Tensor) -> Tensor:
        """Places among the training samples, by systematic sampling, which repeats none more than its weight demands."""
        ladder, draws = chances.cumsum(0, dtype=torch.float64), self.steps * self.batch_size
        if not ladder[-1]:
            return self._training[0][:0]
        generator = torch.Generator(ladder.device).manual_seed(int(self.rng.integers(2**31)))
        rungs = (
            ladder.new_empty(draws)
            .uniform_(generator=generator)
            .add_(torch.arange(draws, device=ladder.device))
        )
        drawn = torch.searchsorted(ladder, rungs * (ladder[-1] / draws)).clamp_(max=len(ladder) - 1)
        return drawn[torch.randperm(draws, generator=generator, device=ladder.device)]
