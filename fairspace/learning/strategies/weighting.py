"""Methods that draw mixed batches, with more samples from weak places."""

from __future__ import annotations

import numpy as np
from scipy.special import softmax
from torch import nn

from ...fairness.measures import Scores
from ..models.network import Network
from ..training.epochs import Epoch, Sampler
from ..training.strategy import FairStrategy, Referee

PULL_PER_LAG = 32
DRO_PULL_PER_LAG = 3
LARGEST_LOG_WEIGHT = np.log(50)
# A partition with this many units has its lag halved, since so few say little.
DOUBTFUL_UNITS = 10
# RMSE differs between places by about this many times more, as a share of itself, than F1 does in points.
RMSE_SCALE = 8


def comparable_lag(scores: Scores) -> np.ndarray:
    """Each partition's lag behind the whole, with RMSE brought to the scale on which F1 varies."""
    scale = 1 if scores.score.higher_is_better else RMSE_SCALE * scores.overall
    return np.nan_to_num(scores.lag(scores.overall) / scale)


def pull_of_atoms(scores: Scores, units: np.ndarray) -> np.ndarray:
    """What to add to each atom's log-weight: the mean lag of its partitions, over all partitionings at once."""
    lag = comparable_lag(scores) * units / (units + DOUBTFUL_UNITS)
    return PULL_PER_LAG * scores.overlay.to_atoms(lag) / len(scores.overlay.sizes)


class AllGridWeights(FairStrategy):
    """Each epoch pulls every atom's weight, which is remembered, toward the places that lag."""

    def __init__(self, strength: float = 1) -> None:
        self.strength = strength
        self.log_weights: np.ndarray | float = 0.0

    def plan(self, referee: Referee, sampler: Sampler) -> Epoch:
        pull = self.strength * pull_of_atoms(referee(), sampler.task.referee.units)
        self.log_weights = np.clip(self.log_weights + pull, -LARGEST_LOG_WEIGHT, LARGEST_LOG_WEIGHT)
        return sampler.mixed(np.exp(self.log_weights))


class GroupDro(FairStrategy):
    """Group DRO (Sagawa et al. 2020): in each partitioning, exponentiated updates move weight to the worst groups."""

    def __init__(self, strength: float = 1) -> None:
        self.pull = DRO_PULL_PER_LAG * strength

    def start(self, network: Network, sampler: Sampler) -> list[nn.Parameter]:
        task = sampler.task
        by_atom = np.bincount(task.samples.atoms[task.training], minlength=len(task.overlay.table))
        self.sizes = (task.overlay.membership @ by_atom).clip(1)
        self.log_shares = np.log(self.sizes)
        return []

    def plan(self, referee: Referee, sampler: Sampler) -> Epoch:
        scores = referee()
        self.log_shares += self.pull * comparable_lag(scores)
        shares = np.concatenate([softmax(self.log_shares[part]) for part in scores.overlay.slices])
        return sampler.mixed(scores.overlay.to_atoms(shares / self.sizes))
