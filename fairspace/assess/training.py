"""What a training run adds to its results."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from .headline import Headline


@dataclass(frozen=True)
class ModelFigures(Headline):
    """One model's test figures."""

    unseen_grids: Headline | None


@dataclass(frozen=True)
class StageFigures(ModelFigures):
    """The test figures after a stage. Held-out labels alone decided whether it was kept."""

    name: str
    kind: str  # base, inputs, model, fairness or smoothing.
    kept: bool
    reason: str
    curve: Sequence[Any]  # The validation scores by epoch.


@dataclass(frozen=True)
class Change:
    """In test scores."""

    overall: float
    worst: float


@dataclass(frozen=True)
class Gain:
    """The model's gain over the base model, by its cause. The two add up to it."""

    inputs: Change  # Richer inputs, the stronger model, smoothing and clean-up.
    fairness: Change


@dataclass(frozen=True)
class TrainingSummary:
    """Its fields are keys of report.json."""

    device: str
    split: str
    uses_location: bool
    without_location: ModelFigures
    stages: list[StageFigures]
    gain: Gain
    trade: Sequence[Any]  # The validation scores at each strength of fairness training.
