"""`fairspace train`."""

from __future__ import annotations

from typing import Any

from ..assess.counting import MODEL
from ..assess.partitionings import PartitioningSet
from ..classify.fitting import fit_classifiers
from ..classify.mapping import lastpass
from ..classify.mapping.cleanup import Cleanup
from ..classify.mapping.scoring import MAPS, WindowScorer
from ..classify.preparation import ambition_of, labelled_scene, prepare_training
from ..classify.summary import summarise_training
from ..errors import InputError
from ..io.zones import read_zones
from ..labels.scene import Scene
from ..learning.classifierfile import save_classifier
from ..learning.device import announced_device, preparing_device
from ..learning.models.file import MODEL_FILE
from ..learning.stages.plans import Fairness
from ..learning.stages.stage import tell_choices
from ..options.maps import TrainOptions
from ..progress import Progress
from ..report.folder import results_folder
from ..report.run import Run


def run(options: TrainOptions, progress: Progress) -> dict[str, Any]:
    files = (MODEL_FILE, *lastpass.WITH_IMAGERY) if options.image else (MODEL_FILE,)
    with results_folder(
        Run.of("train", options), files, (*lastpass.WITH_IMAGERY, *lastpass.OCCASIONAL)
    ) as folder:
        device = announced_device(options.device, progress)
        labelled = labelled_scene(options, progress.part(0, 0.03))
        grid = labelled.scene.grid
        cleanup = _plan_cleanup(labelled.scene, min_area=options.min_area, parcels=options.parcels)
        partitionings = PartitioningSet.of(
            read_zones(options.zones, grid),
            options.grids,
            grid,
            box=labelled.inventory.box,
            test_units=labelled.split.test_units,
            unseen=True,
        )
        prepared = prepare_training(
            labelled,
            partitionings.reported,
            options.model_choices(),
            ambition=ambition_of(options.method, options.network, labelled),
            smoothing=options.smoothing == "auto",
            device=device,
            progress=progress.part(0.03, 0.1),
        )
        fitted = fit_classifiers(
            labelled,
            prepared,
            method=options.method,
            fairness=Fairness(alpha=options.alpha, strength=options.strength),
            seed=options.seed,
            about={"method": options.method, "options": options.settings()},
            progress=progress.part(0.1, 0.78),
        )
        tell_choices(fitted.results, progress)
        save_classifier(folder.path / MODEL_FILE, fitted.final[MODEL])

        recipe = prepared.recipe.on(preparing_device(device))
        del prepared  # Its samples take up to 400 MB, which the mapping needs.
        scorer = WindowScorer(
            labelled, partitionings, recipe, final=fitted.final, folds=fitted.folds, samples_stages=True
        )
        mapping = progress.part(0.78, 0.94)
        if cleanup:
            assessment = lastpass.clean_and_assess(
                scorer, cleanup, fitted.distiller, folder.path, score=options.score, progress=mapping
            )
        else:
            assessment = lastpass.map_and_assess(scorer, folder.path, score=options.score, progress=mapping)
        summary = summarise_training(
            assessment, fitted.results, device=device.type, split=labelled.split.kind, cleaned=bool(cleanup)
        )
        return folder.publish(
            assessment, progress.part(0.94, 1), section=summary, classified=folder.path / MAPS[MODEL]
        )


def _plan_cleanup(scene: Scene, min_area: float | None, parcels: str | None) -> Cleanup | None:
    if (min_area or parcels) and not scene.one_image:
        raise InputError(
            "--min-area and --parcels clean a map, and the scores must describe that map, so they need imagery with "
            "labels of one season. Train without them, and give them to predict."
        )
    return Cleanup.plan(scene.grid, min_area=min_area, parcels=parcels)
