"""The one training loop: rates, reconditioning, the choice of checkpoint and progress."""

from __future__ import annotations

from copy import deepcopy
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from ..fairness.measures import Scores, mean_of_known
from ..progress import Progress
from .epochs import Sampler
from .networks import Network
from .steps import Schedule, Stepper
from .strategy import Strategy
from .task import Task


@dataclass(frozen=True)
class Budget:
    """The constraint of He et al., Eq. 18.6 to 18.8, on validation data. Only a loss can break it."""

    base: Scores
    alpha: float
    t_wait: int

    def holds(self, scores: Scores) -> bool:
        """Alpha is in points of a class score, and a share of RMSE."""
        allowed = self.alpha if scores.score.higher_is_better else self.alpha * self.base.overall
        return scores.score.sign * (self.base.overall - scores.overall) <= allowed


@dataclass(frozen=True)
class Check:
    """The validation scores after an epoch."""

    epoch: int
    overall: float
    spread: float
    reconditioned: bool


@dataclass
class Fit:
    """The chosen checkpoint; `network` is None if none kept the budget."""

    network: Network | None = None
    retreated: bool = False
    curve: list[Check] = field(default_factory=list)


def fit(
    start: Network,
    task: Task,
    strategy: Strategy,
    schedule: Schedule,
    rng: np.random.Generator,
    progress: Progress,
    budget: Budget | None = None,
) -> Fit:
    """Train a copy of `start`, and return the checkpoint that the strategy likes best within the budget."""
    network = deepcopy(start)
    sampler = Sampler.of(task, rng, schedule.batch_size)
    stepper = Stepper(network, sampler, strategy, schedule)
    result, lowest, best = Fit(), np.inf, np.empty(0)
    violated, next_check = False, 1
    for number in progress.track(range(1, schedule.epochs + 1), schedule.epochs):
        reconditioned = violated
        epoch = (
            strategy.recondition(sampler)
            if violated
            else strategy.plan(partial(task.referee, network), sampler)
        )
        stepper.run(epoch, number - 1)
        if number < min(next_check, schedule.epochs):
            continue
        predicted = task.validator.predict(network)
        scores = task.validator.scores(predicted)
        result.curve.append(
            Check(number, scores.overall, float(mean_of_known(scores.spread())), reconditioned)
        )
        violated = budget is not None and not budget.holds(scores)
        if budget and violated and strategy.retreats and number == schedule.epochs:
            network, violated, result.retreated = _retreat(start, network, task, budget), False, True
            scores = task.validator(network)
        next_check = number + (1 if budget is None or violated else budget.t_wait)
        cost = strategy.cost(scores, budget.base if budget else scores)
        # In plain training an earlier checkpoint must beat the last by more than chance.
        settled = (
            budget is None and number == schedule.epochs > 1 and task.validator.gain(best, predicted) < 2
        )
        if settled or (not violated and cost <= lowest):
            result.network, lowest, best = deepcopy(network), cost, predicted
    return result


def _retreat(start: Network, end: Network, task: Task, budget: Budget) -> Network:
    """The weights furthest along the line from `start` to `end` that keep the budget, by bisection."""
    best, low, high = start, 0.0, 1.0
    for _ in range(6):
        trial, middle = deepcopy(start), (low + high) / 2
        trial.load_state_dict(
            {
                name: weights.lerp(end.state_dict()[name], middle)
                for name, weights in start.state_dict().items()
            }
        )
        best, low, high = (
            (trial, middle, high) if budget.holds(task.validator(trial)) else (best, low, middle)
        )
    return best
