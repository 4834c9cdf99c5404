"""The one training loop: rates, reconditioning, the choice of checkpoint and progress."""

from __future__ import annotations

from contextlib import nullcontext
from copy import deepcopy
from dataclasses import dataclass, field
from functools import partial

import numpy as np
import torch

from ..fairness.measures import Scores, mean_of_known
from ..progress import Progress
from .device import one_thread_each
from .epochs import Epoch, Sampler
from .networks import Network
from .strategy import Batch, Strategy
from .task import Task

WARM_UP = 0.05
WEIGHT_DECAY = 0.15
# Smaller batches gain nothing from a second thread, and crawl if another program wants its core.
THREADED_BATCH = 512


@dataclass(frozen=True)
class Schedule:
    """The rate rises over the first 5% of the epochs, then falls in a straight line to 0."""

    epochs: int
    learning_rate: float
    batch_size: int | None = None
    input_noise: float = 0.0

    def rate(self, epoch: float) -> float:
        done = epoch / self.epochs
        return self.learning_rate * min(done / WARM_UP, 1) * (1 - done)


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
    optimizer = torch.optim.AdamW(
        [
            *network.parameters(),
            *strategy.start(network, sampler),
            *(p for guide in task.guides for p in guide.start(network)),
        ],
        betas=(0.9, 0.99),
        weight_decay=WEIGHT_DECAY,
        fused=True,
    )
    result, lowest, best = Fit(), np.inf, np.empty(0)
    violated, next_check = False, 1
    for number in progress.track(range(1, schedule.epochs + 1), schedule.epochs):
        reconditioned = violated
        epoch = (
            strategy.recondition(sampler)
            if violated
            else strategy.plan(partial(task.referee, network), sampler)
        )
        with one_thread_each() if sampler.batch_size < THREADED_BATCH else nullcontext():
            _train_epoch(network, task, strategy, epoch, optimizer, schedule, number - 1)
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


def _train_epoch(
    network: Network, task: Task, strategy: Strategy, epoch: Epoch, optimizer: torch.optim.Optimizer,
    schedule: Schedule, done: int,
) -> None:  # fmt: skip
    if not epoch.sizes:
        return
    device, stored = network.device, task.samples.inputs.columns(network.shape)
    rows = torch.from_numpy(epoch.rows).to(device)
    targets = (task.samples.targets if epoch.targets is None else epoch.targets).to(device)[rows]
    inputs = stored.index_select(0, rows.to(stored.device))
    batches = zip(*(values.split(epoch.sizes) for values in (rows, inputs, targets)), epoch.rates)
    for step, (batch_rows, batch_inputs, batch_targets, rate) in enumerate(batches):
        batch_inputs = batch_inputs.to(device, torch.float32, copy=True)
        if schedule.input_noise:
            measured = batch_inputs[:, : network.shape.before + network.shape.core]
            measured.add_(torch.randn_like(measured), alpha=schedule.input_noise)
        embedding = network.embed(batch_inputs)
        outputs = network.head(embedding)
        loss = sum(
            (guide.loss(network, embedding) for guide in task.guides), task.loss(outputs, batch_targets)
        )
        penalty = (
            strategy.penalty(Batch(batch_rows, batch_targets, embedding, outputs))
            if epoch.penalised
            else None
        )
        loss = loss if penalty is None else loss + penalty
        # Adam cancels any factor on the loss, so a partition's rate must be the optimizer's own.
        optimizer.param_groups[0]["lr"] = abs(rate) * schedule.rate(done + (step + 0.5) / len(epoch.sizes))
        optimizer.zero_grad()
        (loss if rate > 0 else -loss).backward()
        optimizer.step()
