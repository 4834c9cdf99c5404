"""Turns band values into a network's inputs: the pixel's own, and a summary of its neighbourhood."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

import numpy as np
import torch
from torch import Tensor

from ...bands import YEAR, Band, all_days, resampling, variables

# The neighbourhood is summarised over 3, 9 and 27 pixels, so a window needs a margin of 13.
STRIDES = (1, 3, 9)
HALO = sum(STRIDES)
MOST_COMPONENTS = 8
OUTLIER = 12


@dataclass(frozen=True)
class Encoder:
    """Affine maps from a pixel's bands, fitted to the imagery without its labels."""

    mean: Tensor
    deviation: Tensor
    core: Tensor  # Inputs by bands.
    offset: Tensor
    components: Tensor  # The leading principal components, whose surroundings are summarised.

    @classmethod
    def fit(cls, sample: np.ndarray, bands: Sequence[Band], units: int, as_series: bool) -> Encoder:
        """From pixels by bands. Bands are decorrelated as far as so many independent units can justify."""
        sample = sample.astype(np.float64)
        mean, deviation = sample.mean(0), sample.std(0)
        deviation = np.where(deviation > 1e-6 * np.abs(mean), deviation, np.inf)
        standard = (sample - mean) / deviation
        variance, axes = np.linalg.eigh(standard.T @ standard / len(sample))
        # An axis's sign is arbitrary, and rounding must not flip it.
        axes = axes * np.sign(axes[np.abs(axes).round(3).argmax(0), np.arange(len(axes))])
        # Faint axes are mostly noise where bands are many and units few, so they are raised less.
        damped = variance.clip(0) + max(len(bands) ** 2 / units, 1e-3)
        whitening = (axes / np.sqrt(damped * max((variance / damped).mean(), 1e-6))).T
        core, offset = (axes @ whitening / deviation, np.zeros(len(bands)))
        if as_series:
            core, offset = _series_map(sample, bands)
        components = (whitening / deviation)[::-1][:MOST_COMPONENTS]
        arrays = (mean, np.nan_to_num(deviation, posinf=0), core, offset, components)
        return cls(*(torch.tensor(array.copy(), dtype=torch.float32) for array in arrays))

    @property
    def device(self) -> torch.device:
        return self.mean.device

    def to(self, device: torch.device) -> Encoder:
        return Encoder(*(tensor.to(device) for tensor in vars(self).values()))

    @property
    def neighbourhood_width(self) -> int:
        return len(self.components) * (len(STRIDES) + 1)

    def encode_pixels(self, values: Tensor) -> Tensor:
        """Bands by pixels, to pixels by inputs."""
        return (
            torch.addmm(self.offset[:, None], self.core, values - self.mean[:, None])
            .clamp_(-OUTLIER, OUTLIER)
            .T
        )

    def summarise(self, values: Tensor, valid: Tensor) -> Tensor:
        """The neighbourhood inputs of a window given with its margin, as inputs by pixels without it.

        For each component: the step from each scale's mean to the next, and the texture of the nearest 3 x 3.
        """
        own = (self.components @ (values.flatten(1) - self.mean[:, None])).view(-1, *valid.shape)
        own = own.clamp_(-OUTLIER, OUTLIER).mul_(valid)
        count, height, width = len(own), *(side - 2 * HALO for side in valid.shape)
        shape = (len(STRIDES) + 1, count, height, width)
        # numpy asks for huge pages, without which first touching so much memory takes as long as filling it.
        inputs = torch.from_numpy(np.empty(shape, np.float32)) if own.is_cpu else own.new_empty(shape)
        counts = [valid.float()]
        for stride in STRIDES:
            counts.append(_box_sum(counts[-1], stride))
        shares = [1 / _centre(found, height, width).clamp(min=1) for found in counts[1:]]
        # One component at a time stays in the cache.
        for index, sums in enumerate(own):
            finer = _centre(sums, height, width)
            squares = _centre(_box_sum(sums * sums, 1), height, width) * shares[0]
            for scale, (stride, share) in enumerate(zip(STRIDES, shares)):
                sums = _box_sum(sums, stride)
                mean = _centre(sums, height, width) * share
                torch.sub(mean, finer, out=inputs[scale, index]).mul_(2)
                if scale == 0:
                    texture = squares.addcmul_(mean, mean, value=-1).clamp_(min=0).add_(0.003)
                    torch.log(texture, out=inputs[-1, index]).mul_(0.5).add_(1)
                finer = mean
        return inputs.view(-1, height * width)


def _box_sum(values: Tensor, stride: int) -> Tensor:
    """The sum of nine values `stride` apart. Plain additions give the same result in any window."""
    rows = (values[: -2 * stride] + values[stride:-stride]).add_(values[2 * stride :])
    return (rows[:, : -2 * stride] + rows[:, stride:-stride]).add_(rows[:, 2 * stride :])


def _centre(values: Tensor, height: int, width: int) -> Tensor:
    margin = (len(values) - height) // 2
    return values[margin : margin + height, margin : margin + width]


def _series_map(sample: np.ndarray, bands: Sequence[Band]) -> tuple[np.ndarray, np.ndarray]:
    """Each date's step: every variable standardised over all its dates, then the date as three numbers."""
    days, series = all_days(bands), variables(bands)
    steps = [Band(key, date.fromordinal(day)) for day in days for key in series]
    to_steps = resampling(bands, steps).reshape(len(days), len(series), len(bands))
    mean = np.array([sample[:, indices].mean() for indices, _ in series.values()])
    deviation = np.array([sample[:, indices].std() or 1 for indices, _ in series.values()])
    angle = 2 * np.pi * days / YEAR
    clock = np.column_stack([np.sin(angle), np.cos(angle), np.interp(days, days[[0, -1]], [-1, 1])])
    offset = np.hstack([(to_steps @ sample.mean(0) - mean) / deviation, clock])
    core = np.pad(to_steps / deviation[:, None], ((0, 0), (0, clock.shape[1]), (0, 0)))
    return core.reshape(-1, len(bands)), offset.ravel()
