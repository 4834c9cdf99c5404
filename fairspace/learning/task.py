"""What the loop trains on: samples, the loss, and the exact scoring of a network."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from ..fairness.measures import Scores
from ..fairness.overlay import Overlay
from ..fairness.scores import TINY, ClassScore, Score, count_by
from .device import CPU
from .networks import Inputs, Network

# Validation and the referee only compare models, so they can use partitions too thin to report on.
FEWEST_JUDGED_UNITS = 3
MOST_JUDGED = 150_000


@dataclass(frozen=True)
class Samples:
    """Inputs and targets, with each sample's atom and unit, and how often it is drawn and how much it counts."""

    inputs: Inputs
    targets: Tensor
    atoms: np.ndarray
    units: np.ndarray
    chances: np.ndarray
    weights: np.ndarray


class Guide:
    """A further loss that belongs to the problem, whatever the method, such as a law of physics."""

    def start(self, network: Network) -> list[nn.Parameter]:
        """Returns any parameters of its own."""
        return []

    def loss(self, network: Network, embedding: Tensor) -> Tensor:
        """`embedding` is that of the current batch."""
        raise NotImplementedError


@dataclass(frozen=True)
class Scorer:
    """Scores a network exactly, partition by partition, on a fixed set of samples."""

    task: Task
    rows: np.ndarray

    @cached_property
    def units(self) -> np.ndarray:
        """The independent units in each partition."""
        samples = self.task.samples
        return self.task.overlay.count_units(samples.atoms[self.rows], samples.units[self.rows])

    @cached_property
    def inputs(self) -> Inputs:
        inputs = self.task.samples.inputs
        return inputs[torch.from_numpy(self.rows).to(inputs.values.device)]

    @cached_property
    def truth(self) -> np.ndarray:
        return self.task.samples.targets.cpu().numpy()[self.rows]

    def predict(self, network: Network) -> np.ndarray:
        return self._decide(network).cpu().numpy()

    def scores(self, predicted: np.ndarray | Tensor) -> Scores:
        task, (truth, weights, *atoms) = self.task, self._kept
        terms = task.score.terms(truth, task.kept(predicted))
        counts = task.overlay.add_up(
            count_by(own, len(group.table), task.score, terms, weights, torch.bincount).cpu().numpy()
            for own, (_, group) in zip(atoms, task.overlay.groups)
        )
        return Scores.from_counts(task.score, task.overlay, counts, self.units >= FEWEST_JUDGED_UNITS)

    def __call__(self, network: Network) -> Scores:
        return self.scores(self._decide(network))

    def _decide(self, network: Network) -> Tensor:
        pieces = network.pieces(len(self.rows))
        return torch.cat([self.task.decide(network.infer(self.inputs[piece])) for piece in pieces])

    @cached_property
    def _kept(self) -> list[Tensor]:
        """The truth, the weights, and each sample's atom in every group of partitionings."""
        samples = self.task.samples
        atoms = (to[samples.atoms[self.rows]] for to, _ in self.task.overlay.groups)
        return [self.task.kept(one) for one in (self.truth, samples.weights[self.rows], *atoms)]

    def gain(self, new: np.ndarray, old: np.ndarray) -> float:
        """How much better one set of predictions scores than another, in standard errors paired by unit."""
        samples, score = self.task.samples, self.task.score
        units, unit = np.unique(samples.units[self.rows], return_inverse=True)
        terms = (score.terms(self.truth, predicted) for predicted in (new, old))
        after, before = (
            count_by(unit, len(units), score, found, samples.weights[self.rows]) for found in terms
        )
        error = np.linalg.norm(score.influence(after) - score.influence(before)) / score.size(after).sum()
        return float(score.sign * (score.value(after.sum(0)) - score.value(before.sum(0))) / max(error, TINY))


@dataclass(frozen=True)
class Task:
    """A classification problem, or a regression if the score is no ClassScore. It never holds a test label."""

    samples: Samples
    training: np.ndarray
    validation: np.ndarray
    overlay: Overlay
    score: Score
    dice: bool = False
    most_draws: int = 300_000  # Per epoch.
    guides: tuple[Guide, ...] = ()
    counting_device: torch.device = CPU  # Where epochs are drawn and scores counted.

    def kept(self, values: np.ndarray | Tensor) -> Tensor:
        return torch.as_tensor(values, device=self.counting_device)

    @cached_property
    def referee(self) -> Scorer:
        return Scorer(self, self.training[:: -(-len(self.training) // MOST_JUDGED)])

    @cached_property
    def validator(self) -> Scorer:
        return Scorer(self, self.validation)

    def decide(self, outputs: Tensor) -> Tensor:
        return best_class(outputs) if isinstance(self.score, ClassScore) else outputs[:, 0]

    def loss(self, outputs: Tensor, targets: Tensor) -> Tensor:
        if not isinstance(self.score, ClassScore):
            return functional.mse_loss(outputs[:, 0], targets)
        if not self.dice:
            return functional.cross_entropy(outputs, targets)
        # Soft Dice in Milletari's form, whose squares keep a gradient for classes that are not yet predicted.
        chances = outputs.softmax(1)
        truth = _one_hot(targets, outputs.shape[1])
        support = truth.sum(0)
        dice = 2 * (chances * truth).sum(0) / (chances.square().sum(0) + support).clamp(min=1e-6)
        return 1 - (dice * support).sum() / len(targets)

    def soft_counts(self, outputs: Tensor, targets: Tensor) -> Tensor:
        """Each sample's counts for the score, in a form that has a gradient."""
        if not isinstance(self.score, ClassScore):
            return torch.stack([torch.ones_like(targets), (outputs[:, 0] - targets).square() + 1e-8], 1)
        chances = outputs.softmax(1)
        truth = _one_hot(targets, outputs.shape[1])
        hits = chances * truth
        return torch.cat([hits, truth - hits, chances - hits], 1)


def _one_hot(targets: Tensor, classes: int) -> Tensor:
    return (targets[:, None] == torch.arange(classes, device=targets.device)).float()


def best_class(outputs: Tensor) -> Tensor:
    # On the CPU numpy's argmax is several times faster than torch's.
    return torch.from_numpy(outputs.numpy().argmax(1)) if outputs.is_cpu else outputs.argmax(1)
