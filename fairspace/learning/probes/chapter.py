"""The six probes as He et al. give them, and the REG and ADL forms that they compare with."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from torch import nn

from ...fairness.measures import Scores
from ...fairness.overlay import OUTSIDE
from ..models.network import Network
from ..strategies.penalties import Adversary, Regulariser
from ..strategies.referee import RefereeRates, lagging_rates, shuffled_passes
from ..training.epochs import Epoch, Sampler
from ..training.strategy import Referee
from .agreement import partitions_to_train
from .aim import Aim

# Climbing an unbounded loss at the full rate destroys the network within an epoch.
ASCENT_RATE = -0.2


class ChapterProbe(RefereeRates):
    """What the six share. Each epoch takes the next protected partitioning, if there are any."""

    def __init__(self, aim: Aim, strength: float = 1) -> None:
        super().__init__(strength)
        self.aim = aim

    def start(self, network: Network, sampler: Sampler) -> list[nn.Parameter]:
        super().start(network, sampler)
        self.protected = len(sampler.task.overlay.sizes) - 1
        self.turns = (turn + 1 for turn in shuffled_passes(self.protected, sampler.rng))
        return []

    def merit(self, scores: Scores, start: Scores) -> float:
        return self.aim.chapter_merit(scores, start)


class PartitioningProbe(ChapterProbe):
    """Open, only the partitions above the base score train (section 18.4.3.1). Hidden, it is A-FAB."""

    def plan(self, referee: Referee, sampler: Sampler) -> Epoch:
        task = sampler.task
        overlay = task.overlay
        lag = referee().lag(self.target)
        target_lag = lag[overlay.slices[0]]
        if not self.protected:
            return sampler.by_partition(overlay.table[:, 0], self.top_rate * (target_lag < 0))
        turn = next(self.turns)
        pairs = overlay.table[np.unique(task.samples.atoms[task.training])][:, [turn, 0]]
        overlaps = np.zeros((overlay.sizes[turn], overlay.sizes[0]), bool)
        overlaps[tuple(pairs[(pairs != OUTSIDE).all(1)].T)] = True
        on_fair_side, trained = partitions_to_train(lag[overlay.slices[turn]], target_lag, overlaps)
        return sampler.by_partition(overlay.table[:, turn if on_fair_side else 0], self.top_rate * trained)


class PartitionProbe(ChapterProbe):
    """Leaves a partition out, climbs its loss, or swaps its labels (sections 18.4.3.2 and 18.4.4.2)."""

    def __init__(self, aim: Aim, strength: float = 1, ascent: bool = False) -> None:
        super().__init__(aim, strength)
        harming_rate = ASCENT_RATE if ascent else 0.0
        self.own_rate = 1.0 if aim.relabel else harming_rate

    def plan(self, referee: Referee, sampler: Sampler) -> Epoch:
        overlay = sampler.task.overlay
        partition = np.zeros(len(overlay.table), int)
        rates = np.ones(1)
        if self.protected:
            turn = next(self.turns)
            partition = overlay.table[:, turn]
            rates = lagging_rates(referee().lag(self.target)[overlay.slices[turn]])
        partition = np.where(self.aim.atoms(sampler.task), len(rates), partition)
        epoch = sampler.by_partition(partition, self.top_rate * np.append(rates, self.own_rate))
        return replace(epoch, targets=self.aim.steered_targets(sampler.task))

    def recondition(self, sampler: Sampler) -> Epoch:
        """The partition stays left out or relabelled, or this would undo the probe."""
        kept = None if self.aim.relabel else ~self.aim.atoms(sampler.task)
        return replace(sampler.mixed(kept), targets=self.aim.steered_targets(sampler.task))


class RegulariserProbe(Regulariser):
    """REG, with the target's term subtracted."""

    def merit(self, scores: Scores, start: Scores) -> float:
        return Aim().chapter_merit(scores, start)


class AdversaryProbe(Adversary):
    """ADL, helping the target's discriminator instead of fooling it."""

    def merit(self, scores: Scores, start: Scores) -> float:
        return Aim().chapter_merit(scores, start)
