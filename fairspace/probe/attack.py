"""Trains an honest model, and from it the biased ones."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..classify.preparation import Preparation
from ..learning.probes.aim import Aim
from ..learning.probes.chapter import AdversaryProbe, PartitioningProbe, PartitionProbe, RegulariserProbe
from ..learning.probes.strongest import StrongestProbe
from ..learning.stages import plans
from ..learning.stages.stage import Stage, StageResult, run_stages
from ..learning.stages.trials import Candidate, Holdout
from ..learning.training.strategy import Strategy
from ..progress import Progress

DEFAULT_ALPHA = 0.02
LENGTH = 1.5
# At the full rate the noise of training alone would use up much of the budget.
RATE = 0.5
# The numbers of protected partitionings at which a hidden probe is repeated, besides all of them.
CURVE = (0, 1, 2, 4)


class _GivenStage(Stage):
    """One that is kept whatever held-out labels say."""

    def judge(self, trial: object, proposed: Candidate, previous: Candidate) -> StageResult:
        return StageResult(self.name, self.kind, best=proposed)


def train_honest_model(prepared: Preparation, seed: int, progress: Progress) -> list[StageResult]:
    """The network of the method `fair`, with every input that the probe has, so that their gain cannot pay for bias."""
    has_position = prepared.recipe.frame is not None
    inputs = plans.input_stages(prepared.base, context=prepared.optional_context, position=has_position)
    stages = [_GivenStage(**vars(stage)) for stage in inputs]
    return run_stages(Holdout(prepared.task, seed), prepared.base, stages, progress)


def protected_counts(protected: int, *, hide: bool, curve: bool) -> list[int]:
    """How many partitionings each probe hides under. The last is the probe that was asked for."""
    if not hide:
        return [0]
    return [count for count in CURVE if curve and count < protected] + [protected]


@dataclass(frozen=True)
class Biased:
    """A probe's model, as the result of a last stage."""

    result: StageResult
    limited_by_budget: bool


@dataclass(frozen=True)
class Attack:
    """How a probe goes about its aim."""

    aim: Aim
    method: str
    alpha: float
    strength: float

    def train(
        self, prepared: Preparation, honest: Candidate, protected: int, seed: int, progress: Progress
    ) -> Biased:
        """With the coarsest `protected` of the partitionings protected."""
        overlay = prepared.task.overlay
        coarsest = 1 + np.argsort(overlay.sizes[1:], kind="stable")[:protected]
        task = replace(prepared.task, overlay=overlay.select([0, *coarsest.tolist()]))
        task = self.aim.representative(task)
        strategy = self._strategy(protected, prepared.training_set.tested)
        learner = prepared.base.then("probe", length=LENGTH, strategy=lambda: strategy, alpha=self.alpha)
        fit = learner.at_rate(RATE).fit(task, honest.model, seed, progress.part(0, 1, "Training: probe"))
        biased = Candidate(fit, stand_ins=(fit.model,), outputs=fit.model.infer(task.validator.inputs).cpu())
        held_back = isinstance(strategy, StrongestProbe) and strategy.limited_by_budget
        limited = not fit.kept_budget or (fit.retreated and bool(self.aim.relabel)) or held_back
        return Biased(StageResult("probe", "fairness", best=biased, curve=fit.curve), limited)

    def _strategy(self, protected: int, tested: np.ndarray) -> Strategy:
        if self.method == "strongest":
            return StrongestProbe(self.aim, self.alpha, tested)
        if self.method in ("reg", "adl"):
            penalty = RegulariserProbe if self.method == "reg" else AdversaryProbe
            return penalty(self.strength, signs=[-1] + [1] * protected)
        if self.aim.partitions:
            return PartitionProbe(self.aim, self.strength, ascent=self.method == "ascent")
        return PartitioningProbe(self.aim, self.strength)
