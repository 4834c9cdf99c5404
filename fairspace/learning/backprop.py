"""The gradient of cross-entropy through dense layers, written out: the commonest step, without autograd's cost."""

from __future__ import annotations

import torch
from torch import Tensor

from .networks import Network

SMALLEST_SHARD = 64
# The CPU's matrix kernels are several times slower unless a product's columns are a multiple of this.
LANES = 16


@torch.no_grad()
def dense_gradients(network: Network, inputs: Tensor, targets: Tensor) -> list[Tensor]:
    """In the order of the network's parameters.

    The batch is cut into a shard per thread, so that each thread's activations stay in its own cache.
    """
    size, head = len(inputs), network.head
    most = max(min(torch.get_num_threads(), size // SMALLEST_SHARD), 1) if inputs.is_cpu else 1
    shards = next(count for count in range(most, 0, -1) if size % count == 0)
    seen, targets = [inputs.view(shards, size // shards, -1)], targets.view(shards, 1, -1)
    for layer in network.layers:
        seen.append(torch.baddbmm(layer.bias, seen[-1], layer.weight.T.expand(shards, -1, -1)).relu_())
    # Classes by samples, so that the product is as wide as the shard.
    logits = torch.baddbmm(head.bias[:, None], head.weight.expand(shards, -1, -1), seen[-1].mT)
    errors = logits.softmax(1, dtype=torch.float32)
    errors = (
        errors.scatter_add_(1, targets, errors.new_full(targets.shape, -1)).div_(size).to(logits.dtype).mT
    )
    gradients = []
    for layer, below in zip(reversed([*network.layers, head]), reversed(seen)):
        by_weight = below.mT.bmm(errors).mT if below.shape[2] % LANES else errors.mT.bmm(below)
        gradients += [by_shard.float().sum(0) for by_shard in (errors.sum(1), by_weight)]
        if below is not seen[0]:
            errors = errors.bmm(layer.weight.expand(shards, -1, -1))
            torch.ops.aten.threshold_backward.grad_input(errors, below, 0, grad_input=errors)
    return gradients[::-1]
