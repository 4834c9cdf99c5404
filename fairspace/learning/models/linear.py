"""Logistic regression with heavy shrinkage."""

from __future__ import annotations

import warnings
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from ...progress import Progress
from ..inputs.rows import Inputs
from ..training.task import Fit, Learner, Task
from .descriptive import FewSamples, TensorModel
from .interface import Model

# The penalty on the squared weights, for each descriptor read.
SHRINKAGE = 0.03
MOST_ITERATIONS = 60
# Added to each probability, so that no class is ruled out.
DOUBT = 0.001
NEVER_SEEN = -1e4


@dataclass(frozen=True)
class Linear(TensorModel):
    """Reads the descriptors from `start` on."""

    kind = "linear"

    start: int
    weights: Tensor  # Descriptors by classes.
    bias: Tensor

    def infer(self, inputs: Inputs) -> Tensor:
        values = inputs.described(slice(self.start, self.start + len(self.weights)))
        return torch.addmm(self.bias, values, self.weights).softmax(1).add_(DOUBT).log_()


@dataclass(frozen=True, eq=False)
class LinearLearner(Learner):
    """Fits some columns of the descriptors."""

    columns: slice

    def fit(self, task: Task, start: Model | None, seed: int, progress: Progress) -> Fit:
        # Imported late: it takes a second to load, and mapping has no need of it.
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.linear_model import LogisticRegression

        few = FewSamples.of(task, seed)
        values = task.samples.inputs[few.rows].described(self.columns).numpy()
        width = values.shape[1]
        seen = np.unique(few.targets)
        weights = np.zeros((few.classes, width), np.float32)
        bias = np.full(few.classes, NEVER_SEEN, np.float32)
        bias[seen] = 0
        if len(seen) > 1:
            regression = LogisticRegression(C=1 / (SHRINKAGE * width), max_iter=MOST_ITERATIONS, tol=1e-3)
            with warnings.catch_warnings():
                # Stopping early only adds to the shrinkage.
                warnings.simplefilter("ignore", ConvergenceWarning)
                regression.fit(values, few.targets, few.weights)
            # Of two classes, scikit-learn gives the second alone.
            fitted = seen[-len(regression.coef_) :]
            weights[fitted] = regression.coef_
            bias[fitted] = regression.intercept_
        return Fit(Linear(self.columns.start, torch.from_numpy(weights.T.copy()), torch.from_numpy(bias)))
