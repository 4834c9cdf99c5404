"""`fairspace probe`."""

from __future__ import annotations

from typing import Any

from ..assess.counting import MODEL
from ..assess.partitionings import PartitioningSet
from ..classify.mapping.lastpass import WITH_IMAGERY
from ..classify.mapping.scoring import CHANGED_MAP, MAPS
from ..classify.preparation import Ambition, labelled_scene, prepare_training
from ..gridspec import is_automatic
from ..io.zones import read_zones
from ..labels.prepare import LabelledScene
from ..learning.classifierfile import save_classifier
from ..learning.device import announced_device
from ..learning.models.file import MODEL_FILE
from ..learning.probes.aim import Aim
from ..options.probe import ProbeOptions
from ..probe.attack import DEFAULT_ALPHA, Attack, protected_counts, train_honest_model
from ..probe.setting import WARNING, ProbeSetting
from ..probe.target import check_aim, read_aim, read_target, refuse_protected_target, with_target
from ..probe.verdict import probe_summary
from ..progress import Progress
from ..report.folder import results_folder
from ..report.run import Run


def run(options: ProbeOptions, progress: Progress) -> dict[str, Any]:
    rasters = (*WITH_IMAGERY, CHANGED_MAP) if options.image else ()
    with results_folder(
        Run.of("probe", options), (MODEL_FILE, *rasters), (*WITH_IMAGERY, CHANGED_MAP)
    ) as folder:
        progress.say(WARNING)
        setting, aim = prepare(options, progress.part(0, 0.4))
        alpha = DEFAULT_ALPHA if options.alpha is None else options.alpha
        attack = Attack(aim, method=options.method, alpha=alpha, strength=options.strength)
        protected = len(setting.partitionings.reported) - 1
        counts = protected_counts(protected, hide=options.hide, curve=not options.no_curve)
        probed = setting.attack(attack, counts, {"options": options.settings()}, progress.part(0.4, 0.8))
        if probed.last.limited_by_budget:
            progress.say(
                "The target is too large for the accuracy budget, so this is the best model inside the budget."
            )
        model = probed.classifiers[MODEL]
        save_classifier(folder.path / MODEL_FILE, model)
        assessment = setting.assess(probed.classifiers, folder.path, options.score, progress.part(0.8, 0.93))
        summary = probe_summary(
            assessment,
            aim,
            classes=model.legend,
            counts=counts,
            hidden=options.hide,
            budget=alpha,
            limited_by_budget=probed.last.limited_by_budget,
            curve=probed.last.result.curve,
            device=model.device.type,
            warning=WARNING,
        )
        return folder.publish(
            assessment, progress.part(0.93, 1), section=summary, classified=folder.path / MAPS[MODEL]
        )


def prepare(options: ProbeOptions, progress: Progress) -> tuple[ProbeSetting, Aim]:
    """Read and check everything, and train the honest model."""
    device = announced_device(options.device, progress)
    labelled = labelled_scene(options, progress.part(0, 0.05))
    legend = labelled.inventory.legend
    partitionings = _partitionings(options, labelled)
    target = partitionings.main
    aim = read_aim(
        target, legend, partition=options.partition, relabel=options.relabel, method=options.method
    )
    prepared = prepare_training(
        labelled,
        partitionings.reported,
        options.model_choices(),
        ambition=Ambition.NETWORK,
        smoothing=False,
        device=device,
        progress=progress.part(0.05, 0.2),
    )
    if options.hide:
        refuse_protected_target(partitionings.reported, prepared.task.overlay.table)
    aim = check_aim(aim, target, legend, prepared.training_set)
    honest = train_honest_model(prepared, options.seed, progress.part(0.2, 1))
    return ProbeSetting(labelled, partitionings, prepared, honest, options.seed), aim


def _partitionings(options: ProbeOptions, labelled: LabelledScene) -> PartitioningSet:
    grid = labelled.scene.grid
    box = labelled.inventory.box
    others = PartitioningSet.of(
        read_zones(options.zones, grid), options.grids, grid, box=box, test_units=labelled.split.test_units
    )
    target = read_target(options.target, grid, box)
    return with_target(
        target, others.reported, grid, box, hide=options.hide, named=not is_automatic(options.grids)
    )
