"""What `train` and `probe` share: from the user's files to samples, and from trained stages to models."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import torch

from ..assess.assessment import class_score
from ..assess.partitionings import PartitioningSet
from ..bands import all_days
from ..errors import InputError
from ..io.zones import read_zones
from ..labels.inventory import survey
from ..labels.scene import Scene, open_scene
from ..labels.split import Split, SplitFile
from ..learning.classifier import Classifier
from ..learning.device import choose_device, describe_device, preparing_device
from ..learning.folds import CrossValidation
from ..learning.inputs.encoder import HALO, Encoder
from ..learning.inputs.familiarity import describe_training
from ..learning.inputs.location import Frame, Location, nearness_map
from ..learning.methods import Stage, stages_of
from ..learning.networks import Architecture
from ..learning.task import Task
from ..learning.trainer import StageResult, Trainer
from ..options.maps import ClassifierOptions
from ..progress import Progress
from ..space.splits import TRAIN, VALIDATION
from .inputs import InputRecipe
from .samples import Collected, collect

# With fewer independent samples, these inputs tell the labelled fields apart rather than their classes.
FEWEST_SAMPLES = {"neighbourhood": 300, "location": 180}
DRAWS_PER_FIELD = 20


@dataclass(frozen=True)
class Site:
    """The inputs, opened, checked and surveyed."""

    options: ClassifierOptions
    device: torch.device
    scene: Scene
    holdout: Split
    partitionings: PartitioningSet

    @classmethod
    def open(cls, options: ClassifierOptions, progress: Progress) -> Site:
        device = choose_device(options.device)
        progress.say(f"Device: {describe_device(device)}")
        scene = open_scene(options.label_source(), options.image, options.dates, progress)
        if options.network == "lstm" and len(all_days(scene.bands)) < 2:
            raise InputError(
                "The lstm needs a time stack, but the imagery has fewer than two dates. Name bands as "
                "'2018-08-01 B04', put dates in the file names, give --dates, or choose the mlp."
            )
        zones = read_zones(options.zones, scene.grid)
        split_file = (
            None
            if options.split in options.specs()["split"].choices
            else SplitFile(options.split, scene.grid)
        )
        found = survey(
            scene.labels, scene.grid, scene.window_size, scene.look, progress.part(0, 1, "Reading labels")
        )
        if len(found.legend) < 2:
            raise InputError(
                f"The labels {options.labels} have only one class on the imagery, {found.legend.listing()}. "
                "At least two are needed."
            )
        class_score(options.score, found.legend)
        holdout = Split.plan(options.split, split_file, found, options.seed)
        progress.say(
            f"{found.sizes.sum():,} labelled samples of {len(found.legend)} classes; {len(scene.bands)} bands."
        )
        progress.say(holdout.describe())
        partitionings = PartitioningSet.of(
            zones, options.grids, scene.grid, found.box, holdout.test_units, unseen=True
        )
        return cls(options, device, scene, holdout, partitionings)

    @property
    def preparer(self) -> torch.device:
        return preparing_device(self.device, self.options.fast_gpu)

    def view(self, enriched: bool, progress: Progress) -> InputRecipe:
        """The pixel's own inputs and, if `enriched`, the others that the options and the labels allow."""
        options, scene, found = self.options, self.scene, self.holdout.survey
        encoder = Encoder.fit(
            found.band_sample, scene.bands, found.independent_samples, options.network == "lstm"
        )
        wanted = {
            name for name in FEWEST_SAMPLES if enriched and getattr(options, name) == "auto" and scene.imagery
        }
        for name in sorted(wanted):
            if found.independent_samples < FEWEST_SAMPLES[name]:
                progress.say(f"The labels are too few to learn from {name} safely, so it is not used.")
                wanted.remove(name)
        west, south, east, north = scene.grid.crop(found.box).outline.bounds
        frame = Frame((west + east) / 2, (south + north) / 2, max(east - west, north - south))
        surrounded = "neighbourhood" in wanted or (options.neighbourhood == "all" and scene.imagery)
        return InputRecipe(
            encoder, HALO if surrounded else 0, frame if "location" in wanted and scene.one_image else None
        )


@dataclass(frozen=True)
class Study:
    """A site's samples, ready to train on."""

    site: Site
    view: InputRecipe
    collected: Collected

    @classmethod
    def of(cls, site: Site, view: InputRecipe, progress: Progress) -> Study:
        collected = collect(
            site.scene,
            site.holdout,
            site.partitionings.reported,
            view,
            site.options.max_samples,
            site.device,
            progress.part(0, 1, "Reading imagery"),
        )
        return cls(site, view, collected)

    @property
    def optional_neighbourhood(self) -> int:
        """The neighbourhood inputs that the base model lacks."""
        return self.collected.samples.inputs.core_start - self.shape.context

    def stages(self, method: str) -> list[Stage]:
        fields = bool(self.site.holdout.survey.labels.features)
        return stages_of(
            method, self.site.options, self.optional_neighbourhood, self.view.frame is not None, fields
        )

    @cached_property
    def shape(self) -> Architecture:
        options = self.site.options
        steps = len(all_days(self.site.scene.bands)) if options.network == "lstm" else 0
        before = self.collected.samples.inputs.core_start if options.neighbourhood == "all" else 0
        return Architecture(
            len(self.view.encoder.core),
            len(self.collected.legend),
            options.width,
            options.depth,
            steps,
            before,
        )

    def task(self, training: np.ndarray, validation: np.ndarray) -> Task:
        """From masks over the samples."""
        options, collected = self.site.options, self.collected
        score = class_score(options.score, collected.legend)
        rows = np.flatnonzero(training), np.flatnonzero(validation)
        task = Task(collected.samples, *rows, collected.overlay, score, options.loss == "dice")
        found = self.site.holdout.survey
        # A field's pixels are near copies, so an epoch need not see them all.
        draws = DRAWS_PER_FIELD * found.unit_count if found.labels.features else task.most_draws
        return replace(task, most_draws=min(draws, task.most_draws), counting_device=self.site.preparer)

    def trainer(self, task: Task) -> Trainer:
        site = self.site
        # Noise on the inputs keeps a network from memorising few samples of many bands.
        noise = min(np.sqrt(len(site.scene.bands) / site.holdout.survey.independent_samples) / 2, 0.7)
        return Trainer(
            task, self.shape, site.options, site.device, site.options.seed, noise if noise > 0.03 else 0
        )

    def train(
        self, stages: list[Stage], progress: Progress
    ) -> tuple[list[StageResult], list[list[StageResult]]]:
        """The final model's steps and, under cross-validation, each fold's."""
        holdout, roles = self.site.holdout, self.collected.roles
        trainer = self.trainer(self.task(roles == TRAIN, roles == VALIDATION))
        if holdout.kind != "folds":
            return trainer.run(stages, progress), []
        return CrossValidation(trainer, holdout.of_unit[self.collected.samples.units], stages, progress).run()

    def classifiers(self, steps: list[StageResult]) -> dict[str, Classifier]:
        """The model as it stood after each step."""
        models: dict[str, Classifier] = {}
        model = Classifier(self.site.scene.bands, self.collected.legend, self.view.encoder, steps[0].network)
        for step in steps:
            if step.kept and step.network.shape.position:
                model = replace(model, located=step.network, location=self._location)
            elif step.kept:
                model = replace(model, network=step.network)
            models[step.name] = model
        return models

    def described(self, model: Classifier, about: dict[str, str]) -> Classifier:
        """The model with all that its file should say of it."""
        site, grid, inputs = self.site, self.site.scene.grid, self.collected.samples.inputs
        area = {
            "crs": grid.crs and grid.crs.to_wkt(),
            "bounds": grid.crop(site.holdout.survey.box).outline.bounds,
        }
        familiar = describe_training(
            inputs.values[:, inputs.core_start : inputs.core_start + self.shape.core]
        )
        return replace(
            model,
            familiar=familiar,
            about={
                **about,
                "area": area,
                "pixel_metres": grid.pixel_metres,
                "options": site.options.settings(),
            },
        )

    @cached_property
    def _location(self) -> Location:
        collected, holdout, frame = self.collected, self.site.holdout, self.view.frame
        if frame is None:
            raise ValueError("A network uses position, but the samples have none.")
        validates = collected.roles == VALIDATION
        if holdout.kind == "folds":
            validates = holdout.of_unit[collected.samples.units] == 0
        places = frame.place(*collected.points.T)
        nearness = nearness_map(places[~validates], places[validates])
        return Location(frame, nearness, collected.landmarks, collected.landmark_values)
