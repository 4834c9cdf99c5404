"""Logistic regression with heavy shrinkage."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import torch
from scipy import optimize
from torch import Tensor

from ...progress import Progress
from ..inputs.rows import Inputs
from ..training.task import Fit, Learner, Task
from .descriptive import FewSamples, TensorModel
from .interface import Model

# The penalty on the squared weights, for each descriptor read.
SHRINKAGE = 0.03
MOST_ITERATIONS = 60
FLAT_ENOUGH = 1e-3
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
        few = FewSamples.of(task, seed)
        values = task.samples.inputs[few.rows].described(self.columns)
        seen = torch.from_numpy(np.unique(few.targets))
        coefficients = _regress(
            values,
            wanted=torch.from_numpy(few.one_hot())[:, seen],
            shares=torch.from_numpy(few.weights / len(few.rows)).float(),
        )
        weights = torch.zeros(values.shape[1], few.classes)
        weights[:, seen] = coefficients[:, :-1].T
        bias = torch.full((few.classes,), NEVER_SEEN)
        bias[seen] = coefficients[:, -1]
        return Fit(Linear(self.columns.start, weights, bias))


def _regress(values: Tensor, wanted: Tensor, shares: Tensor) -> Tensor:
    """Classes by descriptors, and then the bias. scikit-learn's takes twice as long, and warns if it stops early."""
    count, width = values.shape
    design = torch.column_stack([values, torch.ones(count)])
    penalty = torch.full((width + 1,), SHRINKAGE * width / count)
    penalty[-1] = 0
    shape = (wanted.shape[1], width + 1)

    def cost(point: np.ndarray) -> tuple[float, np.ndarray]:
        coefficients = torch.from_numpy(point).float().view(shape)
        log_probabilities = (coefficients @ design.T).log_softmax(0)
        misfit = -(log_probabilities * wanted.T).sum(0) @ shares
        errors = (log_probabilities.exp() - wanted.T) * shares
        slope = errors @ design + penalty * coefficients
        return float(misfit + (penalty * coefficients**2).sum() / 2), slope.double().numpy().ravel()

    # Stopping early only adds to the shrinkage.
    limits = {"maxiter": MOST_ITERATIONS, "gtol": FLAT_ENOUGH}
    best = optimize.minimize(cost, np.zeros(np.prod(shape)), jac=True, method="L-BFGS-B", options=limits).x
    return torch.from_numpy(best).float().view(shape)
