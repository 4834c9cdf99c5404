"""Turns band values into a network's inputs: the pixel's own, and a summary of its neighbourhood."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

import numpy as np
import torch
from torch import Tensor

from ...bands import YEAR, Band, all_days, resampling, variables
from .context import Context, near_width, wide_width

MOST_COMPONENTS = 8
# Of more bands, only so many principal axes are kept, so that the work does not grow with their square.
MOST_AXES = 512
OUTLIER = 12
LEAST_DAMPING = 1e-3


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
        mean = sample.mean(0)
        deviation = sample.std(0)
        varies = deviation > 1e-6 * np.abs(mean)
        scale = varies / np.where(varies, deviation, 1)
        axes, whitening = _whitening((sample - mean) * scale, units)
        if as_series:
            core, offset = _series_map(sample, bands)
        else:
            # Turned back where that can be done, each input stays close to one band.
            core = (axes @ whitening if len(whitening) == len(bands) else whitening) * scale
            offset = np.zeros(len(core))
        return cls(
            mean=_tensor(mean),
            deviation=_tensor(deviation * varies),
            core=_tensor(core),
            offset=_tensor(offset),
            components=_tensor((whitening * scale)[::-1][:MOST_COMPONENTS]),
        )

    @property
    def device(self) -> torch.device:
        return self.mean.device

    def to(self, device: torch.device) -> Encoder:
        return Encoder(**{name: tensor.to(device) for name, tensor in vars(self).items()})

    @property
    def wide_width(self) -> int:
        return wide_width(len(self.components))

    @property
    def context_width(self) -> int:
        return near_width(len(self.components)) + self.wide_width

    def encode_pixels(self, values: Tensor) -> Tensor:
        """Bands by pixels, to pixels by inputs."""
        inputs = torch.addmm((self.offset - self.core @ self.mean)[:, None], self.core, values)
        return inputs.clamp_(-OUTLIER, OUTLIER).T

    def summarise(self, values: Tensor, valid: Tensor, near: bool = True) -> Context:
        """The context of a window that is given with its margin."""
        centre = self.components @ self.mean
        components = torch.addmm(-centre[:, None], self.components, values.flatten(1)).view(-1, *valid.shape)
        return Context.of(components.clamp_(-OUTLIER, OUTLIER).mul_(valid.float()), valid, near)


def _tensor(array: np.ndarray) -> Tensor:
    return torch.tensor(array.copy(), dtype=torch.float32)


def _whitening(standard: np.ndarray, units: int) -> tuple[np.ndarray, np.ndarray]:
    """The principal axes as columns, the faintest first, and the map onto them that evens their variances."""
    bands = standard.shape[1]
    variance, axes = _principal_axes(standard)
    # An axis's sign is arbitrary, and rounding must not flip it.
    axes = axes * np.sign(axes[np.abs(axes).round(3).argmax(0), np.arange(len(variance))])
    # Faint axes are mostly noise where bands are many and units few, so they are raised less.
    damped = variance.clip(0) + max(bands**2 / units, LEAST_DAMPING)
    usual = max((variance / damped).mean(), 1e-6)
    return axes, (axes / np.sqrt(damped * usual)).T


def _principal_axes(standard: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Their variances, and the axes as columns, the faintest first."""
    if standard.shape[1] <= MOST_AXES:
        return np.linalg.eigh(standard.T @ standard / len(standard))
    from sklearn.utils.extmath import randomized_svd  # Late, as it is slow to load.

    _, sizes, axes = randomized_svd(standard.astype(np.float32), MOST_AXES, n_iter=2, random_state=0)
    return sizes[::-1] ** 2 / len(standard), axes[::-1].T


def _series_map(sample: np.ndarray, bands: Sequence[Band]) -> tuple[np.ndarray, np.ndarray]:
    """Each date's period: every variable standardised over all its dates, then the date as three numbers."""
    days = all_days(bands)
    series = variables(bands)
    periods = [Band(key, date.fromordinal(day)) for day in days for key in series]
    to_periods = resampling(bands, periods).reshape(len(days), len(series), len(bands))
    mean = np.array([sample[:, indices].mean() for indices, _ in series.values()])
    deviation = np.array([sample[:, indices].std() or 1 for indices, _ in series.values()])
    angle = 2 * np.pi * days / YEAR
    clock = np.column_stack([np.sin(angle), np.cos(angle), np.interp(days, days[[0, -1]], [-1, 1])])
    offset = np.hstack([(to_periods @ sample.mean(0) - mean) / deviation, clock])
    core = np.pad(to_periods / deviation[:, None], ((0, 0), (0, clock.shape[1]), (0, 0)))
    return core.reshape(-1, len(bands)), offset.ravel()
