"""Trains a yield model. Every row of He et al., Tables 18.1 and 18.2, is three choices: physics, shift and method."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ...progress import Progress
from ..stages.baselines import BASELINES, baseline_stage
from ..stages.rule import Rule
from ..stages.stage import Stage
from ..strategies.weighting import AllGridWeights
from ..training.objectives import accuracy, everywhere, parity
from .blend import Blend, Tried
from .budget import fit_budget
from .intervals import Intervals
from .model import Predictor, YieldModel
from .networks.ensemble import NetworkPlan, Training
from .networks.guided import SimulatedYears
from .networks.physics import Simulation
from .novelty import Novelty
from .panel import Panel
from .regional.kriging import fit_response
from .regional.persistence import fit_persistence
from .regression import Regression
from .storage import NETWORKS
from .trainingset import TrainingSet

# How sure a gain must be. A part that held-out years can weigh down to nothing needs less than retrained networks.
SURE = 0.95
LIKELY = 0.75


@dataclass(frozen=True)
class Method:
    """The choices that a user makes."""

    physics: str
    shift: str
    fairness: str
    alpha: float  # The share of its RMSE that a stage may cost.
    strength: float
    local: bool  # Whether zones may respond differently to a season.


@dataclass(frozen=True)
class Choice:
    """A stage, and why held-out years turned it down, if they did."""

    name: str
    objection: str


@dataclass(frozen=True)
class Trained:
    """The model, its base without any fairness, and how they came about."""

    model: YieldModel
    base: Predictor
    blend: Blend
    base_blend: Blend
    physics: str  # What ran.
    choices: list[Choice]


def train_model(
    data: TrainingSet,
    targets: Panel,
    simulation: Simulation | None,
    *,
    plan: NetworkPlan,
    method: Method,
    progress: Progress,
) -> Trained:
    """Only a shift, and the carbon balance of pg-an, read the drivers of the `targets`."""
    plain = Training.of(data, plan).with_best_noise(progress.part(0, 0.25, "Training: base"))
    base = _Base(plain, {}, "none")
    if simulation and method.physics != "none":
        base = _with_physics(
            plain, simulation, targets, method.physics, progress.part(0.25, 0.5, "Training: physics")
        )
    training = base.training
    if method.shift != "none":
        training = training.meeting_shift(method.shift, targets, progress.part(0.5, 0.55, "Training: shift"))
    networks = training.tried(training.base(progress.part(0.55, 0.6, "Training: base")))
    stages = _Stages(training, method.alpha, _blend(data, {NETWORKS: networks, **base.other_parts}))
    base_blend = stages.best
    if stage := _network_stage(training, method):
        stages.retrain(stage, progress.part(0.6, 0.75, f"Training: {stage.name}"))

    regression, held_out = Regression.fit(
        data.scaling.anomalies(data.panel), data.departures_from_trend, data.panel.year
    )
    if method.fairness == "fair":
        linear = Tried(regression, held_out[regression.spans_passed(data.dates)])
        _add_fair_parts(stages, linear, method, progress.part(0.8, 1, "Training: regional"))
    novelty, own_novelty = Novelty.fit(data, regression)
    model = YieldModel(
        _predictor(data, stages.best),
        intervals=Intervals.fit(data, stages.best.held_out, own_novelty),
        novelty=novelty,
        simulated_years=base.simulated_years or [],
        unsimulated_widening=base.widening,
    )
    return Trained(
        model=model,
        base=_predictor(data, base_blend),
        blend=stages.best,
        base_blend=base_blend,
        physics=base.physics,
        choices=stages.choices,
    )


@dataclass(frozen=True)
class _Base:
    """The networks' training, and what physics adds to it."""

    training: Training
    other_parts: dict[str, Tried]
    physics: str
    simulated_years: list[int] | None = None
    widening: float = 1.0


def _with_physics(
    plain: Training, simulation: Simulation, targets: Panel, physics: str, progress: Progress
) -> _Base:
    """auto takes pg-an if held-out years do better with it."""
    data = plain.data
    simulated_years = np.unique(simulation.panel.year)
    years = SimulatedYears(
        simulation.panel.year, data.years, bool(np.isin(targets.year, simulated_years).all())
    )
    name = "pg-an" if physics == "auto" else physics
    guided = plain.with_physics(name, simulation, years, targets)
    error = guided.held_out_error(progress.part(0, 0.7))
    other_parts = {}
    if name == "pg-an" and simulation.gpp_variable is not None and len(data.scaling.varying):
        other_parts["budget"] = fit_budget(data, simulation, years, plain.plan.seed, progress.part(0.7, 1))
        alone = _blend(data, other_parts).at_harvest
        error = min(error, float(np.sqrt(np.mean((alone - data.departures) ** 2))))
    plain_error = plain.held_out_error(Progress())
    if physics == "auto" and error >= plain_error:
        return _Base(plain, {}, "none")
    if not years.covers_targets:
        return _Base(guided, other_parts, name)
    return _Base(guided, other_parts, name, simulated_years.tolist(), widening=max(plain_error / error, 1))


class _Stages:
    """The best blend so far, and the stages that were tried on it."""

    def __init__(self, training: Training, alpha: float, base: Blend) -> None:
        self.training = training
        self.alpha = alpha
        self.best = base
        self.choices: list[Choice] = []
        self.scorer = training.task.scorer(np.arange(len(training.data.panel)))

    def retrain(self, stage: Stage, progress: Progress) -> None:
        training = self.training
        result = stage.run(training.trial, training.base(Progress()), progress)
        if result.kept:
            self.offer(
                stage.name, {NETWORKS: training.tried(result.best)}, replace(stage.rule, confidence=0.5)
            )
        else:
            self.choices.append(Choice(stage.name, result.objection))

    def offer(self, name: str, parts: dict[str, Tried], rule: Rule, dates: tuple[int, ...] = (-1,)) -> None:
        """The parts join the blend if the rule has no objection on one of the dates; by default, at harvest."""
        proposed = _blend(self.training.data, {**self.best.parts, **parts})
        objections = [
            rule.objection(self.scorer, new=proposed.held_out[date], previous=self.best.held_out[date])
            for date in dates
        ]
        objection = objections[-1] if all(objections) else ""
        self.choices.append(Choice(name, objection))
        if not objection:
            self.best = proposed


def _network_stage(training: Training, method: Method) -> Stage | None:
    learner = training.learner
    if method.fairness in BASELINES:
        return baseline_stage(
            method.fairness, learner, alpha=method.alpha, strength=method.strength, length=1
        )
    if method.fairness != "fair":
        return None
    strategy = partial(AllGridWeights, method.strength)
    weighted = learner.then("weights", length=0.5, strategy=strategy, alpha=method.alpha)
    return Stage("weights", "fairness", Rule(parity, method.alpha, SURE), learners=(weighted,))


def _add_fair_parts(stages: _Stages, regression: Tried, method: Method, progress: Progress) -> None:
    data = stages.training.data
    if len(data.scaling.varying):
        # Networks that learnt whole seasons can be best at harvest and yet poor before it.
        midseason = len(data.dates) * 3 // 5
        stages.offer(
            "regression", {"regression": regression}, Rule(accuracy, method.alpha), dates=(midseason, -1)
        )
        response = fit_response(data, method.local, stages.training.plan.seed, progress)
        stages.offer("regional", {"response": response}, Rule(parity, method.alpha, LIKELY))
    else:
        stages.choices.append(Choice("regional", "no driver varies between years"))
    persistence = fit_persistence(data, stages.best.at_harvest)
    stages.offer("persistence", {"persistence": persistence}, Rule(everywhere, method.alpha, LIKELY))


def _blend(data: TrainingSet, parts: dict[str, Tried]) -> Blend:
    return Blend.fit(parts, data.departures, data.panel.year)


def _predictor(data: TrainingSet, blend: Blend) -> Predictor:
    return Predictor(
        trend=data.trend,
        scaling=data.scaling,
        parts={name: tried.part for name, tried in blend.parts.items()},
        dates=data.dates,
        weights=blend.weights,
        deviation=data.deviation,
    )
