"""A stage, and the running of several."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from ...progress import Progress
from ..training.task import Check, Learner
from .rule import Rule
from .trials import Candidate, Trial


@dataclass(frozen=True)
class TradeStep:
    """The held-out scores after so much of a stage's change."""

    strength: float
    overall: float
    worst: float
    spread: float
    chosen: bool


@dataclass(frozen=True)
class StageResult:
    """What came of a stage. `best` is the model after it, which is the one before it if it was turned down."""

    name: str
    kind: str
    best: Candidate
    objection: str = ""
    curve: list[Check] = field(default_factory=list)
    trade: list[TradeStep] = field(default_factory=list)

    @property
    def kept(self) -> bool:
        return not self.objection


@dataclass(frozen=True)
class Stage:
    """More training of the best model so far. Other stages override `propose`, or `run`."""

    name: str
    kind: str  # What a gain is owed to: inputs, model, fairness or smoothing.
    rule: Rule
    learners: tuple[Learner, ...] = ()
    length: float = 1.0  # Its time, as a multiple of the base model's.

    def propose(self, trial: Trial, previous: Candidate, progress: Progress) -> Candidate:
        return trial.candidate(previous.recipe + self.learners, progress)

    def run(self, trial: Trial, previous: Candidate, progress: Progress) -> StageResult:
        return self.judge(trial, self.propose(trial, previous, progress), previous)

    def judge(self, trial: Trial, proposed: Candidate, previous: Candidate) -> StageResult:
        scorer = trial.scorer
        earlier = previous.outputs
        if proposed.scored is not None:
            scorer = scorer.only(proposed.scored)
            earlier = earlier[proposed.scored]
        result = StageResult(self.name, self.kind, best=proposed, curve=proposed.fit.curve)
        if proposed.fit.kept_budget:
            objection = self.rule.objection(
                scorer,
                new=scorer.decide(proposed.outputs),
                previous=scorer.decide(earlier),
            )
        else:
            objection = "no checkpoint kept the accuracy budget"
        return replace(result, best=previous, objection=objection) if objection else result


def run_stages(trial: Trial, base: Learner, stages: Sequence[Stage], progress: Progress) -> list[StageResult]:
    """The base model's result, then each stage's."""
    ends = np.cumsum([1.0, *(stage.length for stage in stages)])
    ends /= ends[-1]
    first = trial.candidate((base,), progress.part(0, ends[0], "Training: base"))
    results = [StageResult("base", "base", best=first, curve=first.fit.curve)]
    for stage, start, stop in zip(stages, ends, ends[1:]):
        part = progress.part(start, stop, f"Training: {stage.name}")
        results.append(stage.run(trial, results[-1].best, part))
    return results


def tell_choices(results: Sequence[StageResult], progress: Progress) -> None:
    later = results[1:]
    for result in later:
        if result.kept:
            progress.say(f"Kept the {result.name} stage.")
        else:
            progress.say(f"Dropped the {result.name} stage: {result.objection}.")
    if later and not any(result.kept for result in later):
        progress.say(
            "Nothing did better than the base model on held-out labels, so the base model is returned."
        )
