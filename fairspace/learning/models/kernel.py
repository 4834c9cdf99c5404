"""Kernel ridge regression on a learnt distance: the recursive feature machine of Radhakrishnan et al. 2024."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import cast

import torch
from torch import Tensor

from ...progress import Progress
from ..inputs.rows import Inputs
from ..training.task import Fit, Learner, Task
from .descriptive import FewSamples, TensorModel
from .interface import Model

MOST_DIMENSIONS = 128
ROUNDS = 2
RIDGE = 0.03
# Ridge regression gives shares from 0 to 1. Times this they are about as sharp as log-probabilities.
SHARPNESS = 7
# Where position counts, half of two samples' likeness holds anywhere, and the rest fades over these distances.
REACHES = (0.25, 0.06)
# What any two samples of one place have in common, whatever their values.
LOCAL_FLOOR = 0.2
PIECE = 256  # Its likenesses stay in the CPU's cache.


@dataclass(frozen=True)
class Kernel(TensorModel):
    """Weighs the training samples by their likeness to a pixel: in its values and, if it has `places`, in place."""

    kind = "kernel"

    projection: Tensor  # From the first descriptors to the space where likeness is exp(-distance).
    centres: Tensor
    places: Tensor
    coefficients: Tensor  # Centres by classes.
    bias: Tensor

    @property
    def reads_position(self) -> bool:
        return len(self.places) > 0

    def infer(self, inputs: Inputs) -> Tensor:
        outputs = torch.empty(len(inputs), len(self.bias))
        for start in range(0, len(inputs), PIECE):
            likeness = self.likeness(inputs[start : start + PIECE])
            outputs[start : start + PIECE] = torch.addmm(self.bias, likeness, self.coefficients)
        return outputs.mul_(SHARPNESS).log_softmax(1)

    def likeness(self, inputs: Inputs) -> Tensor:
        points = inputs.described(slice(0, len(self.projection))) @ self.projection
        likeness = squared_distances(points, self.centres).clamp_(min=0).sqrt_().neg_().exp_()
        if not self.reads_position:
            return likeness
        places = inputs.places()
        near, *others = (closeness(places, self.places, reach) for reach in REACHES)
        for other in others:
            near += other
        return likeness.add_(LOCAL_FLOOR).mul_(near.div_(2 * len(REACHES)).add_(1 / 2))


def squared_distances(points: Tensor, others: Tensor, factor: float = 1) -> Tensor:
    """Points by others, times the factor, as one matrix product. Rounding can leave one just past 0."""
    left = torch.column_stack([points, points.square().sum(1), torch.ones(len(points))])
    right = torch.column_stack([-2 * others, torch.ones(len(others)), others.square().sum(1)])
    return (left * factor) @ right.T


def closeness(places: Tensor, others: Tensor, reach: float) -> Tensor:
    # The limit keeps the result clear of the denormal numbers, at which a CPU crawls.
    return squared_distances(places, others, factor=-0.5 / reach**2).clamp_(min=-30).exp_()


@dataclass(frozen=True, eq=False)
class KernelLearner(Learner):
    """Learns its distance by stretching, in each round, the directions along which the last round's fit changes."""

    width: int

    def fit(self, task: Task, start: Model | None, seed: int, progress: Progress) -> Fit:
        few = FewSamples.of(task, seed)
        inputs = task.samples.inputs[few.rows]
        values = inputs.described(slice(0, self.width))
        model = _solved(_spanning(_leading_axes(values), values), inputs, few)
        for _ in range(ROUNDS):
            model = _solved(_spanning(model.projection @ _stretch(model), values), inputs, few)
        return Fit(model)


class LocalKernelLearner(Learner):
    """Goes on from a kernel, so that each region can have its own idea of a class."""

    def fit(self, task: Task, start: Model | None, seed: int, progress: Progress) -> Fit:
        few = FewSamples.of(task, seed)
        inputs = task.samples.inputs[few.rows]
        return Fit(_solved(replace(cast(Kernel, start), places=inputs.places()), inputs, few))


def _leading_axes(values: Tensor) -> Tensor:
    if values.shape[1] <= MOST_DIMENSIONS:
        return torch.eye(values.shape[1])
    if len(values) >= values.shape[1]:
        return torch.linalg.eigh(values.T @ values).eigenvectors[:, -MOST_DIMENSIONS:]
    by_sample = torch.linalg.eigh(values @ values.T).eigenvectors[:, -MOST_DIMENSIONS:]
    return torch.nn.functional.normalize(values.T @ by_sample, dim=0, eps=1e-2)


def _spanning(projection: Tensor, values: Tensor) -> Kernel:
    """A kernel, yet to be solved, under which two samples usually lie half a unit apart."""
    points = values @ projection
    usual = float(torch.pdist(points[:: -(-len(points) // 256)]).median()) if len(points) > 1 else 1
    scale = 1 / (2 * max(usual, 1e-6))
    nothing = torch.empty(0)
    return Kernel(projection * scale, points * scale, places=nothing, coefficients=nothing, bias=nothing)


def _solved(kernel: Kernel, inputs: Inputs, few: FewSamples) -> Kernel:
    weights = torch.from_numpy(few.weights).float()
    targets = torch.from_numpy(few.one_hot())
    shares = weights @ targets / weights.sum()
    system = kernel.likeness(inputs) + torch.diag(RIDGE / weights)
    return replace(kernel, coefficients=torch.linalg.solve(system, targets - shares), bias=shares)


def _stretch(kernel: Kernel) -> Tensor:
    """The fourth root of the mean outer product of the fit's gradients at the centres."""
    centres = kernel.centres
    distance = torch.cdist(centres, centres)
    # A sample's pull on itself has no direction.
    pull = torch.where(distance > 1e-2, (-distance).exp() / distance, 0)
    products = torch.zeros(centres.shape[1], centres.shape[1])
    for coefficients in kernel.coefficients.T[kernel.bias > 0]:
        gradients = pull @ (coefficients[:, None] * centres) - (pull @ coefficients)[:, None] * centres
        products += gradients.T @ gradients
    strengths, axes = torch.linalg.eigh(products)
    stretch: Tensor = axes * (strengths.clamp(min=0) / strengths.mean().clamp(min=1e-12) + 1e-8) ** 0.25
    return stretch
