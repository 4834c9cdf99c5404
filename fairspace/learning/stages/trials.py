"""Two ways to try a model on labels that it never saw: a validation set, and cross-validation.

Where labels are too few to spare a test set, the cross-validation is nested. Each fold's model is made without
that fold, and so is each choice behind it: a stage is judged on the other folds, each predicted by a model that
saw neither. The final model is chosen the same way on all folds.
"""

from __future__ import annotations

import threading
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from ...progress import Progress
from ..models.interface import Model
from ..smoothing import Smoothing
from ..training.scorer import MOST_SCORED, Scorer, at_most
from ..training.task import Fit, Learner, Task

# Learners that each go on from the model of the one before.
Recipe = tuple[Learner, ...]
ALWAYS_TRAINS = -1
MOST_CHECKED = 5000


@dataclass(frozen=True)
class Candidate:
    """A model, and what held-out labels say of it."""

    fit: Fit
    stand_ins: tuple[Model, ...]  # For each of the trial's groups, the same model made without that group.
    outputs: Tensor  # Of the stand-ins, for the trial's scored samples.
    recipe: Recipe = ()
    parts: tuple[Candidate, ...] = ()  # Of a blend.
    smoothing: Smoothing | None = None
    scored: np.ndarray | None = None  # If the outputs are for some of the scored samples only: their places.

    @property
    def model(self) -> Model:
        return self.fit.model


class Trial(ABC):
    """Fits models, and predicts the samples of `scorer` with models that never saw them."""

    task: Task
    seed: int

    @property
    @abstractmethod
    def scorer(self) -> Scorer: ...

    @property
    @abstractmethod
    def groups(self) -> list[np.ndarray]:
        """The places, among the scored samples, that each stand-in predicts."""

    @abstractmethod
    def candidate(self, recipe: Recipe, progress: Progress) -> Candidate: ...

    def held_out(self, stand_ins: Sequence[Model]) -> Tensor:
        parts = [model.infer(self.scorer.inputs[group]).cpu() for model, group in zip(stand_ins, self.groups)]
        return self.in_order(parts)

    def in_order(self, by_group: Sequence[Tensor]) -> Tensor:
        order = np.argsort(np.concatenate(self.groups))
        return torch.cat(list(by_group))[torch.from_numpy(order)]


@dataclass
class Holdout(Trial):
    """Trains on the task's training samples, and judges on its validation samples."""

    task: Task
    seed: int
    _fits: dict[Recipe, Fit] = field(default_factory=dict)

    @property
    def scorer(self) -> Scorer:
        return self.task.validator

    @cached_property
    def groups(self) -> list[np.ndarray]:
        return [np.arange(len(self.task.validation))]

    def candidate(self, recipe: Recipe, progress: Progress) -> Candidate:
        fit = self._fit(recipe, progress)
        return Candidate(fit, stand_ins=(fit.model,), outputs=self.held_out([fit.model]), recipe=recipe)

    def _fit(self, recipe: Recipe, progress: Progress) -> Fit:
        if recipe not in self._fits:
            start = self._fit(recipe[:-1], progress).model if len(recipe) > 1 else None
            self._fits[recipe] = recipe[-1].fit(self.task, start, self.seed, progress)
        return self._fits[recipe]


@dataclass
class CrossValidation(Trial):
    """Trains on the samples of all folds but those `left_out`, and judges on each of those folds in turn."""

    task: Task
    seed: int
    fold_of_sample: np.ndarray  # From 0, or ALWAYS_TRAINS.
    left_out: frozenset[int] = frozenset()
    _fits: dict[tuple[frozenset[int], Recipe], Fit] = field(default_factory=dict)
    _locks: dict[tuple[frozenset[int], Recipe], threading.Lock] = field(default_factory=dict)

    def without(self, fold: int) -> CrossValidation:
        """The trial that makes a fold's own model. It shares the fits of this one, and may run beside it."""
        return replace(self, left_out=self.left_out | {fold})

    @cached_property
    def scorer(self) -> Scorer:
        rows = self._rows_without(self.left_out | {ALWAYS_TRAINS})
        return self.task.scorer(at_most(rows, MOST_SCORED))

    @cached_property
    def folds(self) -> list[int]:
        folds: list[int] = np.unique(self.fold_of_sample[self.scorer.rows]).tolist()
        return folds

    @cached_property
    def groups(self) -> list[np.ndarray]:
        return [np.flatnonzero(self.fold_of_sample[self.scorer.rows] == fold) for fold in self.folds]

    def candidate(self, recipe: Recipe, progress: Progress) -> Candidate:
        left_outs = [*(self.left_out | {fold} for fold in self.folds), self.left_out]
        *others, whole = [self._fit(left_out, recipe, part) for left_out, part in progress.each(left_outs)]
        stand_ins = tuple(other.model for other in others)
        # The model was checked on its own training samples alone, so its curve would flatter it.
        fit = replace(whole, curve=[])
        return Candidate(fit, stand_ins, outputs=self.held_out(stand_ins), recipe=recipe)

    def _fit(self, left_out: frozenset[int], recipe: Recipe, progress: Progress) -> Fit:
        key = (left_out, recipe)
        with self._locks.setdefault(key, threading.Lock()):
            if key not in self._fits:
                self._fits[key] = self._new_fit(left_out, recipe, progress)
        progress.reach(1)
        return self._fits[key]

    def _new_fit(self, left_out: frozenset[int], recipe: Recipe, progress: Progress) -> Fit:
        start = self._fit(left_out, recipe[:-1], progress.part(0, 0)).model if len(recipe) > 1 else None
        rows = self._rows_without(left_out)
        # With no samples to spare, a budget is checked on the training samples, as He et al. do.
        task = replace(self.task, training=rows, validation=at_most(rows, MOST_CHECKED))
        seeds = np.random.SeedSequence([self.seed, len(left_out), *sorted(left_out)])
        return recipe[-1].fit(task, start, int(seeds.generate_state(1)[0]), progress)

    def _rows_without(self, folds: frozenset[int]) -> np.ndarray:
        return np.flatnonzero(~np.isin(self.fold_of_sample, list(folds)))
