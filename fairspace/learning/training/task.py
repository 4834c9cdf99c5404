"""What a model is fitted to, and what fitting gives."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from torch import Tensor, nn

from ...fairness.overlay import Overlay
from ...fairness.scores import Score
from ...progress import Progress
from ..models.interface import Model
from ..models.network import Network
from .losses import Loss, cross_entropy
from .samples import Samples
from .scorer import MOST_SCORED, Scorer, at_most

MOST_DRAWS = 300_000


class Guide(ABC):
    """A further loss that belongs to the problem, whatever the method, such as a law of physics."""

    def start(self, network: Network) -> list[nn.Parameter]:
        """Returns any parameters of its own."""
        return []

    @abstractmethod
    def loss(self, network: Network, embedding: Tensor) -> Tensor:
        """`embedding` is that of the current batch."""


@dataclass(frozen=True)
class Task:
    """A classification problem, or a regression if the score is no ClassScore."""

    samples: Samples
    training: np.ndarray  # Rows of the samples.
    validation: np.ndarray
    overlay: Overlay
    score: Score
    loss: Loss = cross_entropy
    most_draws: int = MOST_DRAWS  # Per epoch.
    guides: tuple[Guide, ...] = ()

    def scorer(self, rows: np.ndarray) -> Scorer:
        return Scorer(self.samples, rows, self.overlay, self.score)

    @cached_property
    def referee(self) -> Scorer:
        return self.scorer(at_most(self.training, MOST_SCORED))

    @cached_property
    def validator(self) -> Scorer:
        return self.scorer(self.validation)


@dataclass(frozen=True)
class Check:
    """The validation scores after an epoch."""

    epoch: int
    overall: float
    spread: float
    reconditioned: bool


@dataclass(frozen=True)
class Fit:
    """A fitted model, and how the fitting went."""

    model: Model
    kept_budget: bool = True  # If not, `model` is the one that fitting started from.
    retreated: bool = False
    curve: list[Check] = field(default_factory=list)


class Learner(ABC):
    """A way of fitting one kind of model to weighted samples."""

    @abstractmethod
    def fit(self, task: Task, start: Model | None, seed: int, progress: Progress) -> Fit:
        """Fit the task's training samples, each weighted by its chance. `start` is a model to go on from."""
