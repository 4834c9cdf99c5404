"""A dense layer's product, in the forms that are quickest on a CPU.

torch multiplies matrices with MKL, which leaves AVX-512 unused on AMD's processors. oneDNN is twice as fast there, and
torch lets float32 reach it only as a convolution.
"""

from __future__ import annotations

import torch
from torch import Tensor

HAS_WIDE_VECTORS = (
    torch.backends.mkldnn.is_available() and torch.backends.cpu.get_cpu_capability() == "AVX512"
)


def linear_by_units(inputs: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    """As torch's `linear`, but stored unit by unit, as a window's inputs are."""
    return torch.addmm(bias[:, None], weight, inputs.T).T


def wide_linear(inputs: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    """As torch's `linear`. oneDNN compiles a kernel for each shape, so this is for shapes that recur."""
    image = inputs.contiguous()[None, None].permute(0, 3, 1, 2)
    outputs = torch.mkldnn_convolution(
        image, weight[..., None, None], bias, padding=(0, 0), stride=(1, 1), dilation=(1, 1), groups=1
    )
    return outputs[0, :, 0].T
