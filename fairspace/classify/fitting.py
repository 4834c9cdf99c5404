"""Fits the classifiers of `train`: the final one, and under cross-validation each fold's."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from ..assess.counting import BASE, MODEL
from ..labels.prepare import LabelledScene
from ..learning.classifier import Classifier
from ..learning.device import one_thread_each
from ..learning.distillation import LESSON_PIXELS, WORTH_DISTILLING, Distiller
from ..learning.inputs.describer import Describer
from ..learning.inputs.rows import Inputs
from ..learning.stages import plans
from ..learning.stages.baselines import baseline_stage
from ..learning.stages.stage import Stage, StageResult, run_stages
from ..learning.stages.trials import ALWAYS_TRAINS, CrossValidation, Holdout, Trial
from ..learning.training.task import Task
from ..parallel.jobs import side_by_side
from ..progress import Progress
from ..space.splits import FOLDS
from .assembly import Assembler
from .preparation import Ambition, Preparation
from .unlabelled import draw_pixels

WITHOUT_LOCATION = "without location"
BASELINE_ALPHA = 0.01
BASELINE_LENGTH = 2
# Beyond so many labelled pixels, it is quicker to distil every fold's blends than to ask them.
MOST_SCORED_BY_BLENDS = 2_000_000
Classifiers = dict[str, Classifier]


@dataclass(frozen=True)
class Fitted:
    """Classifiers are named MODEL, BASE and WITHOUT_LOCATION, and for the stage `after` which they stood."""

    results: list[StageResult]
    final: Classifiers
    folds: list[Classifiers]  # Empty without cross-validation.
    distiller: Distiller | None


@dataclass(frozen=True)
class _Described:
    """A run's samples with what a blend needs of them, if it is to have one."""

    task: Task
    stages: list[Stage]
    describer: Describer | None = None
    unlabelled: Inputs | None = None


def fit_classifiers(
    labelled: LabelledScene,
    prepared: Preparation,
    *,
    method: str,
    fairness: plans.Fairness,
    seed: int,
    about: dict[str, Any],
    progress: Progress,
) -> Fitted:
    if prepared.ambition is Ambition.BLEND:
        plan = _plan_blend(labelled, prepared, fairness, progress.part(0, 0.1, "Reading imagery"))
        progress = progress.part(0.1, 1)
    else:
        plan = _Described(prepared.task, _network_stages(prepared, method, fairness))
    trials = _trials(plan.task, seed, prepared.training_set.folds if labelled.split.kind == "folds" else None)
    distiller = None if plan.unlabelled is None else Distiller(plan.unlabelled, prepared.base.device, seed)
    training = progress.part(0, 0.8 if distiller else 1)
    # The adversary of `adl` draws on torch's shared generator, and a GPU takes one fit at a time.
    if len(trials) > 1 and method != "adl" and prepared.base.device.type == "cpu":
        # The trials' matrices are too small to share among threads, so each trial has one.
        with one_thread_each():
            runs = side_by_side(
                [partial(run_stages, trial, prepared.base, plan.stages) for trial in trials], training
            )
    else:
        runs = [run_stages(trial, prepared.base, plan.stages, part) for trial, part in training.each(trials)]

    assembler = Assembler(labelled, prepared, plan.describer)
    final, *folds = [assembler.classifiers(results) for results in runs]
    last = runs[0][-1]
    final[last.name] = assembler.finished(final[last.name], last, trials[0].scorer, about)
    if distiller:
        final, folds = _distilled(labelled, distiller, final, folds, progress.part(0.8, 1, "Distilling"))
    return Fitted(runs[0], _named(final), [_named(fold) for fold in folds], distiller)


def _network_stages(prepared: Preparation, method: str, fairness: plans.Fairness) -> list[Stage]:
    if method == "base":
        return []
    if method != "fair":
        alpha = BASELINE_ALPHA if fairness.alpha is None else fairness.alpha
        return [
            baseline_stage(
                method, prepared.base, alpha=alpha, strength=fairness.strength, length=BASELINE_LENGTH
            )
        ]
    has_position = prepared.recipe.frame is not None
    stages = plans.input_stages(prepared.base, context=prepared.optional_context, position=has_position)
    stages.append(plans.weights_stage(prepared.base, fairness))
    if neighbours := prepared.training_set.neighbours:
        stages.append(plans.smoothing_stage(neighbours))
    return stages


def _plan_blend(
    labelled: LabelledScene, prepared: Preparation, fairness: plans.Fairness, progress: Progress
) -> _Described:
    scene = labelled.scene
    recipe = prepared.recipe
    samples = prepared.task.samples
    describer = Describer.fit(recipe.encoder, scene.bands, samples.inputs)
    unlabelled = None
    if scene.imagery is not None:
        drawn = draw_pixels(
            scene.imagery, scene.seasons.get(0), recipe, count=LESSON_PIXELS, progress=progress
        )
        unlabelled = describer(drawn)
    stages = plans.blend_stages(describer, fairness, position=recipe.frame is not None, unlabelled=unlabelled)
    if neighbours := prepared.training_set.neighbours:
        stages.append(plans.smoothing_stage(replace(neighbours, inputs=describer(neighbours.inputs))))
    task = replace(prepared.task, samples=replace(samples, inputs=describer(samples.inputs)))
    return _Described(task, stages, describer, unlabelled)


def _trials(task: Task, seed: int, folds: np.ndarray | None) -> list[Trial]:
    """The trial of the final model, and then that of each fold."""
    if folds is None:
        return [Holdout(task, seed)]
    whole = CrossValidation(task, seed, np.where(folds < FOLDS, folds.astype(int), ALWAYS_TRAINS))
    return [whole, *(whole.without(fold) for fold in range(FOLDS))]


def _distilled(
    labelled: LabelledScene,
    distiller: Distiller,
    final: Classifiers,
    folds: list[Classifiers],
    progress: Progress,
) -> tuple[Classifiers, list[Classifiers]]:
    """With a network in place of each blend that has many pixels to classify."""
    grid = labelled.scene.grid
    last = list(final)[-1]
    if grid.width * grid.height > WORTH_DISTILLING:
        final = final | {last: distiller(final[last], progress)}
    if labelled.inventory.sizes.sum() <= MOST_SCORED_BY_BLENDS:
        return final, folds
    scored = [{name: distiller(one, Progress()) for name, one in fold.items()} for fold in folds or [final]]
    return (final, scored) if folds else (scored[0], [])


def after(stage: str) -> str:
    return f"after {stage}"


def _named(by_stage: Classifiers) -> Classifiers:
    last = list(by_stage.values())[-1]
    stages = {after(name): classifier for name, classifier in by_stage.items()}
    return {MODEL: last, BASE: by_stage[BASE], WITHOUT_LOCATION: last.without_location(), **stages}
