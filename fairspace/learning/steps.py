"""Takes an epoch's optimizer steps. Nothing here waits for the device."""

from __future__ import annotations

from contextlib import nullcontext
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.optim.adamw import adamw

from ..fairness.scores import ClassScore
from .backprop import dense_gradients
from .capture import Captured
from .device import feed, one_thread_each
from .epochs import Epoch, Sampler
from .networks import Network
from .strategy import Batch, Strategy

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
    bfloat16: bool = False
    captured: bool = False

    def rate(self, epoch: np.ndarray) -> np.ndarray:
        done = epoch / self.epochs
        return self.learning_rate * np.minimum(done / WARM_UP, 1) * (1 - done)


class AdamW:
    """torch's fused update, without its optimizer class, which takes a second to import and a tenth of each step."""

    def __init__(self, parameters: list[nn.Parameter]) -> None:
        self.parameters = parameters
        self.state = [
            (one, torch.zeros_like(one), torch.zeros_like(one), one.new_zeros(())) for one in parameters
        ]

    @torch.no_grad()
    def step(self, gradients: list[Tensor | None], rate: float | Tensor, climb: bool) -> None:
        used = [
            (*state, found.contiguous()) for state, found in zip(self.state, gradients) if found is not None
        ]
        weights, means, squares, counts, slopes = map(list, zip(*used))
        adamw(
            weights,
            slopes,
            means,
            squares,
            [],
            counts,
            fused=True,
            amsgrad=False,
            beta1=0.9,
            beta2=0.99,
            lr=rate,
            weight_decay=WEIGHT_DECAY,
            eps=1e-8,
            maximize=climb,
        )


class Stepper:
    """Trains one network in place, under one strategy."""

    def __init__(self, network: Network, sampler: Sampler, strategy: Strategy, schedule: Schedule) -> None:
        self.network, self.task, self.strategy, self.schedule = network, sampler.task, strategy, schedule
        self.batch_size, task = sampler.batch_size, sampler.task
        own = [
            *strategy.start(network, sampler),
            *(one for guide in task.guides for one in guide.start(network)),
        ]
        self.optimizer = AdamW([*network.parameters(), *own])
        self.plain = isinstance(task.score, ClassScore) and not (
            task.dice or task.guides or network.shape.periods
        )
        self.captured = Captured(self._step, network.device) if schedule.captured else None

    def run(self, epoch: Epoch, done: int) -> None:
        """`done` is the number of epochs before this one."""
        if not epoch.sizes:
            return
        device, samples = self.network.device, self.task.samples
        stored, rows = samples.inputs.columns(self.network.shape), epoch.rows.to(device)
        inputs = stored.index_select(0, rows.to(stored.device))
        targets = (samples.targets if epoch.targets is None else epoch.targets).to(device)[rows]
        # Adam cancels any factor on the loss, so a partition's rate must be the optimizer's own.
        rates = (
            self.schedule.rate(done + (np.arange(len(epoch.sizes)) + 0.5) / len(epoch.sizes)) * epoch.rates
        )
        # A penalty takes another partitioning at each step, which a replay could not.
        penalised = epoch.penalised and type(self.strategy).penalty is not Strategy.penalty
        captured = None if penalised else self.captured
        fed_rates = feed(rates.astype(np.float32), device) if captured else torch.empty(0)
        batches = zip(*(values.split(epoch.sizes) for values in (rows, inputs, targets)), rates.tolist())
        with one_thread_each() if self.batch_size < THREADED_BATCH else nullcontext():
            for number, (batch_rows, values, classes, rate) in enumerate(batches):
                if captured and rate > 0 and len(batch_rows) == self.batch_size:
                    captured(values, classes, fed_rates[number])
                else:
                    self._step(
                        values, classes, abs(rate), climb=rate < 0, rows=batch_rows if penalised else None
                    )

    def _step(
        self,
        inputs: Tensor,
        targets: Tensor,
        rate: float | Tensor,
        climb: bool = False,
        rows: Tensor | None = None,
    ) -> None:
        """With `rows`, the strategy's penalty is added."""
        network, schedule = self.network, self.schedule
        inputs = inputs.to(network.device, torch.float32, copy=True).contiguous()
        if schedule.input_noise:
            measured = inputs[:, : network.shape.context + network.shape.core]
            measured.add_(torch.randn_like(measured), alpha=schedule.input_noise)
        if self.plain and rows is None:
            with self._precision():
                gradients: list[Tensor | None] = [*dense_gradients(network, inputs, targets)]
        else:
            loss = self._loss(inputs, targets, rows)
            gradients = [*torch.autograd.grad(loss, self.optimizer.parameters, allow_unused=True)]
        self.optimizer.step(gradients, rate, climb)

    def _loss(self, inputs: Tensor, targets: Tensor, rows: Tensor | None) -> Tensor:
        with self._precision():
            embedding = self.network.embed(inputs)
        embedding = embedding.float()
        outputs = self.network.head(embedding)
        loss = self.task.loss(outputs, targets)
        for guide in self.task.guides:
            loss = loss + guide.loss(self.network, embedding)
        return (
            loss if rows is None else loss + self.strategy.penalty(Batch(rows, targets, embedding, outputs))
        )

    def _precision(self) -> torch.autocast | nullcontext[None]:
        if not self.schedule.bfloat16:
            return nullcontext()
        return torch.autocast(self.network.device.type, torch.bfloat16, cache_enabled=False)
