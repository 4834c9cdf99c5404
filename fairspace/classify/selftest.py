"""A small training run from files to maps, by which an installation is checked."""

from __future__ import annotations

from pathlib import Path

import torch

from ..assess.counting import MODEL
from ..assess.partitionings import PartitioningSet
from ..io.zones import read_zones
from ..labels.prepare import prepare_scene
from ..learning.classifierfile import save_classifier
from ..learning.device import preparing_device
from ..learning.models.file import MODEL_FILE
from ..learning.stages.plans import Fairness
from ..options.maps import TrainOptions
from ..progress import Progress
from .fitting import fit_classifiers
from .mapping.lastpass import map_and_assess
from .mapping.scoring import WindowScorer
from .preparation import Ambition, prepare_training


def score_of_training(image: str, labels: str, zones: str, device: torch.device, folder: Path) -> float:
    """The test F1 of the method `fair` on dense labels. Its model file and maps go into `folder`."""
    quiet = Progress()
    quick = TrainOptions(labels=labels, epochs=2, out=str(folder))
    labelled = prepare_scene(
        quick.label_source(), [image], dates=None, split="blocks", seed=0, progress=quiet
    )
    grid = labelled.scene.grid
    partitionings = PartitioningSet.of(
        read_zones([zones], grid),
        "2x2",
        grid,
        box=labelled.inventory.box,
        test_units=labelled.split.test_units,
    )
    prepared = prepare_training(
        labelled,
        partitionings.reported,
        quick.model_choices(),
        ambition=Ambition.NETWORK,
        smoothing=True,
        device=device,
        progress=quiet,
    )
    fairness = Fairness(alpha=None, strength=1)
    fitted = fit_classifiers(
        labelled, prepared, method="fair", fairness=fairness, seed=0, about={}, progress=quiet
    )
    save_classifier(folder / MODEL_FILE, fitted.final[MODEL])
    scorer = WindowScorer(labelled, partitionings, prepared.recipe.on(preparing_device(device)), fitted.final)
    return map_and_assess(scorer, folder, score="f1", progress=quiet).model.scores.overall
