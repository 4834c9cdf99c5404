"""Methods that draw mixed batches, with more samples from weak places."""

from __future__ import annotations

import numpy as np
from scipy.special import softmax
from torch import nn

from ..fairness.measures import Scores
from .epochs import Epoch, Sampler
from .networks import Network
from .strategy import FairStrategy, Referee

STEP = 32
LARGEST_FACTOR = 50
# A partition with this many units has its lag halved, since so few say little.
DOUBTFUL_UNITS = 10


def comparable_lag(scores: Scores) -> np.ndarray:
    """Each partition's lag behind the whole, with RMSE brought to the scale on which F1 varies."""
    scale = 1 if scores.score.higher_is_better else 8 * scores.overall
    return np.nan_to_num(scores.lag(scores.overall) / scale)


class AllGridWeights(FairStrategy):
    """Each epoch adds to an atom's log-weight the mean lag of its partitions, over all partitionings at once.

    The weights are remembered, also from one stage of training to the next.
    """

    def __init__(self, strength: float = 1) -> None:
        self.step = STEP * strength
        self.log_weights: np.ndarray | float = 0.0

    def plan(self, referee: Referee, sampler: Sampler) -> Epoch:
        scores, units = referee(), sampler.task.referee.units
        lag = comparable_lag(scores) * units / (units + DOUBTFUL_UNITS)
        pull = scores.overlay.to_atoms(lag) / len(scores.overlay.sizes)
        self.log_weights = np.clip(
            self.log_weights + self.step * pull, -np.log(LARGEST_FACTOR), np.log(LARGEST_FACTOR)
        )
        return sampler.mixed(np.exp(self.log_weights))


class GroupDro(FairStrategy):
    """Group DRO (Sagawa et al. 2020): in each partitioning, exponentiated steps move weight to the worst groups."""

    def __init__(self, strength: float = 1) -> None:
        self.step = 3 * strength

    def start(self, network: Network, sampler: Sampler) -> list[nn.Parameter]:
        task = sampler.task
        by_atom = np.bincount(task.samples.atoms[task.training], minlength=len(task.overlay.table))
        self.sizes = (task.overlay.membership @ by_atom).clip(1)
        self.log_shares = np.log(self.sizes)
        return []

    def plan(self, referee: Referee, sampler: Sampler) -> Epoch:
        scores = referee()
        self.log_shares += self.step * comparable_lag(scores)
        shares = np.concatenate([softmax(self.log_shares[part]) for part in scores.overlay.slices])
        return sampler.mixed(scores.overlay.to_atoms(shares / self.sizes))
