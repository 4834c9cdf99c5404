"""Each method as a sequence of stages, any of which validation may turn down."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np
import torch

from ..fairness.measures import Scores
from ..options import NetworkOptions
from ..progress import Progress
from . import location
from .loop import Budget, Fit, Schedule, fit
from .networks import Architecture, Network
from .penalties import Adversary, Regulariser
from .referee import RefereeRates
from .strategy import Strategy
from .task import Task
from .weighting import AllGridWeights, GroupDro

BASELINES: dict[str, Callable[[float], Strategy]] = {
    "referee": RefereeRates,
    "reg": Regulariser,
    "adl": Adversary,
    "dro": GroupDro,
}
DEFAULT_ALPHA = 0.01
# With fewer independent units than this, position identifies fields rather than regions.
FEWEST_UNITS_FOR_LOCATION = 300
# The gain, in standard errors, that validation must show before an input is added.
CLEAR_GAIN = 2.0


@dataclass(frozen=True)
class Stage:
    """More training under one strategy, perhaps with more inputs."""

    name: str
    strategy: Strategy
    length: float  # As a multiple of the base epochs.
    alpha: float | None = None  # None for no constraint.
    before: int = 0
    after: int = 0


@dataclass(frozen=True)
class Step:
    """What came of a stage. `network` is the model after it, which is the one before it if it was not kept."""

    name: str
    network: Network
    kept: bool
    reason: str
    fit: Fit = field(default_factory=Fit)


def stages_of(method: str, options: NetworkOptions, neighbourhood: int, located: bool) -> list[Stage]:
    """The stages after the base model. `neighbourhood` is the number of such inputs that `fair` may add."""
    if method == "base":
        return []
    if method != "fair":
        alpha = DEFAULT_ALPHA if options.alpha is None else options.alpha
        return [Stage(method, BASELINES[method](options.strength), 2, alpha)]
    weights, alpha = AllGridWeights(options.strength), options.alpha or 0
    return [
        *[Stage("neighbourhood", Strategy(), 0.5, before=neighbourhood)] * bool(neighbourhood),
        Stage("weights", weights, 0.5, alpha),
        *[Stage("location", weights, 1, alpha, after=location.WIDTH)] * located,
    ]


@dataclass
class Trainer:
    """Trains the base model, then each stage from the last one kept."""

    task: Task
    shape: Architecture
    options: NetworkOptions
    device: torch.device
    seed: int

    def run(self, stages: list[Stage], progress: Progress, choices: list[Step] | None = None) -> list[Step]:
        """With `choices`, repeat what an earlier run kept, as when refitting on all labels."""
        stages = [Stage("base", Strategy(), 1), *stages]
        ends = np.cumsum([0, *(stage.length for stage in stages)])
        steps: list[Step] = []
        for number, stage in enumerate(stages):
            choice = choices[number] if choices else None
            if choice and not choice.kept:
                steps.append(replace(choice, network=steps[-1].network))
                continue
            part = progress.part(*ends[number : number + 2] / ends[-1], f"Training: {stage.name}")
            with torch.random.fork_rng(devices=[]):
                torch.manual_seed(self.seed * 100 + number)
                steps.append(self._train(stage, steps, part, choice))
        return steps

    def _train(self, stage: Stage, steps: list[Step], progress: Progress, choice: Step | None) -> Step:
        if stage.after and steps and not choice and self.task.training_units < FEWEST_UNITS_FOR_LOCATION:
            return Step(
                stage.name, steps[-1].network, False, "there are too few labelled places to learn it safely"
            )
        previous = steps[-1].network if steps else Network(self.shape).to(self.device)
        base = self.task.validator(steps[0].network) if steps else None
        budget = (
            None if stage.alpha is None or base is None else Budget(base, stage.alpha, self.options.t_wait)
        )
        result = fit(
            previous.widened(stage.before, stage.after), self.task, stage.strategy, self.schedule(stage),
            np.random.default_rng([self.seed, len(steps)]), progress, budget, choice.fit.epoch if choice else None,
        )  # fmt: skip
        objection = self._objection(stage, result, previous, base) if base and not choice else ""
        if result.network is None or objection:
            return Step(stage.name, previous, False, objection, result)
        return Step(stage.name, result.network, True, "", choice.fit if choice else result)

    def schedule(self, stage: Stage) -> Schedule:
        options = self.options
        return Schedule(
            max(round(stage.length * options.epochs), 1), options.learning_rate, options.batch_size
        )

    def _objection(self, stage: Stage, result: Fit, previous: Network, base: Scores) -> str:
        """Why validation turns a stage down, if it does."""
        if result.network is None or result.scores is None:
            return "no checkpoint kept the accuracy budget on validation data"
        if (stage.before or stage.after) and self.task.validator.gain(result.network, previous) < CLEAR_GAIN:
            return "validation showed no clear gain"
        if stage.strategy.cost(result.scores, base) >= stage.strategy.cost(
            self.task.validator(previous), base
        ):
            return "no checkpoint was better on validation data"
        if isinstance(stage.strategy, AllGridWeights) and result.scores.best_fifth_gain(base) < -(
            stage.alpha or 0
        ):
            return "it harmed the best partitions on validation data"
        return ""
