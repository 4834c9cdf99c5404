"""Trains the networks of a yield model: one without each fold of years, and one on them all."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import torch

from ....options.shared import TrainingSettings
from ....progress import Progress
from ...inputs.rows import Inputs
from ...models.network import Architecture, Network
from ...stages.trials import ALWAYS_TRAINS, Candidate, CrossValidation
from ...training.learner import NetworkLearner
from ...training.task import Task
from ..blend import Tried
from ..panel import Panel
from ..scaling import Scaling
from ..trainingset import TrainingSet
from .guided import LIGHT_NOISE, GuidedLearner, SimulatedYears, as_network, pretrain, regression_task
from .inputs import ENCODED_AT_ONCE, Reader, attention_of, outputs_of
from .physics import Simulation
from .shift import DomainAdaptation, reweighted, with_pseudo_labels

# A zone's neighbours share its weather, so a training set holds only as many independent seasons as years.
# So inputs get heavy noise, unless held-out years do clearly better with light noise.
HEAVY_NOISE = 1.5
CLEARLY_BETTER = 0.92
FLUXES = 3


@dataclass(frozen=True)
class Ensemble:
    """The mean of several networks."""

    members: list[Network]
    simulator: Network | None = None
    places: np.ndarray | None = None

    def departures(self, panel: Panel, scaling: Scaling, seen: np.ndarray) -> np.ndarray:
        reader = Reader(scaling, self.simulator, self.places)
        means = []
        for start in range(0, len(panel), ENCODED_AT_ONCE):
            inputs = reader.inputs(panel[start : start + ENCODED_AT_ONCE])
            means.append(np.mean([outputs_of(member, inputs) for member in self.members], axis=0))
        return np.concatenate(means)

    def attention(self, panel: Panel, scaling: Scaling) -> np.ndarray:
        inputs = Reader(scaling, self.simulator, self.places).inputs(panel)
        return np.asarray(np.mean([attention_of(member, inputs) for member in self.members], axis=0))


@dataclass(frozen=True)
class NetworkPlan:
    """How large the networks are, and how and where they train."""

    width: int
    depth: int
    settings: TrainingSettings
    device: torch.device
    seed: int

    def learner(self, inputs: Inputs, periods: int) -> NetworkLearner:
        """With no dense layer this is the network of He et al., Eq. 18.12."""
        shape = Architecture(
            core=inputs.values.shape[1] - inputs.core_start,
            outputs=1,
            width=self.width,
            depth=self.depth,
            periods=periods,
            context=inputs.core_start if self.depth else 0,
            period_outputs=FLUXES,
        )
        return NetworkLearner(shape, self.settings, self.device)


@dataclass(frozen=True)
class Training:
    """A learner, and the cross-validation by years that it is tried in."""

    data: TrainingSet
    plan: NetworkPlan
    learner: NetworkLearner
    task: Task
    simulator: Network | None = None

    @classmethod
    def of(cls, data: TrainingSet, plan: NetworkPlan, simulator: Network | None = None) -> Training:
        panel = data.panel
        inputs = Reader(data.scaling, simulator).inputs(panel, plan.device)
        task = regression_task(
            inputs, torch.from_numpy(data.departures), panel.zone, panel.year, data.overlay
        )
        return cls(data, plan, plan.learner(inputs, panel.periods), task, simulator)

    @cached_property
    def trial(self) -> CrossValidation:
        added = len(self.task.training) - len(self.data.fold)
        folds = np.pad(self.data.fold, (0, added), constant_values=ALWAYS_TRAINS)
        return CrossValidation(self.task, self.plan.seed, folds)

    def base(self, progress: Progress) -> Candidate:
        return self.trial.candidate((self.learner,), progress)

    def with_noise(self, noise: float) -> Training:
        return replace(self, learner=replace(self.learner, input_noise=noise))

    def with_best_noise(self, progress: Progress) -> Training:
        heavy = self.with_noise(HEAVY_NOISE)
        light = self.with_noise(LIGHT_NOISE)
        heavy_error = heavy.held_out_error(progress.part(0, 0.5))
        return light if light.held_out_error(progress.part(0.5, 1)) < CLEARLY_BETTER * heavy_error else heavy

    def held_out_error(self, progress: Progress) -> float:
        """Of the base networks at harvest, scaled as fits best."""
        outputs = self.base(progress).outputs[:, 0].numpy()
        truth = self.trial.scorer.truth
        factor = np.clip(outputs @ truth / max(outputs @ outputs, 1e-9), 0.25, 1.25)
        return float(np.sqrt(np.mean((factor * outputs - truth) ** 2)))

    def with_physics(
        self, physics: str, simulation: Simulation, years: SimulatedYears, targets: Panel
    ) -> Training:
        plan = self.plan
        simulated = simulation.samples(self.data.scaling, plan.device)
        if physics == "sim-inp":
            everything = np.ones(len(simulated.inputs), bool)
            simulator = pretrain(self.learner, simulated, everything, physics, plan.seed)
            return Training.of(self.data, plan, simulator).with_noise(self.learner.input_noise)
        own = self.task.samples.inputs
        both = Inputs(torch.cat([own.values, self.inputs_of(targets).values]), own.core_start)
        learner = GuidedLearner(
            **vars(self.learner),
            physics=physics,
            simulated=simulated,
            real=simulation.real_samples([self.data.panel, targets], both),
            years=years,
        )
        return replace(self, learner=learner)

    def meeting_shift(self, shift: str, targets: Panel, progress: Progress) -> Training:
        inputs = self.inputs_of(targets)
        if shift == "da":
            return replace(self, task=replace(self.task, guides=(DomainAdaptation(inputs),)))
        first = as_network(self.learner.fit(self.task, None, self.plan.seed, progress).model)
        if shift == "self-training":
            return replace(self, task=with_pseudo_labels(self.task, first, inputs, targets))
        return replace(self, task=reweighted(self.task, first, inputs, self.plan.seed))

    def inputs_of(self, panel: Panel) -> Inputs:
        return Reader(self.data.scaling, self.simulator).inputs(panel, self.plan.device)

    def tried(self, candidate: Candidate) -> Tried:
        """The candidate's networks as one part, and each fold's predictions on every date."""
        data = self.data
        stand_ins = [as_network(one) for one in candidate.stand_ins]
        held_out = np.zeros((len(data.dates), len(data.panel)), np.float32)
        for fold, network in enumerate(stand_ins):
            own = Ensemble([network], self.simulator)
            panel = data.panel[data.fold == fold]
            for date, seen in enumerate(data.dates):
                held_out[date, data.fold == fold] = own.departures(panel.until(seen), data.scaling, seen)
        return Tried(Ensemble([*stand_ins, as_network(candidate.model)], self.simulator), held_out)
