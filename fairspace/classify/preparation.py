"""What `train` and `probe` share: from a labelled scene to a task, and the learner of its base network."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum, auto

import numpy as np
import torch

from ..assess.assessment import class_score
from ..bands import all_days
from ..errors import InputError
from ..labels.prepare import LabelledScene, prepare_scene
from ..learning.device import preparing_device
from ..learning.inputs.context import HALO, RADIUS
from ..learning.inputs.encoder import Encoder
from ..learning.inputs.location import Frame
from ..learning.models.network import Architecture
from ..learning.training.learner import NetworkLearner
from ..learning.training.losses import CLASS_LOSSES
from ..learning.training.task import MOST_DRAWS, Task
from ..options.maps import ClassifierOptions, ModelChoices
from ..progress import Progress
from ..space.partitionings import Partitioning
from ..space.splits import TRAIN, VALIDATION
from .inputs import InputRecipe
from .samples import TrainingSet, collect_samples


class Ambition(Enum):
    """What the run will build on its base network."""

    NOTHING = auto()  # Or a baseline with the same inputs.
    NETWORK = auto()  # A network with richer inputs.
    BLEND = auto()


# With fewer independent samples, these inputs tell the labelled fields apart rather than their classes.
FEWEST_SAMPLES = {
    Ambition.NETWORK: {"neighbourhood": 300, "location": 180},
    Ambition.BLEND: {"neighbourhood": 50, "location": 100},
}
# Beyond so many fields or points, a network does as well as a blend.
MOST_UNITS_FOR_A_BLEND = 20_000
MOST_SAMPLES_FOR_A_BLEND = 24_000
# A field's pixels are near copies, so training need not see them all. An LSTM pays most for each.
DRAWS_PER_UNIT = {"mlp": 20, "lstm": 5}
# The held-out samples on which smoothing is tried. A blend is slow to ask about all their neighbours.
SMOOTHING_SAMPLES = {Ambition.NOTHING: 0, Ambition.NETWORK: 12_000, Ambition.BLEND: 600}
LEAST_NOISE = 0.03
MOST_NOISE = 0.7


@dataclass(frozen=True)
class Preparation:
    """All that is needed to start training."""

    ambition: Ambition
    recipe: InputRecipe
    training_set: TrainingSet
    task: Task
    base: NetworkLearner

    @property
    def optional_context(self) -> int:
        """The number of context inputs that the base network lacks."""
        return self.recipe.context_width - self.base.shape.context


def labelled_scene(options: ClassifierOptions, progress: Progress) -> LabelledScene:
    return prepare_scene(
        options.label_source(),
        options.image,
        dates=options.dates,
        split=options.split,
        seed=options.seed,
        progress=progress,
    )


def ambition_of(method: str, network: str, labelled: LabelledScene) -> Ambition:
    if method != "fair":
        return Ambition.NOTHING
    inventory = labelled.inventory
    are_few = not inventory.is_dense and inventory.unit_count <= MOST_UNITS_FOR_A_BLEND
    return Ambition.BLEND if are_few and network == "mlp" else Ambition.NETWORK


def prepare_training(
    labelled: LabelledScene,
    partitionings: list[Partitioning],
    choices: ModelChoices,
    *,
    ambition: Ambition,
    smoothing: bool,
    device: torch.device,
    progress: Progress,
) -> Preparation:
    inventory = labelled.inventory
    bands = labelled.scene.bands
    periods = len(all_days(bands)) if choices.network == "lstm" else 0
    if choices.network == "lstm" and periods < 2:
        raise InputError(
            "The lstm needs a time stack, but the imagery has fewer than two dates. Name bands as "
            "'2018-08-01 B04', put dates in the file names, give --dates, or choose the mlp."
        )
    # A wrong score is refused before the imagery is read.
    class_score(choices.score, inventory.legend)
    recipe = _choose_inputs(labelled, choices, ambition, progress)
    enough_draws = DRAWS_PER_UNIT[choices.network] * inventory.unit_count
    most_draws = MOST_DRAWS if inventory.is_dense else min(enough_draws, MOST_DRAWS)
    most_samples = choices.max_samples
    if ambition is Ambition.BLEND:
        most_samples = min(most_samples, max(most_draws, 5000), MOST_SAMPLES_FOR_A_BLEND)
    found = collect_samples(
        labelled,
        partitionings,
        recipe.on(preparing_device(device)),
        most_samples=most_samples,
        most_with_neighbours=SMOOTHING_SAMPLES[ambition] if smoothing and recipe.halo else 0,
        device=device,
        progress=progress.part(0, 1, "Reading imagery"),
    )
    task = Task(
        found.samples,
        training=np.flatnonzero(found.roles == TRAIN),
        validation=np.flatnonzero(found.roles == VALIDATION),
        overlay=found.overlay,
        score=class_score(choices.score, found.legend),
        loss=CLASS_LOSSES[choices.loss],
        most_draws=most_draws,
    )
    shape = Architecture(
        core=len(recipe.encoder.core),
        outputs=len(found.legend),
        width=choices.width,
        depth=choices.depth,
        periods=periods,
        context=recipe.context_width if choices.neighbourhood == "all" else 0,
    )
    noise = _input_noise(len(bands), inventory.independent_samples)
    base = NetworkLearner(shape, choices.settings, device, input_noise=noise)
    return Preparation(ambition, recipe, training_set=found, task=task, base=base)


def _choose_inputs(
    labelled: LabelledScene, choices: ModelChoices, ambition: Ambition, progress: Progress
) -> InputRecipe:
    """The pixel's own inputs, and the others that the choices and the labels allow."""
    scene = labelled.scene
    inventory = labelled.inventory
    has_imagery = scene.imagery is not None
    located_series = not has_imagery and ambition is Ambition.BLEND
    wanted = {
        "neighbourhood": choices.neighbourhood == "auto" and has_imagery,
        "location": choices.location == "auto" and (scene.one_image or located_series),
    }
    used = set()
    for name, fewest in FEWEST_SAMPLES.get(ambition, {}).items():
        if wanted[name] and inventory.independent_samples >= fewest:
            used.add(name)
        elif wanted[name]:
            progress.say(f"The labels are too few to learn from {name} safely, so it is not used.")
    encoder = Encoder.fit(
        inventory.band_sample,
        scene.bands,
        units=inventory.independent_samples,
        as_series=choices.network == "lstm",
    )
    has_context = "neighbourhood" in used or (choices.neighbourhood == "all" and has_imagery)
    west, south, east, north = scene.grid.crop(inventory.box).outline.bounds
    frame = Frame(x=(west + east) / 2, y=(south + north) / 2, side=max(east - west, north - south))
    return InputRecipe(
        encoder, halo=HALO + RADIUS if has_context else 0, frame=frame if "location" in used else None
    )


def _input_noise(bands: int, independent_samples: int) -> float:
    """Noise on the inputs keeps a network from memorising few samples of many bands."""
    noise = min(float(np.sqrt(bands / independent_samples)) / 2, MOST_NOISE)
    return noise if noise > LEAST_NOISE else 0
