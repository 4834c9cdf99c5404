"""Trains a method's stages one after another, keeping those that validation supports."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
import torch

from ..options.shared import NetworkOptions
from ..progress import Progress
from .device import gains_from_bfloat16, takes_fast_path
from .loop import Budget, Fit, fit
from .methods import Stage
from .networks import Architecture, Network
from .steps import Schedule
from .strategy import FairStrategy, Strategy
from .task import Scorer, Task

BASE_STAGE = Stage("base", Strategy(), 1)
# The best partitions of a noisy validation set fall by about this much by regression to the mean alone.
CHANCE_FALL = 0.01
# Fewer samples train in batches so small that converting them costs more than it saves.
FEWEST_FOR_BFLOAT16 = 2**15


@dataclass(frozen=True)
class StageResult:
    """What came of a stage. `network` is the model after it, which is the one before it if it was turned down."""

    name: str
    network: Network
    objection: str
    fit: Fit

    @property
    def kept(self) -> bool:
        return not self.objection


@dataclass(frozen=True)
class Trainer:
    """One task, and the settings that all its stages share."""

    task: Task
    shape: Architecture
    options: NetworkOptions
    device: torch.device
    seed: int
    input_noise: float = 0.0
    initial: Network | None = None  # A pre-trained network to start from.

    def run(self, stages: list[Stage], progress: Progress) -> list[StageResult]:
        """The base model's step, then each stage's."""
        share = 1 / (1 + sum(stage.length for stage in stages))
        base = self.train_base(progress.part(0, share))
        return [base, *self.refine(base.network, stages, progress.part(share, 1))]

    def train_base(self, progress: Progress) -> StageResult:
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(self.seed)
            untrained = self.initial or Network(self.shape).to(self.device)
        result = self.train(BASE_STAGE, untrained, untrained, progress)
        return StageResult("base", result.network or untrained, "", result)

    def refine(self, base: Network, stages: list[Stage], progress: Progress) -> list[StageResult]:
        scorer, network, steps = self.task.validator, base, []
        original = latest = scorer.predict(base)
        ends = np.cumsum([0, *(stage.length for stage in stages)])
        for number, stage in enumerate(stages):
            result = self.train(stage, network, base, progress.part(*ends[number : number + 2] / ends[-1]))
            predicted = scorer.predict(result.network) if result.network else None
            objection = object_to(stage, scorer, predicted, latest, original)
            if result.network and predicted is not None and not objection:
                network, latest = result.network, predicted
            steps.append(StageResult(stage.name, network, objection, result))
        return steps

    def train(self, stage: Stage, previous: Network, base: Network, progress: Progress) -> Fit:
        options = self.options
        schedule = self.schedule(max(round(stage.length * options.epochs), 1))
        budget = (
            None if stage.alpha is None else Budget(self.task.validator(base), stage.alpha, options.t_wait)
        )
        rng = np.random.default_rng([self.seed, *stage.name.encode()])
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(int(rng.integers(2**31)))
            start = previous.widened(stage.context, stage.position)
            return fit(
                start,
                self.task,
                stage.strategy,
                schedule,
                rng,
                progress.part(0, 1, f"Training: {stage.name}"),
                budget,
            )

    def schedule(self, epochs: int) -> Schedule:
        options, captured = self.options, takes_fast_path(self.device, self.options.fast_gpu)
        return Schedule(
            epochs, options.learning_rate, options.batch_size, self.input_noise, self._in_bfloat16, captured
        )

    @property
    def _in_bfloat16(self) -> bool:
        # The CPU's LSTM has no bfloat16 form to fall back on.
        if self.shape.periods:
            return False
        if self.options.precision != "auto":
            return self.options.precision == "bfloat16"
        large = len(self.task.training) >= FEWEST_FOR_BFLOAT16
        return large and gains_from_bfloat16(self.device, self.options.fast_gpu)

    def on(self, training: np.ndarray, validation: np.ndarray) -> Trainer:
        """The same settings for other rows of the samples."""
        return replace(self, task=replace(self.task, training=training, validation=validation))


def object_to(
    stage: Stage, scorer: Scorer, new: np.ndarray | None, previous: np.ndarray, original: np.ndarray
) -> str:
    """Why validation turns a stage down, if it does, from the predictions after it, before it and of the base."""
    base = scorer.scores(original)
    scores = None if new is None else scorer.scores(new)
    if (
        new is None
        or scores is None
        or (stage.alpha is not None and not Budget(base, stage.alpha, 1).holds(scores))
    ):
        return "it did not keep the accuracy budget on validation data"
    if (stage.context or stage.position) and scorer.gain(new, previous) < stage.least_gain:
        return "validation showed no clear gain"
    if stage.strategy.cost(scores, base) >= stage.strategy.cost(scorer.scores(previous), base):
        return "it was no better on validation data"
    if isinstance(stage.strategy, FairStrategy) and base.score.higher_is_better:
        excused = max(CHANCE_FALL + (stage.alpha or 0), scores.overall - base.overall)
        if scores.best_fifth_gain(base) < -excused:
            return "it harmed the best partitions on validation data"
    return ""


def tell_choices(steps: list[StageResult], progress: Progress) -> None:
    for step in steps[1:]:
        progress.say(
            f"Kept the {step.name} stage."
            if step.kept
            else f"Dropped the {step.name} stage: {step.objection}."
        )
    if len(steps) > 1 and not any(step.kept for step in steps[1:]):
        progress.say(
            "Nothing was fairer than the base model on validation data, so the base model is returned."
        )
