"""Teaches a network to answer as a slow model does, on pixels that need no labels (Hinton et al. 2015)."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

import numpy as np
import torch

from ..fairness.overlay import Overlay
from ..fairness.scores import ClassScore
from ..options.shared import TrainingSettings
from ..progress import Progress
from .classifier import Classifier
from .inputs import location
from .inputs.rows import Inputs
from .models.interface import Model
from .models.network import Architecture, Network
from .training.learner import NetworkLearner
from .training.samples import Samples
from .training.task import Task

# Beyond so many pixels to classify, it is quicker to teach a network first.
WORTH_DISTILLING = 150_000
LESSON_PIXELS = 50_000
SETTINGS = TrainingSettings(epochs=20, learning_rate=0.008, batch_size=512, precision="auto", t_wait=1)
LOCATED_LENGTH = 0.6


@dataclass(frozen=True)
class Distiller:
    """Each model is distilled once, however many classifiers have it."""

    unlabelled: Inputs  # With their descriptors.
    device: torch.device
    seed: int
    _students: dict[int, tuple[Model, Model]] = field(default_factory=dict)

    def __call__(self, classifier: Classifier, progress: Progress) -> Classifier:
        """The classifier with networks alone."""
        if classifier.describer is None:
            return classifier
        shape = Architecture(
            core=len(classifier.encoder.core),
            outputs=len(classifier.legend),
            context=self.unlabelled.core_start,
        )
        plain = NetworkLearner(shape, SETTINGS, self.device, name="student")
        pixels = self.unlabelled.shared()
        model = self._student(classifier.model, pixels, plain, start=None, progress=progress.part(0, 0.6))
        located = None
        if classifier.located is not None:
            missing = shape.context - model.shape.context if isinstance(model, Network) else 0
            learner = plain.then("located", length=LOCATED_LENGTH, context=missing, position=location.WIDTH)
            located = self._student(
                classifier.located, pixels, learner, start=model, progress=progress.part(0.6, 1)
            )
        return replace(classifier, model=model, located=located, describer=None, device=self.device)

    def _student(
        self, teacher: Model, pixels: Inputs, learner: NetworkLearner, start: Model | None, progress: Progress
    ) -> Model:
        if isinstance(teacher, Network):
            return teacher
        if id(teacher) not in self._students:
            fit = learner.fit(self._lesson(teacher.infer(pixels).softmax(1)), start, self.seed, progress)
            # The teacher is kept too, so that its id is never another's.
            self._students[id(teacher)] = teacher, fit.model
        return self._students[id(teacher)][1]

    def _lesson(self, answers: torch.Tensor) -> Task:
        count, classes = answers.shape
        likeliest = answers.argmax(1).numpy()
        samples = Samples(
            inputs=Inputs(self.unlabelled.values.to(self.device), self.unlabelled.core_start),
            targets=answers.to(self.device),
            atoms=np.zeros(count, int),
            units=np.arange(count),
            # The answers are exact, so rare classes can be drawn more often without biasing the student.
            chances=np.bincount(likeliest)[likeliest] ** -0.3,
            weights=np.ones(count),
        )
        return Task(
            samples,
            training=np.arange(count),
            validation=np.empty(0, int),
            overlay=Overlay(np.zeros((1, 1), int), sizes=(1,)),
            score=ClassScore(classes),
        )
