"""Smooths class probabilities over each pixel's neighbours, but not across the edges in the imagery."""

from __future__ import annotations

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

from .inputs.context import OFFSETS, likeness

SMALLEST_PROBABILITY = 1e-12


@dataclass(frozen=True)
class Smoothing:
    """A neighbour counts `strength` times as much as the pixel itself, less with distance and with difference."""

    strength: float
    edge: float  # How sharply a neighbour's part falls with its difference.

    def __call__(self, outputs: Tensor, neighbours: Tensor, differences: Tensor) -> Tensor:
        """Log-probabilities. `neighbours` are rows of `outputs`; like `differences`, it is pixels by OFFSETS."""
        by_distance = [
            self.strength / (down**2 + across**2) if down or across else 1 for down, across in OFFSETS
        ]
        weights = likeness(differences.to(outputs.device), self.edge).mul_(outputs.new_tensor(by_distance))
        weights = (weights / weights.sum(1, keepdim=True)).contiguous()
        smoothed = functional.embedding_bag(
            neighbours.to(outputs.device),
            torch.softmax(outputs, 1),
            mode="sum",
            per_sample_weights=weights,
        )
        return smoothed.clamp_(min=SMALLEST_PROBABILITY).log_()
