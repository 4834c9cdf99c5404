"""Takes an epoch's optimizer steps. Nothing here waits for the device."""

from __future__ import annotations

from contextlib import AbstractContextManager, nullcontext
from functools import partial

import numpy as np
import torch
from torch import Tensor

from ..device import feed, one_thread_each
from ..models.network import Network
from .backprop import dense_gradients
from .capture import Captured
from .epochs import Epoch, Sampler
from .optimizer import AdamW, Schedule
from .pace import Pace
from .strategy import Batch, Strategy

# Smaller batches gain nothing from a second thread, and crawl if another program wants its core.
THREADED_BATCH = 512


class Stepper:
    """Trains one network in place, under one strategy."""

    def __init__(self, network: Network, sampler: Sampler, strategy: Strategy, schedule: Schedule) -> None:
        self.network = network
        self.task = sampler.task
        self.strategy = strategy
        self.schedule = schedule
        self.batch_size = sampler.batch_size
        parameters = [*network.parameters(), *strategy.start(network, sampler)]
        for guide in self.task.guides:
            parameters += guide.start(network)
        self.optimizer = AdamW(parameters)
        # Fits on the CPU may run side by side. A CUDA graph can draw only from the device's own generator.
        self.noise_source = None
        if schedule.input_noise and network.device.type == "cpu":
            self.noise_source = torch.Generator().manual_seed(int(sampler.rng.integers(2**31)))
        self.only_dense = not (self.task.guides or network.shape.periods)
        # A guide draws samples of its own at each step, which a replay would not.
        capturable = schedule.captured and not self.task.guides
        self.captured = Captured(network.device) if capturable else None
        self.pace = Pace()

    def run(self, epoch: Epoch, done: int) -> None:
        """`done` is the number of epochs before this one."""
        if not epoch.sizes:
            return
        device = self.network.device
        # Adam cancels any factor on the loss, so a partition's rate must be the optimizer's own.
        progress = done + (np.arange(len(epoch.sizes)) + 0.5) / len(epoch.sizes)
        rates = self.schedule.rate(progress) * epoch.rates
        # A penalty takes another partitioning at each step, which a replay could not.
        penalised = epoch.penalised and self.strategy.has_penalty
        captured = None if penalised else self.captured
        fed_rates = feed(rates.astype(np.float32), device).unbind() if captured else ()

        batches = zip(*(values.split(epoch.sizes) for values in self._gather(epoch)), rates.tolist())
        is_paced = self.only_dense and not penalised and device.type == "cpu"
        with one_thread_each() if self.batch_size < THREADED_BATCH else nullcontext(), self.pace.epoch():
            for number, (rows, inputs, targets, rate) in enumerate(batches):
                if captured and rate > 0 and len(rows) == self.batch_size:
                    captured(self._step, inputs, targets, fed_rates[number])
                    continue
                is_usual = is_paced and len(rows) == self.batch_size
                with self.pace.step(partial(self._trial, inputs, targets) if is_usual else None):
                    self._step(inputs, targets, abs(rate), climb=rate < 0, rows=rows if penalised else None)

    def _gather(self, epoch: Epoch) -> tuple[Tensor, Tensor, Tensor]:
        """The epoch's rows, inputs and targets."""
        samples = self.task.samples
        rows = epoch.rows.to(self.network.device)
        stored = self.network.columns_of(samples.inputs)
        targets = samples.targets if epoch.targets is None else epoch.targets
        return rows, stored.index_select(0, rows.to(stored.device)), targets.to(rows.device)[rows]

    def _step(
        self,
        inputs: Tensor,
        targets: Tensor,
        rate: float | Tensor,
        climb: bool = False,
        rows: Tensor | None = None,
    ) -> None:
        """With `rows`, the strategy's penalty is added."""
        network = self.network
        inputs = inputs.to(network.device, torch.float32, copy=True).contiguous()
        if self.schedule.input_noise:
            measured = inputs[:, : network.shape.context + network.shape.core]
            noise = torch.randn(measured.shape, generator=self.noise_source, device=measured.device)
            measured.add_(noise, alpha=self.schedule.input_noise)
        gradients: list[Tensor | None]
        if self.only_dense and rows is None:
            gradients = [*self._dense_gradients(inputs, targets)]
        else:
            loss = self._loss(inputs, targets, rows)
            gradients = [*torch.autograd.grad(loss, self.optimizer.parameters, allow_unused=True)]
        self.optimizer.step(gradients, rate, climb)

    def _trial(self, inputs: Tensor, targets: Tensor) -> list[Tensor]:
        """A step's gradients, with no draw of noise and no update."""
        return self._dense_gradients(inputs.float().contiguous(), targets)

    def _dense_gradients(self, inputs: Tensor, targets: Tensor) -> list[Tensor]:
        with self._precision():
            return dense_gradients(self.network, inputs, targets, self.task.loss, self.pace.threads)

    def _loss(self, inputs: Tensor, targets: Tensor, rows: Tensor | None) -> Tensor:
        with self._precision():
            embedding = self.network.embed(inputs)
        embedding = embedding.float()
        outputs = self.network.head(embedding)
        loss = self.task.loss(outputs, targets)
        for guide in self.task.guides:
            loss = loss + guide.loss(self.network, embedding)
        if rows is not None:
            batch = Batch(rows=rows, targets=targets, embedding=embedding, outputs=outputs)
            loss = loss + self.strategy.penalty(batch)
        return loss

    def _precision(self) -> AbstractContextManager[object]:
        if not self.schedule.bfloat16:
            return nullcontext()
        return torch.autocast(self.network.device.type, torch.bfloat16, cache_enabled=False)
