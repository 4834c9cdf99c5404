"""The stage of fairness training: it goes only as far toward the reweighted model as held-out labels support."""

from __future__ import annotations

from dataclasses import dataclass, replace

from ...fairness.measures import Scores, mean_of_known
from ...progress import Progress
from ..training.loop import Budget
from .stage import Stage, StageResult, TradeStep
from .trials import Candidate, Trial

STRENGTHS = (0.25, 0.5, 0.75, 1.0)


@dataclass(frozen=True)
class TradeStage(Stage):
    """Tries the models along the way from the best so far to the proposed one, and records what each costs."""

    def run(self, trial: Trial, previous: Candidate, progress: Progress) -> StageResult:
        proposed = self.propose(trial, previous, progress)
        along = {strength: self.between(trial, previous, proposed, strength) for strength in STRENGTHS}
        scorer = trial.scorer
        scores = {
            strength: scorer.scores(scorer.decide(candidate.outputs))
            for strength, candidate in {0.0: previous, **along}.items()
        }

        def merit(strength: float) -> tuple[bool, float]:
            affordable = Budget(self.rule.alpha).holds(scores[strength], reference=scores[0])
            return affordable, self.rule.objective(scores[strength], scores[0])

        best = max(STRENGTHS, key=merit)
        result = self.judge(trial, along[best], previous)
        chosen = best if result.kept else 0
        return replace(result, trade=[_step(one, own, one == chosen) for one, own in scores.items()])

    def between(self, trial: Trial, start: Candidate, end: Candidate, strength: float) -> Candidate:
        moved = _moved(start, end, strength)
        return replace(moved, outputs=trial.held_out(moved.stand_ins))


@dataclass(frozen=True)
class LinearTradeStage(TradeStage):
    """For models, such as blends, whose outputs move in step with their weights."""

    def between(self, trial: Trial, start: Candidate, end: Candidate, strength: float) -> Candidate:
        return replace(_moved(start, end, strength), outputs=start.outputs.lerp(end.outputs, strength))


def _moved(start: Candidate, end: Candidate, strength: float) -> Candidate:
    back = 1 - strength
    stand_ins = tuple(last.toward(first, back) for first, last in zip(start.stand_ins, end.stand_ins))
    return replace(end, fit=replace(end.fit, model=end.model.toward(start.model, back)), stand_ins=stand_ins)


def _step(strength: float, scores: Scores, chosen: bool) -> TradeStep:
    return TradeStep(
        strength=strength,
        overall=scores.overall,
        worst=float(mean_of_known(scores.worst())),
        spread=float(mean_of_known(scores.spread())),
        chosen=chosen,
    )
