"""`fairspace train`."""

from __future__ import annotations

from dataclasses import asdict
from typing import Any

from ..learning.classifier import Classifier
from ..learning.modelfile import save_classifier
from ..learning.trainer import Step
from ..options.maps import TrainOptions
from ..progress import Progress
from .counting import BASE, MODEL
from .evidence import Evidence
from .findings import headline, unseen_headline
from .mapping import RASTERS, Mapper
from .results import result_folder, write_results
from .study import Site, Study

MODEL_FILE = "model.safetensors"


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
            site.layout,
            study.view.on(site.preparer),
            final,
            [_models(study, one) for one in folds],
        )
        evidence = mapper.run(folder, options.score, progress.part(0.78, 0.94, "Mapping"))
        training = training_findings(site, steps, evidence)
        return write_results(folder, "train", options, evidence, training, progress.part(0.94, 1))


def _models(study: Study, steps: list[Step]) -> dict[str, Classifier]:
    models = study.classifiers(steps)
    return {MODEL: models[steps[-1].name], **models}


def tell_choices(steps: list[Step], progress: Progress) -> None:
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


def training_findings(site: Site, steps: list[Step], evidence: Evidence) -> dict[str, Any]:
    """Where the gain came from: the test figures after each stage."""
    stages = [
        {
            "name": step.name, "kept": step.kept, "reason": step.objection,
            **headline(evidence.audits[step.name], evidence.audits[BASE]),
            "unseen_grids": unseen_headline(evidence, step.name),
            # Under cross-validation the final model is checked only on its own training samples.
            "curve": [] if site.holdout.kind == "folds" else [asdict(check) for check in step.fit.curve],
        }
        for step in steps
    ]  # fmt: skip
    plain = [stage for stage, step in zip(stages, steps) if not step.network.shape.after][-1]
    return {
        "device": site.device.type,
        "split": site.holdout.kind,
        "uses_location": bool(steps[-1].network.shape.after),
        "without_location": {
            key: value for key, value in plain.items() if key not in ("name", "kept", "reason", "curve")
        },
        "stages": stages,
    }
