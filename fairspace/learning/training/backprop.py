"""The backward pass through dense layers, written out: the commonest step, without most of autograd's cost."""

from __future__ import annotations

import torch
from torch import Tensor

from ..models.network import Network
from .losses import Loss, cross_entropy, cross_entropy_slope

SMALLEST_SHARD = 64
# The CPU's matrix kernels are several times slower unless a product's columns are a multiple of this.
LANES = 16


@torch.no_grad()
def dense_gradients(
    network: Network, inputs: Tensor, targets: Tensor, loss: Loss, threads: int
) -> list[Tensor]:
    """In the order of the network's parameters.

    The batch is cut into a shard per thread, so that each thread's activations stay in its own cache.
    """
    shards = _shard_count(inputs, threads)
    activations = [inputs.unflatten(0, (shards, -1))]
    for layer in network.layers:
        weights = layer.weight.T.expand(shards, -1, -1)
        activations.append(torch.baddbmm(layer.bias, activations[-1], weights).relu_())
    # Classes by samples, so that the product is as wide as the shard.
    head = network.head
    outputs = torch.baddbmm(head.bias[:, None], head.weight.expand(shards, -1, -1), activations[-1].mT)
    errors = _errors(outputs, targets.unflatten(0, (shards, -1)).movedim(1, -1), loss).mT

    gradients = []
    for layer, below in zip(reversed([*network.layers, head]), reversed(activations)):
        by_weight = below.mT.bmm(errors).mT if below.shape[2] % LANES else errors.mT.bmm(below)
        gradients.append(errors.sum(1).float().sum(0))
        gradients.append(by_weight.float().sum(0))
        if below is not activations[0]:
            errors = errors.bmm(layer.weight.expand(shards, -1, -1))
            torch.ops.aten.threshold_backward.grad_input(errors, below, 0, grad_input=errors)
    return gradients[::-1]


def _shard_count(inputs: Tensor, threads: int) -> int:
    if not inputs.is_cpu:
        return 1
    most = max(min(threads, len(inputs) // SMALLEST_SHARD), 1)
    return next(count for count in range(most, 0, -1) if len(inputs) % count == 0)


@torch.enable_grad()
def _errors(outputs: Tensor, targets: Tensor, loss: Loss) -> Tensor:
    """The loss's gradient at the outputs."""
    exact = outputs.float()
    if loss is cross_entropy:
        return cross_entropy_slope(exact, targets).to(outputs.dtype)
    exact.requires_grad_()
    (errors,) = torch.autograd.grad(loss(exact, targets), exact)
    return errors.to(outputs.dtype)
