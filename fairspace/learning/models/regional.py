"""How much commoner each class is among the labels near a place than among them all."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from ...progress import Progress
from ..inputs.rows import Inputs
from ..training.task import Fit, Learner, Task
from .descriptive import FewSamples, TensorModel
from .interface import Model
from .kernel import PIECE, closeness

# Every place has so many imagined labels in the overall shares, so that a few real ones move it little.
IMAGINED_LABELS = 5
EM_ROUNDS = 20
# In nats a label: position tells so much about the labels before it is worth asking whether the imagery agrees.
TELLING = 0.1
# As a share of that: a real pattern that the imagery shows only faintly can leave its support just below 0.
CLEAR_DENIAL = 0.35


@dataclass(frozen=True)
class RegionalShares(TensorModel):
    """Its outputs are log-ratios, which fade to 0 away from the labels. It is only ever part of a blend."""

    kind = "regional shares"

    reach: float  # As a share of the labelled area's side.
    places: Tensor
    labels: Tensor  # Places by classes, with one label for each unit.

    @property
    def reads_position(self) -> bool:
        return True

    @property
    def overall(self) -> Tensor:
        counts = self.labels.sum(0) + 0.1
        return counts / counts.sum()

    def infer(self, inputs: Inputs) -> Tensor:
        imagined = IMAGINED_LABELS * self.overall
        counts = torch.empty(len(inputs), len(imagined))
        for start in range(0, len(inputs), PIECE):
            near = closeness(inputs[start : start + PIECE].places(), self.places, self.reach)
            counts[start : start + PIECE] = torch.addmm(imagined, near, self.labels)
        return (counts / counts.sum(1, keepdim=True) / self.overall).log_()

    def is_contradicted(self, unlabelled: Inputs, probabilities: Tensor) -> bool:
        """Whether the labels show a regional pattern that the pixels between them do not."""
        information = self.information()
        return information > TELLING and self.support(unlabelled, probabilities) < -CLEAR_DENIAL * information

    def information(self) -> float:
        """What the other labels nearby tell of each label, in nats."""
        near = closeness(self.places, self.places, self.reach).fill_diagonal_(0)
        counts = torch.addmm(IMAGINED_LABELS * self.overall, near, self.labels)
        ratios = counts / counts.sum(1, keepdim=True) / self.overall
        return float((ratios.log() * self.labels).sum(1).mean())

    def support(self, unlabelled: Inputs, probabilities: Tensor) -> float:
        """How much likelier some pixels' values are under the regional shares than under even ones, in nats a pixel.

        `probabilities` are those of a model that knows nothing of position. Where the labels' pattern is only
        the surveyor's route, the pixels between them contradict it, and the result is below 0.
        """
        likelihoods = probabilities / self.overall
        shares = self.overall
        # The pixels' own overall shares, by the EM of Saerens et al. 2002: labels are often drawn class by class.
        for _ in range(EM_ROUNDS):
            shares = torch.nn.functional.normalize(likelihoods * shares, p=1, dim=1).mean(0)
        local = torch.nn.functional.normalize(self.infer(unlabelled).exp() * shares, p=1, dim=1)
        return float(((likelihoods * local).sum(1) / (likelihoods @ shares)).log().mean())


@dataclass(frozen=True, eq=False)
class RegionalLearner(Learner):
    """Counts the labels."""

    reach: float

    def fit(self, task: Task, start: Model | None, seed: int, progress: Progress) -> Fit:
        few = FewSamples.of(task, seed)
        _, first = np.unique(task.samples.units[few.rows], return_index=True)
        places = task.samples.inputs[few.rows[first]].places()
        return Fit(RegionalShares(self.reach, places, labels=torch.from_numpy(few.one_hot()[first])))
