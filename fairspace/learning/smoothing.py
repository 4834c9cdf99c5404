"""Smooths class probabilities over each pixel's neighbours, but not across the edges in the imagery."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from torch import Tensor

from .inputs.context import OFFSETS, likeness

SMALLEST_PROBABILITY = 1e-12


@dataclass(frozen=True)
class Smoothing:
    """A neighbour counts `strength` times as much as the pixel itself, less with distance and with difference."""

    strength: float
    edge: float  # How sharply a neighbour's part falls with its difference.

    def __call__(self, around: Iterable[Tensor], differences: Tensor) -> Tensor:
        """Log-probabilities as pixels by classes.

        `around` has the probabilities at each of OFFSETS, as classes by pixels. `differences` is OFFSETS by pixels.
        """
        by_distance = [
            self.strength / (down**2 + across**2) if down or across else 1 for down, across in OFFSETS
        ]
        weights = likeness(differences, self.edge).mul_(differences.new_tensor(by_distance)[:, None])
        weights /= weights.sum(0)
        terms = zip(around, weights)
        probabilities, weight = next(terms)
        smoothed = probabilities * weight
        for probabilities, weight in terms:
            smoothed.addcmul_(probabilities, weight)
        return smoothed.clamp_(min=SMALLEST_PROBABILITY).log_().T
