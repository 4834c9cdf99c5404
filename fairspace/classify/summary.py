"""Says where a training run's gain came from."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict
from itertools import pairwise
from typing import Any

from ..assess.assessment import Assessment
from ..assess.counting import BASE, MODEL
from ..assess.headline import Headline
from ..assess.training import Change, Gain, ModelFigures, StageFigures, TrainingSummary
from ..learning.stages.stage import StageResult
from .fitting import WITHOUT_LOCATION, after


def summarise_training(
    assessment: Assessment, results: Sequence[StageResult], *, device: str, split: str, cleaned: bool
) -> TrainingSummary:
    stages = [
        StageFigures(
            **_figures(assessment, after(result.name)),
            name=result.name,
            kind=result.kind,
            kept=result.kept,
            reason=result.objection,
            curve=result.curve,
        )
        for result in results
    ]
    if cleaned:
        figures = _figures(assessment, MODEL)
        stages.append(
            StageFigures(**figures, name="clean-up", kind="smoothing", kept=True, reason="", curve=[])
        )
    return TrainingSummary(
        device=device,
        split=split,
        uses_location=results[-1].best.model.reads_position,
        without_location=ModelFigures(**_figures(assessment, WITHOUT_LOCATION)),
        stages=stages,
        gain=Gain(inputs=_change(stages, fairness=False), fairness=_change(stages, fairness=True)),
        trade=[step for result in results for step in result.trade],
    )


def _figures(assessment: Assessment, name: str) -> dict[str, Any]:
    headline = Headline.of(assessment.audits[name], assessment.audits[BASE])
    return asdict(headline) | {"unseen_grids": Headline.on_unseen_grids(assessment, name)}


def _change(stages: Sequence[StageFigures], fairness: bool) -> Change:
    """The sum of what the stages of fairness training changed, or of what all the others did."""
    pairs = [(old, new) for old, new in pairwise(stages) if (new.kind == "fairness") == fairness]
    return Change(
        overall=sum(new.overall - old.overall for old, new in pairs),
        worst=sum(new.worst - old.worst for old, new in pairs),
    )
