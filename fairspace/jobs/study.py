"""What `train` and `probe` share: from the user's files to samples, and from trained stages to models."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import torch

from ..bands import all_days
from ..errors import InputError
from ..io.zones import read_zones
from ..learning.classifier import Classifier
from ..learning.device import choose_device, describe_device
from ..learning.encoder import HALO, Encoder
from ..learning.familiarity import describe_training
from ..learning.location import Frame, Location, nearness_map
from ..learning.methods import Stage, Step, Trainer
from ..learning.networks import Architecture
from ..learning.task import Task
from ..options import ClassifierOptions
from ..progress import Progress
from ..space.splits import FOLDS, TRAIN, VALIDATION
from .evidence import class_score
from .holdout import KINDS, Holdout, SplitFile
from .layout import Layout, check_grids
from .sampling import Collected, collect
from .scene import Scene, View, open_scene
from .survey import survey


@dataclass(frozen=True)
class Site:
    """The inputs, opened, checked and surveyed."""

    options: ClassifierOptions
    device: torch.device
    scene: Scene
    holdout: Holdout
    layout: Layout

    @classmethod
    def open(cls, options: ClassifierOptions, progress: Progress) -> Site:
        device = choose_device(options.device)
        progress.say(f"Device: {describe_device(device)}")
        check_grids(options.grids)
        scene = open_scene(options, progress)
        if options.network == "lstm" and len(all_days(scene.bands)) < 2:
            raise InputError(
                "The lstm needs a time stack, but the imagery has fewer than two dates. Name bands as "
                "'2018-08-01 B04', put dates in the file names, give --dates, or choose the mlp."
            )
        zones = read_zones(options.zones, scene.grid)
        split_file = None if options.split.lower() in KINDS else SplitFile(options.split, scene.grid)
        found = survey(
            scene.labels, scene.grid, scene.window_size, scene.look, progress.part(0, 1, "Reading labels")
        )
        if len(found.legend) < 2:
            raise InputError(
                f"The labels {options.labels} have only one class on the imagery, {found.legend.listing()}. "
                "At least two are needed."
            )
        class_score(options.score, found.legend)
        holdout = Holdout.plan(options.split, split_file, found, options.seed)
        progress.say(
            f"{found.sizes.sum():,} labelled samples of {len(found.legend)} classes; {len(scene.bands)} bands."
        )
        progress.say(holdout.describe())
        layout = Layout.of(zones, options.grids, scene.grid, found.box, holdout.test_units, unseen=True)
        return cls(options, device, scene, holdout, layout)

    def view(self, neighbourhood: bool, location: bool) -> View:
        """The inputs wanted, less those that the options or the scene rule out."""
        options, found = self.options, self.holdout.survey
        units = found.unit_count if found.labels.features else int(found.sizes.sum()) // 25
        encoder = Encoder.fit(found.band_sample, self.scene.bands, max(units, 1), options.network == "lstm")
        neighbourhood = {"auto": neighbourhood, "all": True, "off": False}[options.neighbourhood]
        west, south, east, north = self.scene.grid.crop(found.box).outline.bounds
        frame = Frame((west + east) / 2, (south + north) / 2, max(east - west, north - south))
        located = location and options.location == "auto" and self.scene.one_image
        return View(encoder, HALO if neighbourhood and self.scene.imagery else 0, frame if located else None)


@dataclass(frozen=True)
class Study:
    """A site's samples, ready to train on."""

    site: Site
    view: View
    collected: Collected

    @classmethod
    def of(cls, site: Site, view: View, progress: Progress) -> Study:
        collected = collect(
            site.scene, site.holdout, site.layout.reported, view, site.options.max_samples, site.device,
            progress.part(0, 1, "Reading imagery"),
        )  # fmt: skip
        return cls(site, view, collected)

    @property
    def optional_neighbourhood(self) -> int:
        """The neighbourhood inputs that the base model lacks."""
        return self.collected.samples.inputs.core_start - self.shape.before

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
        return Task(collected.samples, *rows, collected.overlay, score, options.loss == "dice")

    def trainer(self, task: Task) -> Trainer:
        return Trainer(task, self.shape, self.site.options, self.site.device, self.site.options.seed)

    def train(
        self, stages: Callable[[], list[Stage]], progress: Progress
    ) -> tuple[list[Step], list[list[Step]]]:
        """The final model's steps and, under cross-validation, each fold's."""
        holdout, roles = self.site.holdout, self.collected.roles
        if holdout.kind != "folds":
            return self.trainer(self.task(roles == TRAIN, roles == VALIDATION)).run(stages(), progress), []
        *folds, final = (
            self._choose_and_refit(holdout.of_unit != fold, stages, part)
            for fold, part in progress.each(range(FOLDS + 1))
        )
        return final, folds

    def _choose_and_refit(
        self, among: np.ndarray, stages: Callable[[], list[Stage]], progress: Progress
    ) -> list[Step]:
        """Let some of the units validate each choice, then repeat the choices on them all."""
        units = self.collected.samples.units
        known, validates = among[units], self.site.holdout.inner_validation(among)[units]
        choices = self.trainer(self.task(known & ~validates, validates)).run(stages(), progress.part(0, 0.7))
        return self.trainer(self.task(known, validates)).run(stages(), progress.part(0.7, 1), choices)

    def classifiers(self, steps: list[Step]) -> dict[str, Classifier]:
        """The model as it stood after each step."""
        models: dict[str, Classifier] = {}
        model = Classifier(self.site.scene.bands, self.collected.legend, self.view.encoder, steps[0].network)
        for step in steps:
            if step.kept and step.network.shape.after:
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
        settings = {
            name: value for name, value in vars(site.options).items() if name not in site.options.paths()
        }
        familiar = describe_training(
            inputs.values[:, inputs.core_start : inputs.core_start + self.shape.core]
        )
        return replace(
            model,
            familiar=familiar,
            about={**about, "area": area, "pixel_metres": grid.pixel_metres, "options": settings},
        )

    @cached_property
    def _location(self) -> Location:
        collected, holdout, frame = self.collected, self.site.holdout, self.view.frame
        if frame is None:
            raise ValueError("A network uses position, but the samples have none.")
        validates = collected.roles == VALIDATION
        if holdout.kind == "folds":
            validates = holdout.inner_validation(np.ones(len(holdout.of_unit), bool))[collected.samples.units]
        places = frame.place(*collected.points.T)
        nearness = nearness_map(places[~validates], places[validates])
        return Location(frame, nearness, collected.landmarks, collected.landmark_values)
