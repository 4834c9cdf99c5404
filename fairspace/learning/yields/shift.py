"""Ways to meet the shift from the training years to the target years, using the target years' inputs."""

from __future__ import annotations

from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from ..networks import Inputs, Network
from ..penalties import reverse_gradient
from ..task import Guide

GAMMA = 0.1
DOMAIN_STEPS = 150
ADAPTATION_WEIGHT = 0.1


def domain_classifier(inputs: int) -> nn.Sequential:
    """The four-layer network G, whose logit is high for the target years."""
    sizes = (inputs, 32, 32, 32)
    layers = [layer for pair in pairwise(sizes) for layer in (nn.Linear(*pair), nn.ReLU())]
    return nn.Sequential(*layers, nn.Linear(sizes[-1], 1))


def domain_loss(classifier: nn.Module, training: Tensor, target: Tensor) -> Tensor:
    """Both sides count alike, however few the target years are."""
    return functional.softplus(classifier(training)).mean() + functional.softplus(-classifier(target)).mean()


def weights_from_odds(odds: np.ndarray) -> np.ndarray:
    """He et al., Eq. 18.14, mapped to [gamma, 1]. The top is clipped so that one outlier does not flatten the rest."""
    odds = odds.clip(max=np.quantile(odds, 0.95))
    return GAMMA + (1 - GAMMA) * (odds - odds.min()) / np.ptp(odds) if np.ptp(odds) else np.ones(len(odds))


def sample_weights(training: Tensor, target: Tensor) -> np.ndarray:
    """From the embeddings of both sides: how like the target years each training sample is."""
    mean, deviation = training.mean(0), training.std(0) + 1e-3
    training, target = (training - mean) / deviation, (target - mean) / deviation
    classifier = domain_classifier(training.shape[1]).to(training.device)
    optimizer = torch.optim.AdamW(classifier.parameters(), 2e-3, weight_decay=0.1)
    for _ in range(DOMAIN_STEPS):
        optimizer.zero_grad()
        domain_loss(
            classifier, *(side[torch.randint(len(side), (128,))] for side in (training, target))
        ).backward()
        optimizer.step()
    return weights_from_odds(
        classifier(training).detach()[:, 0].clamp(max=30).exp().cpu().numpy().astype(float)
    )


@dataclass
class DomainAdaptation(Guide):
    """DA: the embedding learns to hide which side a sample comes from."""

    target: Inputs
    classifier: nn.Module = field(init=False)

    def start(self, network: Network) -> list[nn.Parameter]:
        self.classifier = domain_classifier(network.head.in_features).to(network.device)
        return list(self.classifier.parameters())

    def loss(self, network: Network, embedding: Tensor) -> Tensor:
        rows = torch.randint(len(self.target), (len(embedding),), device=self.target.values.device)
        other = network.embed(self.target[rows].columns(network.shape).to(network.device, torch.float32))
        return domain_loss(
            self.classifier, *(reverse_gradient(side, ADAPTATION_WEIGHT) for side in (embedding, other))
        )
