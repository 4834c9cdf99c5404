"""Describes a pixel in terms that few labels can learn from: ratios, slopes, quantiles and random convolutions.

A network would find such terms itself, given many labels. Nothing here looks at a label.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property

import numpy as np
import torch
from scipy import ndimage
from torch import Tensor

from ...bands import Band, all_days, resampling, variables
from .context import Surroundings
from .convolutions import CONVOLUTIONS, Convolutions, random_kernels
from .encoder import Encoder
from .rows import Inputs

MOST_PERIODS = 48
MOST_VARIABLES = 13
MOST_STILL_BANDS = 512
CONTRASTS = 6
QUANTILES = (0, 0.1, 0.25, 0.5, 0.75, 0.9, 1)
OUTLIER = 6
PIECE = 1024
# The responses of so many pixels and periods stay in the CPU's cache.
CONVOLVED_AT_ONCE = 2048
MOST_FITTED = 2000


@dataclass(frozen=True)
class Describer:
    """Its descriptors are the summaries, then the responses of the convolutions, all standardised."""

    reads_context: Tensor  # True or false.
    to_bands: Tensor  # Affine maps, whose last row is the offset. This one is from the core inputs.
    to_still: Tensor  # From the bands to those that are no series.
    to_series: Tensor  # From the bands to channels by periods.
    to_components: Tensor  # From the bands.
    from_components: Tensor  # Linear: a change in the components, as a change in the bands.
    to_slopes: Tensor  # Linear: from periods to the smoothed change at each.
    kernels: Tensor  # Convolutions by channels by TAPS.
    thresholds: Tensor
    mean: Tensor
    deviation: Tensor

    @classmethod
    def fit(cls, encoder: Encoder, bands: Sequence[Band], inputs: Inputs) -> Describer:
        """From the inputs of some pixels. It reads the context if they have any."""
        inputs = inputs[:: -(-len(inputs) // MOST_FITTED)]
        encoder = encoder.to(torch.device("cpu"))
        from_core = torch.linalg.pinv(encoder.core.double()).T.float()
        to_bands = torch.cat([from_core, (encoder.mean - encoder.offset @ from_core)[None]])
        values = _affine(_core(inputs, len(from_core)), to_bands)
        still, to_series = _split_series(bands, values.numpy())
        channels, periods = to_series.shape[1:]
        rng = np.random.default_rng(0)
        unscaled = cls(
            reads_context=torch.tensor(inputs.core_start > 0),
            to_bands=to_bands,
            to_still=_picking(still[:: -(-len(still) // MOST_STILL_BANDS) or 1], among=len(bands)),
            to_series=torch.from_numpy(to_series),
            to_components=torch.cat([encoder.components.T, -(encoder.components @ encoder.mean)[None]]),
            from_components=torch.linalg.pinv(encoder.components.double()).T.float(),
            to_slopes=_slopes(periods),
            kernels=random_kernels(channels, rng),
            thresholds=torch.from_numpy(rng.normal(0, 0.7, (CONVOLUTIONS if channels else 0, 1))).float(),
            mean=torch.empty(0),
            deviation=torch.empty(0),
        )
        return unscaled._scaled(inputs, values)

    def _scaled(self, inputs: Inputs, values: Tensor) -> Describer:
        """With convolutions whose responses vary by 1, and with descriptors that do."""
        scaled = self
        if len(self.kernels):
            responses = self._convolve(self._series(values))
            spread = responses.std((0, 2), correction=0).clamp(min=1e-6)
            centre = responses.mean((0, 2)) / spread
            kernels = self.kernels / spread[:, None, None]
            scaled = replace(self, kernels=kernels, thresholds=self.thresholds + centre[:, None])
        raw = scaled._raw(inputs)
        deviation = raw.std(0, correction=0)
        varies = deviation > 1e-5 * raw.abs().mean(0)
        return replace(scaled, mean=raw.mean(0), deviation=torch.where(varies, deviation, torch.inf))

    @property
    def summaries(self) -> slice:
        return slice(0, len(self.mean) - 3 * len(self.kernels))

    @property
    def responses(self) -> slice:
        """The convolutions' descriptors or, where there is no series, the summaries."""
        return slice(self.summaries.stop, len(self.mean)) if len(self.kernels) else self.summaries

    def __call__(self, inputs: Inputs) -> Inputs:
        descriptors = torch.empty(len(inputs), len(self.mean), dtype=torch.float16)
        for start in range(0, len(inputs), PIECE):
            raw = self._raw(inputs[start : start + PIECE])
            descriptors[start : start + PIECE] = (
                raw.sub_(self.mean).div_(self.deviation).clamp_(-OUTLIER, OUTLIER)
            )
        return replace(inputs, descriptors=descriptors)

    def _raw(self, inputs: Inputs) -> Tensor:
        values = _affine(_core(inputs, len(self.to_bands) - 1), self.to_bands)
        components = _affine(values, self.to_components)
        parts = [components, *self._still_terms(values)]
        if self.reads_context:
            parts += self._context_terms(
                inputs.values[:, : inputs.core_start].float().cpu(), values, components
            )
        if len(self.kernels):
            parts += self._series_terms(self._series(values))
        return torch.cat(parts, 1)

    def _still_terms(self, values: Tensor) -> list[Tensor]:
        """The bands, and the normalised difference of each pair, as NDVI is of one."""
        still = _affine(values, self.to_still)
        paired = still[:, :: max(-(-still.shape[1] // MOST_VARIABLES), 1)]
        first, second = torch.triu_indices(paired.shape[1], paired.shape[1], offset=1)
        total = paired[:, first].abs() + paired[:, second].abs()
        return [still, (paired[:, first] - paired[:, second]) / total.clamp(min=1e-9)]

    def _context_terms(self, context: Tensor, values: Tensor, components: Tensor) -> list[Tensor]:
        surroundings = Surroundings.of(context, components)
        alike = values + (surroundings.alike - components) @ self.from_components
        return [surroundings.alike, *surroundings.means, surroundings.texture, *self._still_terms(alike)]

    def _series(self, values: Tensor) -> Tensor:
        return _affine(values, self.to_series.flatten(1)).unflatten(1, self.to_series.shape[1:])

    def _series_terms(self, series: Tensor) -> list[Tensor]:
        ranks = (torch.tensor(QUANTILES) * (series.shape[2] - 1)).round().long()
        quantiles = torch.from_numpy(np.sort(series.numpy(), axis=2))[..., ranks]
        summaries = [series, series @ self.to_slopes, quantiles]
        pieces = series.split(max(CONVOLVED_AT_ONCE // series.shape[2], 1))
        pooled = torch.cat([self._pool(self._convolve(piece)) for piece in pieces], 1)
        return [*(one.flatten(1) for one in summaries), pooled.T]

    def _pool(self, responses: Tensor) -> Tensor:
        """Descriptors by pixels: each response's highest, mean and share of periods above its threshold."""
        excess = responses.sub_(self.thresholds)
        highest = excess.amax(0)
        above = excess.relu_().mean(0)
        share_above = excess.sign_().mean(0)
        return torch.cat([highest, above, share_above])

    @cached_property
    def _convolve(self) -> Convolutions:
        return Convolutions.of(self.kernels, periods=self.to_series.shape[2])


def _core(inputs: Inputs, width: int) -> Tensor:
    return inputs.columns(context=0, core=width, position=0).float().cpu()


def _affine(values: Tensor, matrix: Tensor) -> Tensor:
    return torch.addmm(matrix[-1], values, matrix[:-1])


def _picking(chosen: list[int], among: int) -> Tensor:
    """The affine map that keeps the chosen values alone."""
    return (torch.arange(among + 1)[:, None] == torch.tensor(chosen)).float()


def _split_series(bands: Sequence[Band], values: np.ndarray) -> tuple[list[int], np.ndarray]:
    """The bands that are no series, and the affine map from all bands to channels by periods.

    The channels are the variables, standardised, and then their faint contrasts, raised to the same size.
    """
    found = variables(bands)
    dated = [key for key, (indices, _) in found.items() if len(indices) > 1 and bands[indices[0]].day]
    still = sorted(int(index) for key in found.keys() - set(dated) for index in found[key][0])
    if not dated:
        return still, np.zeros((len(bands) + 1, 0, 0), np.float32)
    days = all_days(bands)
    if len(days) > MOST_PERIODS:
        days = np.linspace(days[0], days[-1], MOST_PERIODS).round().astype(int)
    wanted = [Band(key, date.fromordinal(int(day))) for key in dated for day in days]
    to_variables = resampling(bands, wanted).T.reshape(len(bands), len(dated), len(days)).astype(np.float64)
    series = np.tensordot(values, to_variables, 1)
    offset = np.broadcast_to(-series.mean((0, 2))[:, None], to_variables.shape[1:])
    deviation = series.std((0, 2)).clip(1e-9)[:, None]
    standard = np.concatenate([to_variables, offset[None]]) / deviation
    observed = ((series + offset) / deviation).transpose(1, 0, 2).reshape(len(dated), -1)
    variance, axes = np.linalg.eigh(observed @ observed.T / observed.shape[1])
    whitening = (axes / np.sqrt(variance.clip(0) + 0.01))[:, -CONTRASTS:]
    contrasts = np.einsum("bvp,vc->bcp", standard, whitening)
    return still, np.concatenate([standard[:, :MOST_VARIABLES], contrasts], 1).astype(np.float32)


def _slopes(periods: int) -> Tensor:
    if not periods:
        return torch.empty(0, 0)
    smoothed = ndimage.gaussian_filter1d(np.eye(periods), sigma=1, axis=1)
    return torch.from_numpy(np.gradient(smoothed, axis=1) if periods > 1 else smoothed).float()
