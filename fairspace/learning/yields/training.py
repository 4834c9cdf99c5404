"""Every row of He et al., Tables 18.1 and 18.2, as three choices: physics, shift and fairness."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
import torch

from ...fairness.overlay import Overlay
from ...fairness.scores import Rmse
from ...options.yields import YieldOptions
from ...progress import Progress
from ..folds import CrossValidation
from ..loop import Fit
from ..methods import BASELINES, Stage
from ..networks import Architecture, Inputs, Network
from ..task import Guide, Samples, Task
from ..trainer import StageResult, Trainer
from ..weighting import AllGridWeights
from .forecaster import make_inputs, outputs_of
from .heldout import HeldOutYears
from .kriging import Record, fit_response
from .physics import PhysicalLoss, Seasons
from .response import Response
from .shift import DomainAdaptation, sample_weights

DEFAULT_ALPHA = 0.02
FOLDS = 5
# A zone's neighbours share its weather, so a training set holds only as many independent seasons as years.
# So inputs get heavy noise, unless held-out years do clearly better with light noise.
HEAVY_NOISE, LIGHT_NOISE, CLEARLY_BETTER = 1.5, 0.2, 0.92


@dataclass(frozen=True)
class Problem:
    """The training samples, then the target years' samples, which have no yields here."""

    steps: torch.Tensor  # Samples by steps by inputs.
    variables: int
    gpp: torch.Tensor
    atoms: np.ndarray
    years: np.ndarray
    departures: np.ndarray  # Of the training samples from their trend, in standard deviations.
    overlay: Overlay
    record: Record


@dataclass(frozen=True)
class Simulated:
    """A simulator's samples, encoded as the real ones are."""

    steps: torch.Tensor
    gpp: torch.Tensor
    fluxes: torch.Tensor
    departures: torch.Tensor


@dataclass(frozen=True)
class Ensemble:
    """Networks that each left out some years, and one that saw all; with each training sample's held-out departure."""

    members: list[Network]
    factor: float  # On the members' mean output.
    held_out: np.ndarray
    response: Response | None = None
    share: float = 0.0  # The response's, of the prediction.

    @classmethod
    def of(cls, members: list[Network], outputs: np.ndarray, departures: np.ndarray) -> Ensemble:
        """The factor is the one that fits held-out years best, within limits."""
        factor = float(np.clip(outputs @ departures / max(outputs @ outputs, 1e-9), 0.25, 1.25))
        return cls(members, factor, factor * outputs)


@dataclass(frozen=True)
class Fitted:
    """The ensemble without any fairness, the one with it, and the stages between."""

    base: Ensemble
    fair: Ensemble
    steps: list[StageResult]
    simulator: Network | None


def _choose_noise(problem: Problem, options: YieldOptions, device: torch.device, progress: Progress) -> float:
    """The input noise under which a plain network does best on held-out years."""
    inputs, errors = make_inputs(problem.steps, problem.variables), {}
    for noise, part in progress.each((HEAVY_NOISE, LIGHT_NOISE)):
        trainer = _trainer(problem, inputs, noise, options, device)
        outputs = _by_years(trainer, problem, [], part).held_out(())
        errors[noise] = np.std(problem.departures - Ensemble.of([], outputs, problem.departures).held_out)
    return LIGHT_NOISE if errors[LIGHT_NOISE] < CLEARLY_BETTER * errors[HEAVY_NOISE] else HEAVY_NOISE


def _by_years(trainer: Trainer, problem: Problem, stages: list[Stage], progress: Progress) -> CrossValidation:
    years, year = np.unique(problem.years[: len(problem.departures)], return_inverse=True)
    folds = np.full(len(trainer.task.training), -1)
    folds[: len(year)] = year % min(FOLDS, len(years))
    return CrossValidation(trainer, folds, stages, progress, nested=False)


def train_yield(
    problem: Problem,
    simulated: Simulated | None,
    physics: str,
    options: YieldOptions,
    device: torch.device,
    progress: Progress,
) -> Fitted:
    noise, simulator = _choose_noise(problem, options, device, progress.part(0, 0.2)), None
    progress = progress.part(0.2, 1)
    if simulated and physics == "sim-inp":
        simulator = _pretrain(
            simulated, problem.variables, None, physics, options, device, progress.part(0, 0.15)
        )
    inputs = make_inputs(problem.steps, problem.variables, simulator)
    trainer = _trainer(problem, inputs, noise, options, device)
    if simulated and physics in ("sim-ptr", "pretrain"):
        trainer = replace(
            trainer,
            initial=_pretrain(
                simulated, problem.variables, trainer.shape, physics, options, device, progress.part(0, 0.15)
            ),
        )
    if simulated and physics == "pg-an":
        real = Seasons(trainer.task.samples.inputs, problem.gpp.to(device))
        trainer = _guided(trainer, PhysicalLoss(_seasons(simulated, problem.variables, device), real))
    trainer = _meet_shift(trainer, options.shift, progress.part(0.15, 0.25))
    return Fitted(*_refine(trainer, problem, options, progress.part(0.25, 1)), simulator)


def _refine(
    trainer: Trainer, problem: Problem, options: YieldOptions, progress: Progress
) -> tuple[Ensemble, Ensemble, list[StageResult]]:
    """The base ensemble, the fair one, and the steps."""
    alpha, method = DEFAULT_ALPHA if options.alpha is None else options.alpha, options.method
    stages = [Stage(method, BASELINES[method](options.strength), 1, alpha)] if method in BASELINES else []
    stages += [Stage("weights", AllGridWeights(options.strength), 0.5, alpha)] * (method == "fair")
    validation = _by_years(trainer, problem, stages, progress.part(0, 0.8))
    steps, _ = validation.run()
    kept = tuple(number for number, step in enumerate(steps[1:]) if step.kept)
    base, fair = (
        Ensemble.of(validation.members(after), validation.held_out(after), problem.departures)
        for after in ((), kept)
    )
    if method != "fair":
        return base, fair, steps
    years = HeldOutYears(trainer.task, base.held_out, alpha)
    if kept and (objection := years.objection(fair.held_out, base.held_out)):
        fair, steps[-1] = base, replace(steps[0], name=steps[-1].name, objection=objection)
    fair, objection = _add_response(
        fair, years, problem, options, progress.part(0.8, 1, "Training: regional")
    )
    return base, fair, [*steps, StageResult("regional", steps[-1].network, objection, Fit())]


def _add_response(
    before: Ensemble, years: HeldOutYears, problem: Problem, options: YieldOptions, progress: Progress
) -> tuple[Ensemble, str]:
    """The networks blended with each zone's own response; or as they were, with the reason."""
    if not problem.variables:
        return before, "no driver varies between years"
    response, proposed = fit_response(problem.record, options.location == "auto", options.seed, progress)
    # The test is of an even blend, since choosing the share first would flatter it.
    if objection := years.objection((proposed + before.held_out) / 2, before.held_out):
        return before, objection
    share = years.best_share(proposed, before.held_out)
    blend = before.held_out + share * (proposed - before.held_out)
    return Ensemble(before.members, (1 - share) * before.factor, blend, response.times(share), share), ""


def _shape(inputs: Inputs, steps: int, options: YieldOptions) -> Architecture:
    """The second output is the simulator's yield. With no dense layer this is the chapter's network, Eq. 18.12."""
    core = inputs.values.shape[1] - inputs.core_start
    before = inputs.core_start if options.depth else 0
    return Architecture(core, 2, options.width, options.depth, steps, before, period_outputs=3)


def _task(
    inputs: Inputs,
    targets: torch.Tensor,
    atoms: np.ndarray,
    units: np.ndarray,
    overlay: Overlay,
    known: np.ndarray,
) -> Task:
    ones = np.ones(len(inputs))
    return Task(
        Samples(inputs, targets.float().to(inputs.values.device), atoms, units, ones, ones),
        known,
        known,
        overlay,
        Rmse(),
    )


def _trainer(
    problem: Problem, inputs: Inputs, noise: float, options: YieldOptions, device: torch.device
) -> Trainer:
    known, inputs = len(problem.departures), Inputs(inputs.values.to(device), inputs.core_start)
    targets = torch.from_numpy(np.pad(problem.departures, (0, len(inputs) - known)))
    task = _task(inputs, targets, problem.atoms, problem.years, problem.overlay, np.arange(known))
    shape = _shape(inputs, problem.steps.shape[1], options)
    return Trainer(task, shape, options, device, options.seed, noise)


def _guided(trainer: Trainer, guide: Guide) -> Trainer:
    return replace(trainer, task=replace(trainer.task, guides=(*trainer.task.guides, guide)))


def _seasons(simulated: Simulated, variables: int, device: torch.device) -> Seasons:
    inputs = make_inputs(simulated.steps, variables)
    known = (tensor.to(device) for tensor in (simulated.gpp, simulated.fluxes, simulated.departures))
    return Seasons(Inputs(inputs.values.to(device), inputs.core_start), *known)


def _pretrain(
    simulated: Simulated,
    variables: int,
    shape: Architecture | None,
    physics: str,
    options: YieldOptions,
    device: torch.device,
    progress: Progress,
) -> Network:
    """On simulated yield alone (sim-ptr), with the fluxes and their balance (pretrain), or on the fluxes alone (sim-inp)."""
    seasons, count = _seasons(simulated, variables, device), len(simulated.steps)
    shape = shape or _shape(seasons.inputs, simulated.steps.shape[1], options)
    targets = simulated.departures.nan_to_num() * (physics != "sim-inp")
    task = _task(
        seasons.inputs,
        targets,
        np.zeros(count, int),
        np.arange(count),
        Overlay(np.zeros((1, 1), int), (1,)),
        np.arange(count),
    )
    trainer = Trainer(task, shape, options, device, options.seed, LIGHT_NOISE)
    if physics != "sim-ptr":
        trainer = _guided(
            trainer, PhysicalLoss(replace(seasons, yields=None), None, conserve=physics == "pretrain")
        )
    return trainer.train_base(progress.part(0, 1, "Learning the simulation")).network


def _meet_shift(trainer: Trainer, shift: str, progress: Progress) -> Trainer:
    task, known = trainer.task, len(trainer.task.training)
    samples, target = task.samples, task.samples.inputs[known:]
    if shift == "none":
        return trainer
    if shift == "da":
        return _guided(trainer, DomainAdaptation(target))
    first = trainer.train_base(progress).network
    if shift == "self-training":
        targets = samples.targets.clone()
        targets[known:] = torch.from_numpy(outputs_of(first, target)).to(targets.device)
        return replace(
            trainer,
            task=replace(task, samples=replace(samples, targets=targets), training=np.arange(len(targets))),
        )
    with torch.no_grad():
        embedding = torch.cat(
            [
                first.embed(samples.inputs[piece].columns(first.shape))
                for piece in first.pieces(len(samples.inputs))
            ]
        )
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(trainer.seed)
        weights = np.pad(
            sample_weights(embedding[:known], embedding[known:]), (0, len(target)), constant_values=1
        )
    # Drawing by weight is Eq. 18.15 on average, and scoring by weight is Eq. 18.20.
    return replace(trainer, task=replace(task, samples=replace(samples, chances=weights, weights=weights)))
