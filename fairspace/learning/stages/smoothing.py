"""The stage that smooths the map, where held-out labels show a gain."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from ...progress import Progress
from ..inputs.context import OFFSETS
from ..inputs.rows import Inputs
from ..models.interface import Model
from ..smoothing import Smoothing
from .stage import Stage
from .trials import Candidate, Trial

CHOICES = (Smoothing(0.3, edge=1), Smoothing(1, edge=1), Smoothing(1, edge=0.2), Smoothing(3, edge=0.2))


@dataclass(frozen=True)
class Neighbours:
    """The pixels around some of the samples that are held out."""

    rows: np.ndarray  # Of those samples, in order.
    inputs: Inputs  # Of each one's neighbours in turn.
    differences: Tensor  # Samples by OFFSETS.

    def outputs(self, model: Model, rows: np.ndarray) -> Tensor:
        """Samples by OFFSETS by classes."""
        first = np.searchsorted(self.rows, rows) * len(OFFSETS)
        around = np.add.outer(first, np.arange(len(OFFSETS))).ravel()
        return model.infer(self.inputs[around]).cpu().unflatten(0, (len(rows), len(OFFSETS)))


@dataclass(frozen=True, kw_only=True)
class SmoothingStage(Stage):
    """Proposes the smoothing under which held-out samples score best."""

    neighbours: Neighbours

    def propose(self, trial: Trial, previous: Candidate, progress: Progress) -> Candidate:
        rows = trial.scorer.rows
        groups = [group[np.isin(rows[group], self.neighbours.rows)] for group in trial.groups]
        scored = np.concatenate(groups)
        if not len(scored):
            return previous
        around = torch.cat(
            [self.neighbours.outputs(model, rows[group]) for model, group in zip(previous.stand_ins, groups)]
        )
        probabilities = around.permute(1, 2, 0).softmax(1)
        differences = self.neighbours.differences[np.searchsorted(self.neighbours.rows, rows[scored])]
        smoothed = {choice: choice(probabilities, differences.T) for choice in CHOICES}
        scorer = trial.scorer.only(scored)

        def merit(choice: Smoothing) -> float:
            scores = scorer.scores(scorer.decide(smoothed[choice]))
            return self.rule.objective(scores, scores)

        best = max(CHOICES, key=merit)
        fit = replace(previous.fit, curve=[])
        return replace(previous, fit=fit, outputs=smoothed[best], smoothing=best, scored=scored)
