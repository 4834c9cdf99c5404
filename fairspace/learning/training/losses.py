"""The prediction losses. As in torch, outputs have their classes along axis 1, and samples along the others."""

from __future__ import annotations

from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn import functional

Loss = Callable[[Tensor, Tensor], Tensor]


def cross_entropy(outputs: Tensor, targets: Tensor) -> Tensor:
    """The targets are classes or, from a teacher, probabilities."""
    return functional.cross_entropy(outputs, targets)


def cross_entropy_slope(outputs: Tensor, targets: Tensor) -> Tensor:
    """Its gradient at the outputs."""
    slope = outputs.softmax(1)
    if targets.is_floating_point():
        slope -= targets
    else:
        own = targets.unsqueeze(1)
        slope.scatter_(1, own, slope.gather(1, own) - 1)
    return slope.mul_(outputs.shape[1] / outputs.numel())


def dice(outputs: Tensor, targets: Tensor) -> Tensor:
    """Soft Dice in Milletari's form, whose squares keep a gradient for classes that are not yet predicted."""
    classes = outputs.shape[1]
    chances = outputs.softmax(1).movedim(1, -1).reshape(-1, classes)
    truth = one_hot(targets.flatten(), classes)
    support = truth.sum(0)
    overlap = 2 * (chances * truth).sum(0) / (chances.square().sum(0) + support).clamp(min=1e-6)
    return 1 - (overlap * support).sum() / len(truth)


def squared_error(outputs: Tensor, targets: Tensor) -> Tensor:
    """Of the first output."""
    return functional.mse_loss(outputs[:, 0], targets)


def one_hot(targets: Tensor, classes: int) -> Tensor:
    """Unlike torch's own, it never waits for the device."""
    return (targets[:, None] == torch.arange(classes, device=targets.device)).float()


CLASS_LOSSES: dict[str, Loss] = {"cross-entropy": cross_entropy, "dice": dice}
