"""Puts fitted models together with all else that a classifier needs."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from ..labels.prepare import LabelledScene
from ..labels.record import record_training
from ..learning.calibration import temperature_of
from ..learning.classifier import Classifier
from ..learning.inputs.describer import Describer
from ..learning.inputs.familiarity import describe_training
from ..learning.inputs.location import Location, nearness_map
from ..learning.models.network import Network
from ..learning.stages.stage import StageResult
from ..learning.training.scorer import Scorer
from ..progress import Progress
from ..space.splits import VALIDATION
from .matching import describe_imagery
from .preparation import Preparation

TRAINING_RECORD = "training_record"


@dataclass(frozen=True)
class Assembler:
    """Makes the classifiers of one run."""

    labelled: LabelledScene
    prepared: Preparation
    describer: Describer | None = None

    def classifiers(self, results: Sequence[StageResult]) -> dict[str, Classifier]:
        """The classifier as it stood after each stage."""
        classifier = Classifier(
            bands=self.labelled.scene.bands,
            legend=self.prepared.training_set.legend,
            encoder=self.prepared.recipe.encoder,
            model=results[0].best.model,
            device=self.prepared.base.device,
        )
        classifiers = {}
        for result in results:
            model = result.best.model
            if model.reads_position:
                classifier = replace(classifier, located=model, location=self._location)
            else:
                classifier = replace(classifier, model=model)
            if not isinstance(model, Network):
                classifier = replace(classifier, describer=self.describer)
            classifier = replace(classifier, smoothing=result.best.smoothing)
            classifiers[result.name] = classifier
        return classifiers

    def finished(
        self, classifier: Classifier, last: StageResult, scorer: Scorer, about: dict[str, Any]
    ) -> Classifier:
        """The classifier calibrated on the scorer's held-out samples, and with all that its file should say of it."""
        scene = self.labelled.scene
        inventory = self.labelled.inventory
        grid = scene.grid
        inputs = self.prepared.task.samples.inputs
        area = {"crs": grid.crs and grid.crs.to_wkt(), "bounds": grid.crop(inventory.box).outline.bounds}
        return replace(
            classifier,
            temperature=temperature_of(last.best, scorer),
            familiar=describe_training(
                inputs.columns(context=0, core=len(classifier.encoder.core), position=0)
            ),
            about={
                **about,
                "area": area,
                "pixel_metres": grid.pixel_metres,
                "imagery": describe_imagery(inventory.band_sample, scene.bands),
                TRAINING_RECORD: record_training(self.labelled, Progress()),
            },
        )

    @cached_property
    def _location(self) -> Location:
        found = self.prepared.training_set
        frame = self.prepared.recipe.frame
        if frame is None:
            raise ValueError("A model uses position, but the samples have none.")
        validates = found.folds == 0 if self.labelled.split.kind == "folds" else found.roles == VALIDATION
        places = frame.place(*found.points.T)
        nearness = nearness_map(training=places[~validates], validation=places[validates])
        return Location(frame, nearness, found.landmarks, found.landmark_values)
