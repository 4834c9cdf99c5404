"""Tells pixels that are unlike anything a model was trained on."""

from __future__ import annotations

import torch
from torch import Tensor

CLUSTERS = 64
MOST_SAMPLES = 20_000
MARGIN = 1.25


def describe_training(inputs: Tensor) -> Tensor:
    """Balls that hold nearly all the training pixels, from k-means: a centre, then a radius, per row."""
    inputs = inputs[:: -(-len(inputs) // MOST_SAMPLES)].float().cpu()
    centres = inputs[:: -(-len(inputs) // min(CLUSTERS, max(len(inputs) // 30, 1)))]
    for _ in range(8):
        nearest = torch.cdist(inputs, centres).argmin(1)
        sizes = torch.bincount(nearest, minlength=len(centres))
        centres = (torch.zeros_like(centres).index_add_(0, nearest, inputs) / sizes[:, None])[sizes > 0]
    distance, nearest = torch.cdist(inputs, centres).min(1)
    radii = [distance[nearest == cluster].quantile(0.99) for cluster in nearest.unique()]
    return torch.cat([centres[nearest.unique()], MARGIN * torch.stack(radii)[:, None] + 1e-2], 1)


def unfamiliar(inputs: Tensor, balls: Tensor) -> Tensor:
    return (torch.cdist(inputs, balls[:, :-1]) > balls[:, -1]).all(1)
