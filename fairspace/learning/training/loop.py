"""The one training loop: rates, reconditioning, the choice of checkpoint and progress."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial

import numpy as np

from ...fairness.measures import Scores, mean_of_known
from ...progress import Progress
from ..device import preparing_device
from ..models.network import Network
from .epochs import Sampler
from .objectives import gain_with_error
from .optimizer import Schedule
from .scorer import Scorer
from .steps import Stepper
from .strategy import Strategy
from .task import Check, Fit, Task

# With no budget to watch, validation sees about so many samples an epoch: a large set is checked less often.
CHECKED_PER_EPOCH = 40_000
# In standard errors: how far an earlier checkpoint must beat the last, where there is no budget.
CLEARLY_BETTER = 2
BISECTIONS = 6


@dataclass(frozen=True)
class Budget:
    """The constraint of He et al., Eq. 18.6 to 18.8, on validation data. Only a loss can break it."""

    alpha: float  # In points of a class score, and as a share of RMSE.
    t_wait: int = 1

    def holds(self, scores: Scores, reference: Scores) -> bool:
        allowed = self.alpha if scores.score.higher_is_better else self.alpha * reference.overall
        return scores.score.sign * (reference.overall - scores.overall) <= allowed


@dataclass(frozen=True)
class _Checkpoint:
    network: Network
    predicted: np.ndarray
    scores: Scores

    @classmethod
    def of(cls, network: Network, validator: Scorer) -> _Checkpoint:
        predicted = validator.predict(network)
        return cls(network.on(network.device), predicted, validator.scores(predicted))


def fit(
    start: Network,
    task: Task,
    *,
    strategy: Strategy,
    schedule: Schedule,
    rng: np.random.Generator,
    progress: Progress,
    budget: Budget | None = None,
) -> Fit:
    """Train a copy of `start`, and return the checkpoint that the strategy likes best within the budget.

    A task with no validation samples gets the last.
    """
    network = start.on(start.device)
    sampler = Sampler.of(task, rng, schedule.batch_size, preparing_device(network.device))
    stepper = Stepper(network, sampler, strategy, schedule)
    choice = _Choice(start, task.validator, strategy, budget) if len(task.validation) else None
    for epoch in progress.track(range(1, schedule.epochs + 1), schedule.epochs):
        if choice and choice.over_budget:
            batches = strategy.recondition(sampler)
        else:
            batches = strategy.plan(partial(task.referee, network), sampler)
        stepper.run(batches, done=epoch - 1)
        if choice and epoch >= min(choice.next_check, schedule.epochs):
            choice.check(network, epoch)
    return choice.result() if choice else Fit(network)


class _Choice:
    """Checks a network on validation data as it trains, and keeps the best checkpoint."""

    def __init__(self, start: Network, validator: Scorer, strategy: Strategy, budget: Budget | None) -> None:
        self.validator = validator
        self.strategy = strategy
        self.budget = budget
        self.start = _Checkpoint.of(start, validator)
        self.last = self.start
        self.best: _Checkpoint | None = None
        self.curve: list[Check] = []
        self.over_budget = False
        self.next_check = 1

    def check(self, network: Network, epoch: int) -> None:
        self.last = _Checkpoint.of(network, self.validator)
        scores = self.last.scores
        spread = float(mean_of_known(scores.spread()))
        self.curve.append(Check(epoch, scores.overall, spread, reconditioned=self.over_budget))
        self.over_budget = not self._affordable(self.last)
        if not self.over_budget:
            self._consider(self.last)
        if self.budget is None:
            self.next_check = epoch + -(-len(self.validator.rows) // CHECKED_PER_EPOCH)
        else:
            self.next_check = epoch + (1 if self.over_budget else self.budget.t_wait)

    def result(self) -> Fit:
        retreats = self.over_budget and self.strategy.retreats
        if retreats:
            self._consider(self._retreat())
        if self.best is None:
            return Fit(self.start.network, kept_budget=False, curve=self.curve)
        chosen = self.best if self.budget or self._clearly_beats_last(self.best) else self.last
        return Fit(chosen.network, retreated=retreats, curve=self.curve)

    def _affordable(self, checkpoint: _Checkpoint) -> bool:
        return self.budget is None or self.budget.holds(checkpoint.scores, self.start.scores)

    def _consider(self, checkpoint: _Checkpoint) -> None:
        merit = partial(self.strategy.merit, start=self.start.scores)
        if self.best is None or merit(checkpoint.scores) >= merit(self.best.scores):
            self.best = checkpoint

    def _clearly_beats_last(self, checkpoint: _Checkpoint) -> bool:
        if checkpoint is self.last:
            return False
        gain, error, _ = gain_with_error(
            self.strategy.merit,
            self.validator,
            new=checkpoint.predicted,
            previous=self.last.predicted,
        )
        return gain > CLEARLY_BETTER * error

    def _retreat(self) -> _Checkpoint:
        """The weights furthest along the line from the start to the last that keep the budget, by bisection."""
        furthest = self.start
        low = 0.0
        high = 1.0
        for _ in range(BISECTIONS):
            middle = (low + high) / 2
            trial = _Checkpoint.of(self.start.network.toward(self.last.network, middle), self.validator)
            if self._affordable(trial):
                furthest = trial
                low = middle
            else:
                high = middle
        return furthest
