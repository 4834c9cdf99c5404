"""Ways to meet the shift from the training years to the target years, using the target years' inputs."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from ...inputs.rows import Inputs
from ...models.network import Network
from ...strategies.penalties import reverse_gradient
from ...training.samples import Samples
from ...training.task import Guide, Task
from ..panel import Panel
from .inputs import embeddings_of

GAMMA = 0.1
DOMAIN_STEPS = 150
DOMAIN_BATCH = 128
ADAPTATION_WEIGHT = 0.1


def completed(targets: Panel, seen: np.ndarray, training: Panel, seed: int) -> Panel:
    """Each unfinished season, ended as one of its zone's past ones did, so that no shift is seen in the blanks."""
    order = np.random.default_rng(seed).permutation(len(training))
    analogue = np.full(max(training.zone.max(), targets.zone.max()) + 1, order[0])
    analogue[training.zone[order]] = order
    passed = np.arange(targets.periods) < seen[:, None]
    series = np.where(passed[..., None], targets.series, training.series[analogue[targets.zone]])
    return replace(targets, series=series)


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
    if not np.ptp(odds):
        return np.ones(len(odds))
    return np.asarray(GAMMA + (1 - GAMMA) * (odds - odds.min()) / np.ptp(odds))


def sample_weights(training: Tensor, target: Tensor) -> np.ndarray:
    """From the embeddings of both sides: how like the target years each training sample is."""
    mean = training.mean(0)
    deviation = training.std(0) + 1e-3
    training = (training - mean) / deviation
    target = (target - mean) / deviation
    classifier = domain_classifier(training.shape[1])
    optimizer = torch.optim.AdamW(classifier.parameters(), lr=2e-3, weight_decay=0.1)
    for _ in range(DOMAIN_STEPS):
        optimizer.zero_grad()
        domain_loss(classifier, _batch(training), _batch(target)).backward()
        optimizer.step()
    logits = classifier(training).detach()[:, 0].clamp(max=30)
    return weights_from_odds(logits.double().exp().numpy())


def _batch(embeddings: Tensor) -> Tensor:
    return embeddings[torch.randint(len(embeddings), (DOMAIN_BATCH,))]


def reweighted(task: Task, first: Network, target: Inputs, seed: int) -> Task:
    """Drawing by weight is Eq. 18.15 on average, and scoring by weight is Eq. 18.20."""
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        training = embeddings_of(first, task.samples.inputs).cpu()
        weights = sample_weights(training, embeddings_of(first, target).cpu())
    return replace(task, samples=replace(task.samples, chances=weights, weights=weights))


def with_pseudo_labels(task: Task, first: Network, target: Inputs, panel: Panel) -> Task:
    """Self-training: the target years follow the training samples, with a first network's predictions as yields."""
    own = task.samples
    ones = np.ones(len(own.inputs) + len(target))
    samples = Samples(
        inputs=Inputs(torch.cat([own.inputs.values, target.values]), target.core_start),
        targets=torch.cat([own.targets, first.infer(target)[:, 0]]),
        atoms=np.append(own.atoms, panel.zone),
        units=np.append(own.units, panel.year),
        chances=ones,
        weights=ones,
    )
    return replace(task, samples=samples, training=np.arange(len(ones)))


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
        other = network.embed(network.columns_of(self.target[rows]))
        return domain_loss(
            self.classifier,
            training=reverse_gradient(embedding, ADAPTATION_WEIGHT),
            target=reverse_gradient(other, ADAPTATION_WEIGHT),
        )
