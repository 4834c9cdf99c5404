"""Tells pixels that are unlike anything a model was trained on."""

from __future__ import annotations

import torch
from torch import Tensor

MOST_CLUSTERS = 64
SAMPLES_PER_CLUSTER = 30
MOST_SAMPLES = 20_000
ROUNDS = 8
MARGIN = 1.25


def describe_training(inputs: Tensor) -> Tensor:
    """Balls that hold nearly all the training pixels, from k-means: a centre, then a radius, per row."""
    inputs = inputs[:: -(-len(inputs) // MOST_SAMPLES)].float().cpu()
    clusters = min(MOST_CLUSTERS, max(len(inputs) // SAMPLES_PER_CLUSTER, 1))
    centres = inputs[:: -(-len(inputs) // clusters)]
    for _ in range(ROUNDS):
        nearest = torch.cdist(inputs, centres).argmin(1)
        sizes = torch.bincount(nearest, minlength=len(centres))
        sums = torch.zeros_like(centres).index_add_(0, nearest, inputs)
        centres = (sums / sizes[:, None])[sizes > 0]
    distance, nearest = torch.cdist(inputs, centres).min(1)
    used = nearest.unique()
    radii = torch.stack([distance[nearest == cluster].quantile(0.99) for cluster in used])
    return torch.cat([centres[used], MARGIN * radii[:, None] + 1e-2], 1)


def unfamiliar(inputs: Tensor, balls: Tensor) -> Tensor:
    return (torch.cdist(inputs, balls[:, :-1]) > balls[:, -1]).all(1)
