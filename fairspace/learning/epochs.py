"""Draws the batches of an epoch."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from torch import Tensor

from .task import Task

FEWEST_STEPS = 40


@dataclass(frozen=True)
class Epoch:
    """Sample indices, cut into batches that each train at a share of the current learning rate."""

    rows: np.ndarray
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
        return cls(
            task, rng, batch_size or int(np.clip(min(len(task.training), task.most_draws) // 64, 64, 1024))
        )

    @property
    def draws(self) -> int:
        return max(
            min(len(self.task.training), self.task.most_draws), FEWEST_STEPS * min(self.batch_size, 1024)
        )

    def mixed(self, atom_weights: np.ndarray | None = None, emphasis: np.ndarray | float = 1) -> Epoch:
        """Batches from everywhere, drawn by the weight of each atom, times any emphasis on each training sample."""
        rows = self._draw(atom_weights, emphasis)
        sizes = self._sizes(len(rows))
        return Epoch(rows, sizes, [1.0] * len(sizes))

    def by_partition(self, partition_of_atom: np.ndarray, rates: np.ndarray) -> Epoch:
        """Batches that each hold one partition's samples and train at its rate. Those at rate 0 are left out."""
        rows = self._draw(None)
        partition = partition_of_atom[self.task.samples.atoms[rows]]
        # Appending 0 gives that rate to samples outside every partition, which are numbered -1.
        kept = np.append(rates, 0)[partition] != 0
        order = np.argsort(partition[kept], kind="stable")
        rows, (present, starts) = rows[kept][order], np.unique(partition[kept][order], return_index=True)
        batches = [
            (batch, float(rates[number]))
            for number, own in zip(present, np.split(rows, starts[1:]))
            for batch in np.array_split(own, len(self._sizes(len(own))))
        ]
        batches = [batches[index] for index in self.rng.permutation(len(batches))]
        joined = np.concatenate([rows[:0], *(batch for batch, _ in batches)])
        return Epoch(joined, [len(batch) for batch, _ in batches], [rate for _, rate in batches])

    def _draw(self, atom_weights: np.ndarray | None, emphasis: np.ndarray | float = 1) -> np.ndarray:
        """Systematic sampling, which repeats no sample more than its weight demands."""
        samples, training = self.task.samples, self.task.training
        chances = samples.chances[training] * emphasis
        if atom_weights is not None:
            chances = chances * atom_weights[samples.atoms[training]]
        ladder = np.cumsum(chances, dtype=np.float64)
        if not ladder[-1]:
            return training[:0]
        rungs = (np.arange(self.draws) + self.rng.random(self.draws)) * (ladder[-1] / self.draws)
        return self.rng.permutation(training[np.searchsorted(ladder, rungs).clip(max=len(training) - 1)])

    def _sizes(self, count: int) -> list[int]:
        """Batch sizes that differ by at most one, so that no step rests on a few samples."""
        batches = -(-count // self.batch_size)
        return [(count + index) // batches for index in range(batches)]
