"""PG-AN's carbon budget: a yield is the share of each period's GPP that ends in the grain, summed over the season.

An LSTM that reads a whole season can tell the few training years apart, and learns them by heart. The share is
a small function of one period's state, so it carries over to weather that no year has had.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from ...progress import Progress
from ..device import one_thread_each
from .blend import Tried
from .networks.guided import SimulatedYears
from .networks.physics import Simulation
from .panel import Panel
from .scaling import Scaling
from .states import mean_by_zone, pooled, season_states, spans_passed
from .trainingset import TrainingSet

UNITS = 24
STEPS = 300
TOP_RATE = 0.02
WEIGHT_DECAY = 1.0
BATCH = 120  # Samples from each of the real and the simulated yields.


@dataclass(frozen=True)
class CarbonBudget:
    """Weights have a first axis of members, each of which left out a fold of years."""

    gpp_variable: Tensor
    gpp_scale: Tensor
    state_mean: Tensor
    state_scale: Tensor
    hidden: Tensor  # Members by inputs and a bias by units.
    output: Tensor  # Members by units and a bias.
    usual: Tensor  # Members by zones by spans: the carbon that the grain usually gains.
    drift: Tensor  # Members by spans: its change per year, which the trend has taken in.

    def departures(self, panel: Panel, scaling: Scaling, seen: np.ndarray) -> np.ndarray:
        gains = torch.stack([self.anomalies(member, panel, scaling) for member in range(len(self.hidden))])
        return np.asarray((gains.mean(0).numpy() * spans_passed(panel.periods, seen)).sum(1))

    def anomalies(self, member: int, panel: Panel, scaling: Scaling) -> Tensor:
        """Samples by spans: the grain's carbon beyond the usual."""
        gains = _gains(self.hidden[member], self.output[member], *self.inputs(panel, scaling))
        years = torch.from_numpy(panel.year - scaling.middle_year).float()
        usual = self.usual[member, panel.zone]
        # A zone with no training sample has no usual season to measure from.
        return (gains - usual - self.drift[member] * years[:, None]) * usual.any(1, keepdim=True)

    def inputs(self, panel: Panel, scaling: Scaling) -> tuple[Tensor, Tensor]:
        """The states, and GPP. A gap is the zone's usual value."""
        variable = int(self.gpp_variable)
        gpp = panel.series[..., variable]
        gpp = np.nan_to_num(np.where(np.isfinite(gpp), gpp, scaling.usual[panel.zone, :, variable]))
        states = (season_states(panel, scaling) - self.state_mean) / self.state_scale
        return states, pooled(torch.from_numpy(gpp)[..., None])[..., 0] / self.gpp_scale


def _gains(hidden: Tensor, output: Tensor, states: Tensor, gpp: Tensor) -> Tensor:
    units = (states @ hidden[:-1] + hidden[-1]).tanh()
    return (units @ output[:-1] + output[-1]).sigmoid() * gpp


@dataclass(frozen=True)
class _Yields:
    """Real or simulated departures, with their samples' inputs."""

    states: Tensor
    gpp: Tensor
    departures: Tensor
    panel: Panel

    def groups(self, allowed: np.ndarray) -> list[np.ndarray]:
        """The rows of each zone; or, where sites have a year each, of many sites at a time."""
        rows = np.flatnonzero(allowed & self.departures.isfinite().numpy())
        rows = rows[np.argsort(self.panel.zone[rows], kind="stable")]
        by_zone = np.split(rows, np.flatnonzero(np.diff(self.panel.zone[rows])) + 1)
        if len(rows) >= 2 * len(by_zone):
            return by_zone
        return np.array_split(rows, -(-len(rows) // BATCH)) if len(rows) else []

    def loss(self, hidden: Tensor, output: Tensor, groups: list[np.ndarray]) -> Tensor:
        """Yields are departures from their trends, so the budget is taken about its own."""
        rows = np.concatenate(groups)
        group = np.repeat(np.arange(len(groups)), [len(one) for one in groups])
        errors = _gains(hidden, output, self.states[rows], self.gpp[rows]).sum(1) - self.departures[rows]
        both = torch.stack([errors, torch.from_numpy(self.panel.year[rows]).float()], 1)
        errors, years = (both - mean_by_zone(both, group, len(groups))[group]).T
        return (errors - years * (errors @ years) / (years @ years + 1e-6)).square().mean()


def fit_budget(
    data: TrainingSet, simulation: Simulation, years: SimulatedYears, seed: int, progress: Progress
) -> Tried:
    """One budget learns the real and the simulated yields alike."""
    panel = data.panel
    budget = _untrained(data, simulation.gpp_variable or 0)
    real = _Yields(
        *budget.inputs(panel, data.scaling), torch.from_numpy(data.departures_from_trend).float(), panel
    )
    simulated = _Yields(
        *budget.inputs(simulation.panel, data.scaling.for_other_zones(simulation.panel)),
        torch.from_numpy(simulation.departures).float(),
        simulation.panel,
    )
    folds = range(data.fold.max() + 1)
    members = []
    for fold in progress.track(folds, len(folds)):
        trains = data.fold != fold
        sources = [
            (real, real.groups(trains)),
            (simulated, simulated.groups(years.allowed(panel.year[trains]))),
        ]
        hidden, output = _train([one for one in sources if one[1]], np.random.default_rng([seed, fold]))
        gains = _gains(hidden, output, real.states, real.gpp)
        usual = mean_by_zone(gains, panel.zone, data.zones)
        distance = torch.from_numpy(panel.year - data.scaling.middle_year).float()
        members.append((hidden, output, usual, distance @ (gains - usual[panel.zone]) / data.leverage))
    hidden, output, usual, drift = map(torch.stack, zip(*members))
    budget = replace(budget, hidden=hidden, output=output, usual=usual, drift=drift)

    held_out = np.zeros((len(data.dates), len(panel)), np.float32)
    for fold in folds:
        gains = budget.anomalies(fold, panel[data.fold == fold], data.scaling)
        held_out[:, data.fold == fold] = spans_passed(panel.periods, data.dates) @ gains.numpy().T
    return Tried(budget, held_out)


def _untrained(data: TrainingSet, gpp_variable: int) -> CarbonBudget:
    states = season_states(data.panel, data.scaling)
    blank = torch.empty(0)
    return CarbonBudget(
        gpp_variable=torch.tensor(gpp_variable),
        gpp_scale=torch.tensor(data.scaling.level[1, gpp_variable]).float(),
        state_mean=states.mean((0, 1)),
        state_scale=states.std((0, 1)).clamp(min=0.1),
        hidden=blank,
        output=blank,
        usual=blank,
        drift=blank,
    )


def _train(
    sources: list[tuple[_Yields, list[np.ndarray]]], rng: np.random.Generator
) -> tuple[Tensor, Tensor]:
    inputs = sources[0][0].states.shape[2]
    hidden = torch.tensor(rng.uniform(-1, 1, (inputs + 1, UNITS)) / inputs**0.5).float().requires_grad_()
    output = torch.tensor(rng.uniform(-1, 1, UNITS + 1) / UNITS**0.5).float().requires_grad_()
    optimizer = torch.optim.AdamW([hidden, output], weight_decay=WEIGHT_DECAY, fused=True)
    with one_thread_each():
        for step in range(STEPS):
            optimizer.param_groups[0]["lr"] = TOP_RATE * (1 - step / STEPS)
            optimizer.zero_grad()
            for yields, groups in sources:
                drawn = rng.integers(len(groups), size=max(BATCH // len(groups[0]), 2))
                yields.loss(hidden, output, [groups[one] for one in drawn]).backward()
            optimizer.step()
    return hidden.detach(), output.detach()
