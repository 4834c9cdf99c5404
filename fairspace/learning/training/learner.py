"""Fits a network: anew, or on from an earlier one."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import cast

import numpy as np
import torch

from ...options.shared import TrainingSettings
from ...progress import Progress
from ..models.interface import Model
from ..models.network import Architecture, Network
from .loop import Budget, fit
from .optimizer import Schedule
from .strategy import Strategy
from .task import Fit, Learner, Task


@dataclass(frozen=True, eq=False)
class NetworkLearner(Learner):
    """As made, it trains the base network. `then` gives the learners that train it further."""

    shape: Architecture
    settings: TrainingSettings
    device: torch.device
    input_noise: float = 0.0
    initial: Network | None = None  # A pre-trained network to start from.
    name: str = "base"  # Each name has its own random draws.
    strategy: Callable[[], Strategy] = Strategy
    length: float = 1.0  # As a multiple of the base epochs.
    alpha: float | None = None  # The accuracy budget, counted from the start. None for no constraint.
    context: int = 0  # Inputs to add.
    position: int = 0

    def then(
        self,
        name: str,
        *,
        length: float,
        strategy: Callable[[], Strategy] = Strategy,
        alpha: float | None = None,
        context: int = 0,
        position: int = 0,
    ) -> NetworkLearner:
        return replace(
            self,
            name=name,
            strategy=strategy,
            length=length,
            alpha=alpha,
            context=context,
            position=position,
        )

    def at_rate(self, factor: float) -> NetworkLearner:
        settings = replace(self.settings, learning_rate=factor * self.settings.learning_rate)
        return replace(self, settings=settings)

    def fit(self, task: Task, start: Model | None, seed: int, progress: Progress) -> Fit:
        rng = np.random.default_rng([seed, *self.name.encode()])
        budget = None if self.alpha is None else Budget(self.alpha, self.settings.t_wait)
        with torch.random.fork_rng(devices=[self.device] if self.device.type == "cuda" else []):
            torch_seed = int(rng.integers(2**31))
            torch.manual_seed(torch_seed)
            network = cast("Network | None", start) or self.initial
            network = network or Network.drawn(self.shape, torch.Generator().manual_seed(torch_seed)).to(
                self.device
            )
            return fit(
                network.widened(context=self.context, position=self.position),
                task,
                strategy=self.strategy(),
                schedule=self.schedule(),
                rng=rng,
                progress=progress,
                budget=budget,
            )

    def schedule(self) -> Schedule:
        return Schedule(
            epochs=max(round(self.length * self.settings.epochs), 1),
            learning_rate=self.settings.learning_rate,
            batch_size=self.settings.batch_size,
            input_noise=self.input_noise,
            # The CPU's LSTM has no bfloat16 form.
            bfloat16=self.settings.precision == "bfloat16" and not self.shape.periods,
            captured=self.settings.cuda_graphs and self.device.type == "cuda",
        )
