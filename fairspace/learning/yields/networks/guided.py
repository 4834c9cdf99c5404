"""Networks that learn from a simulation, which must tell them no more of a held-out year than of a target year."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

import numpy as np
import torch

from ....fairness.overlay import Overlay
from ....fairness.scores import Rmse
from ....progress import Progress
from ...inputs.rows import Inputs
from ...models.interface import Model
from ...models.network import Network
from ...training.learner import NetworkLearner
from ...training.losses import squared_error
from ...training.samples import Samples
from ...training.task import Fit, Task
from .physics import CarbonSamples, PhysicalLoss

LIGHT_NOISE = 0.2
ONE_PARTITION = Overlay(np.zeros((1, 1), int), (1,))


@dataclass(frozen=True)
class SimulatedYears:
    """Which of a simulation's samples a fold may learn from."""

    year: np.ndarray  # Of its samples.
    training_years: np.ndarray
    covers_targets: bool

    def allowed(self, trained_on: np.ndarray) -> np.ndarray:
        """Where the target years are not simulated, a held-out year's simulation is held out with it."""
        kept = ~np.isin(self.year, np.setdiff1d(self.training_years, trained_on))
        return kept if kept.any() and not self.covers_targets else np.ones(len(kept), bool)


@dataclass(frozen=True, eq=False, kw_only=True)
class GuidedLearner(NetworkLearner):
    """pg-an trains beside the simulation. sim-ptr starts from its yields, and pretrain from its fluxes too."""

    physics: str
    simulated: CarbonSamples
    real: CarbonSamples | None
    years: SimulatedYears
    pretrained: dict[bytes, Network] = field(default_factory=dict)

    def fit(self, task: Task, start: Model | None, seed: int, progress: Progress) -> Fit:
        allowed = self.years.allowed(task.samples.units[task.training])
        if self.physics == "pg-an":
            guide = PhysicalLoss(self.simulated.only(allowed), self.real)
            task = replace(task, guides=(*task.guides, guide))
        elif start is None:
            if allowed.tobytes() not in self.pretrained:
                plain = NetworkLearner(self.shape, self.settings, self.device)
                self.pretrained[allowed.tobytes()] = pretrain(
                    plain, self.simulated, allowed, self.physics, seed
                )
            start = self.pretrained[allowed.tobytes()]
        return super().fit(task, start, seed, progress)


def pretrain(
    learner: NetworkLearner, simulated: CarbonSamples, rows: np.ndarray, physics: str, seed: int
) -> Network:
    """On simulated yield alone (sim-ptr), with the fluxes and their balance (pretrain), or on the fluxes (sim-inp)."""
    count = len(simulated.inputs)
    targets = simulated.gpp.new_zeros(count)
    if simulated.departures is not None and physics != "sim-inp":
        targets = simulated.departures.nan_to_num()
    task = regression_task(simulated.inputs, targets, np.zeros(count, int), np.arange(count), ONE_PARTITION)
    task = replace(task, training=np.flatnonzero(rows))
    if physics != "sim-ptr":
        fluxes = replace(simulated, departures=None).only(rows)
        task = replace(task, guides=(PhysicalLoss(fluxes, conserve=physics == "pretrain"),))
    return as_network(replace(learner, input_noise=LIGHT_NOISE).fit(task, None, seed, Progress()).model)


def regression_task(
    inputs: Inputs, targets: torch.Tensor, atoms: np.ndarray, units: np.ndarray, overlay: Overlay
) -> Task:
    ones = np.ones(len(inputs))
    samples = Samples(
        inputs=inputs,
        targets=targets.float().to(inputs.values.device),
        atoms=atoms,
        units=units,
        chances=ones,
        weights=ones,
    )
    return Task(
        samples,
        training=np.arange(len(inputs)),
        validation=np.empty(0, int),
        overlay=overlay,
        score=Rmse(),
        loss=squared_error,
    )


def as_network(model: Model) -> Network:
    if not isinstance(model, Network):
        raise TypeError(f"A yield model holds networks, not a {model.kind}.")
    return model
