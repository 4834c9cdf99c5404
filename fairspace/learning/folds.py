"""Nested cross-validation, for labels too few to spare a validation set and a test set.

Each fold's model is trained without that fold, and so is each choice behind it: a stage is judged on the
other folds, each predicted by a model that saw neither. The final model is chosen the same way on all folds.
"""

from __future__ import annotations

from copy import deepcopy
from dataclasses import dataclass, field, replace
from math import comb

import numpy as np

from ..progress import Progress
from .loop import Fit
from .methods import Stage
from .networks import Network
from .task import MOST_JUDGED, Scorer
from .trainer import StageResult, Trainer, object_to

Folds = frozenset[int]
Kept = tuple[int, ...]
MOST_CHECKED = 5000


@dataclass
class CrossValidation:
    """Models are cached by the folds that they leave out and the stages that they went through."""

    trainer: Trainer
    fold_of_sample: np.ndarray  # -1 for samples that always train and never scorer.
    stages: list[Stage]
    progress: Progress
    nested: bool = True  # Whether each fold is to be scored, or only the final model is wanted.
    _fits: dict[tuple[Folds, Kept], Fit] = field(default_factory=dict)

    def run(self) -> tuple[list[StageResult], list[list[StageResult]]]:
        """The final model's steps, and each fold's."""
        folds = [self._steps(frozenset([fold])) for fold in range(self._count * self.nested)]
        return self._steps(frozenset()), folds

    def members(self, kept: Kept) -> list[Network]:
        """Each fold's network after some stages, and the final one."""
        return [
            self._network(held, kept)
            for held in (*(frozenset([fold]) for fold in range(self._count)), frozenset())
        ]

    def held_out(self, kept: Kept) -> np.ndarray:
        """Every sample's prediction by its own fold's network."""
        return self._held_out(
            Scorer(self.trainer.task, np.flatnonzero(self.fold_of_sample >= 0)), frozenset(), kept
        )

    @property
    def _count(self) -> int:
        return int(self.fold_of_sample.max()) + 1

    def _steps(self, held: Folds) -> list[StageResult]:
        rows = self._rows_without(held | {-1})
        scorer = Scorer(self.trainer.task, rows[:: -(-len(rows) // MOST_JUDGED)])
        kept: Kept = ()
        steps = [StageResult("base", self._network(held, kept), "", self._fit(held, kept))]
        for number, stage in enumerate(self.stages):
            new, previous, original = (
                self._held_out(scorer, held, tried) for tried in ((*kept, number), kept, ())
            )
            objection = object_to(stage, scorer, new, previous, original)
            if not objection and self._fit(held, (*kept, number)).network is None:
                objection = "it did not keep the accuracy budget"
            kept += () if objection else (number,)
            steps.append(
                StageResult(
                    stage.name,
                    self._network(held, kept),
                    objection,
                    Fit() if objection else self._fit(held, kept),
                )
            )
        return steps

    def _held_out(self, scorer: Scorer, held: Folds, kept: Kept) -> np.ndarray:
        """The judge's samples, each predicted by the model that left out its fold as well."""
        predicted, fold_of_row = np.empty_like(scorer.truth), self.fold_of_sample[scorer.rows]
        for fold in np.unique(fold_of_row).tolist():
            own = Scorer(scorer.task, scorer.rows[fold_of_row == fold])
            predicted[fold_of_row == fold] = own.predict(self._network(held | {fold}, kept))
        return predicted

    def _network(self, held: Folds, kept: Kept) -> Network:
        return self._fit(held, kept).network or self._network(held, kept[:-1])

    def _fit(self, held: Folds, kept: Kept) -> Fit:
        if (held, kept) not in self._fits:
            rows = self._rows_without(held)
            # With no samples to spare, the budget is checked on the training samples, as He et al. do.
            trainer = self.trainer.on(rows, rows[:: -(-len(rows) // MOST_CHECKED)])
            trainer = replace(trainer, seed=trainer.seed * 2**self._count + sum(2**fold for fold in held))
            if kept:
                previous, base = self._network(held, kept[:-1]), self._network(held, ())
                self._fits[held, kept] = trainer.train(
                    deepcopy(self.stages[kept[-1]]), previous, base, Progress()
                )
            else:
                self._fits[held, kept] = trainer.train_base(Progress()).fit
            expected = (comb(self._count, 2) * self.nested + self._count + 1) * (len(self.stages) + 1)
            self.progress.part(0, 1, "Cross-validating").reach(min(len(self._fits) / expected, 1))
        return self._fits[held, kept]

    def _rows_without(self, held: Folds) -> np.ndarray:
        return np.flatnonzero(~np.isin(self.fold_of_sample, list(held)))
