"""Random convolutions over a season, which bring out shapes that no one has named."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

CONVOLUTIONS = 256
TAPS = 9
# The lengths and dilations of the random convolutions, each of which fits within TAPS periods.
KERNEL_SHAPES = ((3, 1), (3, 2), (3, 3), (3, 4), (5, 1), (5, 2), (9, 1))


@dataclass(frozen=True)
class Convolutions:
    """Each response as a weighted sum of a few values. Nine in ten of the kernels' weights are 0, and are skipped."""

    values: Tensor  # For each term of each sum, its place among the channels by periods.
    weights: Tensor
    starts: Tensor  # The first term of each sum.

    @classmethod
    def of(cls, kernels: Tensor, periods: int) -> Convolutions:
        """The first and last periods stand for those beyond them."""
        kernel, channel, tap = kernels.nonzero().T
        period = torch.arange(periods)[:, None]
        values = channel * periods + (period + tap - TAPS // 2).clamp(0, periods - 1)
        first_terms = torch.searchsorted(kernel.contiguous(), torch.arange(len(kernels)))
        return cls(
            values=values.flatten(),
            weights=kernels[kernel, channel, tap].repeat(periods),
            starts=(period * len(kernel) + first_terms).flatten(),
        )

    def __call__(self, series: Tensor) -> Tensor:
        """From pixels by channels by periods, to periods by convolutions by pixels."""
        table = series.flatten(1).T.contiguous()
        sums = functional.embedding_bag(
            self.values, table, self.starts, mode="sum", per_sample_weights=self.weights
        )
        return sums.unflatten(0, (series.shape[2], -1))


def random_kernels(channels: int, rng: np.random.Generator) -> Tensor:
    """As in ROCKET (Dempster et al. 2020). Each reads about three channels, and most ignore their level."""
    kernels = np.zeros((CONVOLUTIONS if channels else 0, channels, TAPS), np.float32)
    for kernel in kernels:
        length, dilation = KERNEL_SHAPES[rng.integers(len(KERNEL_SHAPES))]
        read = rng.random(channels) < 2 / channels
        read[rng.integers(channels)] = True
        weights = rng.normal(size=(read.sum(), length))
        if rng.random() < 0.7:
            weights -= weights.mean(1, keepdims=True)
        taps = TAPS // 2 + dilation * (np.arange(length) - length // 2)
        kernel[np.ix_(read, taps)] = weights
    return torch.from_numpy(kernels)
