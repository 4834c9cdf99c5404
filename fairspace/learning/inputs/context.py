"""A summary of each pixel's surroundings, from the leading principal components of a window."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import product

import numpy as np
import torch
from torch import Tensor

# The wide context is summarised over 3, 9 and 27 pixels, so a window needs a margin of 13.
STRIDES = (1, 3, 9)
HALO = sum(STRIDES)
# The near context, and smoothing, look so many pixels each way.
RADIUS = 2
OFFSETS = tuple(product(range(-RADIUS, RADIUS + 1), repeat=2))
# How sharply a neighbour's part in the mean of like pixels falls with its difference.
EDGE = 3
# A strip of so many pixels stays in the CPU's cache.
STRIP_PIXELS = 2**16
# Factors and offsets that bring each input to about the size of the pixel's own.
STEP_GAIN = 2
ALIKE_GAIN = 3
FAINTEST_VARIANCE = 0.003


def wide_width(components: int) -> int:
    return components * (len(STRIDES) + 1)


def near_width(components: int) -> int:
    return 3 * components + 1


@dataclass(frozen=True)
class Context:
    """Of a window's pixels, without its margin."""

    inputs: Tensor  # Inputs by pixels: the near context, if any, then the wide.
    differences: (
        Tensor | None
    )  # OFFSETS by pixels: the mean squared difference from each; infinite if it is invalid.

    @classmethod
    def of(cls, components: Tensor, valid: Tensor, near: bool) -> Context:
        """`components` and `valid` have a margin of HALO, and the components are 0 where they are not valid."""
        count = len(components)
        shape = (valid.shape[0] - 2 * HALO, valid.shape[1] - 2 * HALO)
        first_wide = near_width(count) if near else 0
        inputs = _empty((first_wide + wide_width(count), *shape), like=components)
        _summarise_wide(components, valid, out=inputs[first_wide:].unflatten(0, (-1, count)))
        if not near:
            return cls(inputs.flatten(1), differences=None)
        differences = _empty((len(OFFSETS), *shape), like=components)
        strips = max(round(shape[0] * shape[1] / STRIP_PIXELS), 1) if components.is_cpu else 1
        strip = -(-shape[0] // strips)
        for top in range(0, shape[0], strip):
            padded = slice(top, top + strip + 2 * HALO)
            rows = slice(top, top + strip)
            _summarise_near(
                components[:, padded], valid[padded], inputs[:first_wide, rows], differences[:, rows]
            )
        return cls(inputs.flatten(1), differences.flatten(1))


@dataclass(frozen=True)
class Surroundings:
    """The context of some samples as levels, where `Context` has differences. Each is samples by components."""

    alike: Tensor  # The mean of the near pixels that are like the sample's.
    means: list[Tensor]  # Over 3, 9 and 27 pixels.
    texture: Tensor

    @classmethod
    def of(cls, context: Tensor, components: Tensor) -> Surroundings:
        """From samples by context inputs, near and wide, and the samples' own components."""
        count = components.shape[1]
        wide = context[:, near_width(count) :].unflatten(1, (-1, count))
        means = components[:, None] + wide[:, :-1].cumsum(1) / STEP_GAIN
        alike = components + context[:, :count] / ALIKE_GAIN
        return cls(alike=alike, means=list(means.unbind(1)), texture=wide[:, -1])


def _summarise_wide(components: Tensor, valid: Tensor, out: Tensor) -> None:
    """For each component: the change from each scale's mean to the next, and the texture of the nearest 3 x 3."""
    shape = out.shape[2:]
    counts = valid.float()
    shares = []
    for stride in STRIDES:
        counts = _box_sum(counts, stride)
        shares.append(1 / _centre(counts, shape).clamp(min=1))
    # One component at a time stays in the cache.
    for index, sums in enumerate(components):
        finer = _centre(sums, shape)
        squares = _centre(_box_sum(sums * sums, 1), shape) * shares[0]
        for scale, (stride, share) in enumerate(zip(STRIDES, shares)):
            sums = _box_sum(sums, stride)
            mean = _centre(sums, shape) * share
            torch.sub(mean, finer, out=out[scale, index]).mul_(STEP_GAIN)
            if scale == 0:
                variance = squares.addcmul_(mean, mean, value=-1).clamp_(min=0).add_(FAINTEST_VARIANCE)
                torch.log(variance, out=out[-1, index]).mul_(0.5).add_(1)
            finer = mean


def _summarise_near(components: Tensor, valid: Tensor, out: Tensor, differences: Tensor) -> None:
    """The change to the mean of like neighbours, how many those are, and the slopes to the east and south.

    The first sees a field apart from the next. The slopes let a network undo a shift between labels and imagery.
    """
    count = len(components)
    shape = out.shape[1:]
    wider = (shape[0] + 2 * RADIUS, shape[1] + 2 * RADIUS)
    change = out[:count].zero_()
    alike = out[count].fill_(1)
    slopes = {(0, 1): out[count + 1 : 2 * count + 1], (1, 0): out[2 * count + 1 :]}
    middle = len(OFFSETS) // 2
    differences[middle] = 0
    # Sums and products of floats are many times faster than masks.
    presence = valid.float()
    barrier = presence.log().neg_()
    # Each pair of pixels is compared once, and serves both.
    for number, offset in enumerate(OFFSETS[middle + 1 :], middle + 1):
        back = (-offset[0], -offset[1])
        steps = _centre(components, wider, offset) - _centre(components, wider)
        difference = _centre(barrier, wider) + _centre(barrier, wider, offset)
        difference.add_((steps * steps).sum(0), alpha=1 / count)
        differences[number] = _centre(difference, shape)
        differences[-1 - number] = _centre(difference, shape, back)
        if offset in slopes:
            steps.mul_(_centre(presence, wider) * _centre(presence, wider, offset))
            torch.add(_centre(steps, shape), _centre(steps, shape, back), out=slopes[offset])
        weight = likeness(difference, EDGE)
        change.addcmul_(_centre(steps, shape), _centre(weight, shape))
        change.addcmul_(_centre(steps, shape, back), _centre(weight, shape, back), value=-1)
        alike.add_(_centre(weight, shape)).add_(_centre(weight, shape, back))
    change.mul_(ALIKE_GAIN / alike)
    alike.log_().sub_(1)


def likeness(differences: Tensor, edge: float) -> Tensor:
    """From 1 for equal pixels to 0 for very different or invalid ones."""
    return (differences * edge).add_(1).reciprocal_().square_()


def _empty(shape: tuple[int, ...], like: Tensor) -> Tensor:
    # numpy asks for huge pages, without which first touching so much memory takes as long as filling it.
    return torch.from_numpy(np.empty(shape, np.float32)) if like.is_cpu else like.new_empty(shape)


def _box_sum(values: Tensor, stride: int) -> Tensor:
    """The sum of nine values `stride` apart. Plain additions give the same result in any window."""
    rows = (values[: -2 * stride] + values[stride:-stride]).add_(values[2 * stride :])
    return (rows[:, : -2 * stride] + rows[:, stride:-stride]).add_(rows[:, 2 * stride :])


def _centre(values: Tensor, shape: tuple[int, ...], offset: tuple[int, ...] = (0, 0)) -> Tensor:
    """The middle of the last two axes, moved by the offset."""
    top = (values.shape[-2] - shape[0]) // 2 + offset[0]
    left = (values.shape[-1] - shape[1]) // 2 + offset[1]
    return values[..., top : top + shape[0], left : left + shape[1]]
