"""`fairspace train`."""

from __future__ import annotations

from dataclasses import asdict
from typing import Any

from ..assess.assessment import Assessment
from ..assess.counting import BASE, MODEL
from ..assess.findings import headline, unseen_headline
from ..assess.results import result_folder, write_results
from ..classify.mapping import RASTERS, Mapper
from ..classify.study import Site, Study
from ..learning.classifier import Classifier
from ..learning.modelfile import MODEL_FILE, save_classifier
from ..learning.trainer import StageResult, tell_choices
from ..options.maps import TrainOptions
from ..progress import Progress


def run(options: TrainOptions, progress: Progress) -> dict[str, Any]:
    with result_folder(options, (MODEL_FILE, *RASTERS)) as folder:
        site = Site.open(options, progress.part(0, 0.03))
        study = Study.of(site, site.view(options.method == "fair", progress), progress.part(0.03, 0.08))
        steps, folds = study.train(
            study.stages(options.method),
            progress.part(0.08, 0.78),
        )
        tell_choices(steps, progress)
        final = _models(study, steps)
        final[MODEL] = final[steps[-1].name] = study.described(final[MODEL], {"method": options.method})
        save_classifier(folder / MODEL_FILE, final[MODEL])
        mapper = Mapper(
            site.scene,
            site.holdout,
            site.partitionings,
            study.view.on(site.preparer),
            final,
            [_models(study, one) for one in folds],
        )
        assessment = mapper.run(folder, options.score, progress.part(0.78, 0.94, "Mapping"))
        training = training_findings(site, steps, assessment)
        return write_results(folder, "train", options, assessment, training, progress.part(0.94, 1))


def _models(study: Study, steps: list[StageResult]) -> dict[str, Classifier]:
    models = study.classifiers(steps)
    return {MODEL: models[steps[-1].name], **models}


def training_findings(site: Site, steps: list[StageResult], assessment: Assessment) -> dict[str, Any]:
    """Where the gain came from: the test figures after each stage."""
    stages = [
        {
            "name": step.name,
            "kept": step.kept,
            "reason": step.objection,
            **headline(assessment.audits[step.name], assessment.audits[BASE]),
            "unseen_grids": unseen_headline(assessment, step.name),
            # Under cross-validation the final model is checked only on its own training samples.
            "curve": [] if site.holdout.kind == "folds" else [asdict(check) for check in step.fit.curve],
        }
        for step in steps
    ]
    plain = [stage for stage, step in zip(stages, steps) if not step.network.shape.position][-1]
    return {
        "device": site.device.type,
        "split": site.holdout.kind,
        "uses_location": bool(steps[-1].network.shape.position),
        "without_location": {
            key: value for key, value in plain.items() if key not in ("name", "kept", "reason", "curve")
        },
        "stages": stages,
    }
