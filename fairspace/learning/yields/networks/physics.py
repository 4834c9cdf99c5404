"""The physical loss of PG-AN (He et al., Eq. 18.16 to 18.18)."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from ...inputs.rows import Inputs
from ...models.network import Network
from ...training.task import Guide
from ..panel import Panel
from ..scaling import Scaling
from .inputs import Reader

BETA_SIMULATION = 1.0
BETA_CONSERVATION = 0.1
DRAWS = 64


@dataclass(frozen=True)
class Simulation:
    """A simulator's samples. Its zones are its own. Fluxes and GPP are NaN where unknown."""

    panel: Panel
    gpp: np.ndarray  # Samples by periods.
    fluxes: np.ndarray  # Samples by periods by Ra, Rh and NEE.
    departures: np.ndarray  # Of its yields from their own trend, in standard deviations.
    gpp_variable: int | None  # Which of the real drivers is GPP.

    @property
    def unit(self) -> float:
        return float(np.nanstd(self.fluxes))

    def samples(self, scaling: Scaling, device: torch.device) -> CarbonSamples:
        return CarbonSamples(
            inputs=Reader(scaling.for_other_zones(self.panel)).inputs(self.panel, device),
            gpp=_tensor(self.gpp / self.unit, device),
            fluxes=_tensor(self.fluxes / self.unit, device),
            departures=_tensor(self.departures, device),
        )

    def real_samples(self, panels: list[Panel], inputs: Inputs) -> CarbonSamples | None:
        """Real seasons, which can be held to the balance if their drivers have GPP."""
        if self.gpp_variable is None:
            return None
        gpp = np.concatenate([panel.series[..., self.gpp_variable] for panel in panels])
        return CarbonSamples(inputs, _tensor(gpp / self.unit, inputs.values.device))


@dataclass(frozen=True)
class CarbonSamples:
    """Samples with what is known of their carbon, in one unit."""

    inputs: Inputs
    gpp: Tensor
    fluxes: Tensor | None = None
    departures: Tensor | None = None
    allowed: Tensor | None = None  # The rows that may be drawn; by default all.

    def only(self, kept: np.ndarray) -> CarbonSamples:
        return replace(self, allowed=torch.from_numpy(np.flatnonzero(kept)).to(self.gpp.device))

    def draw(self) -> Tensor:
        count = len(self.gpp if self.allowed is None else self.allowed)
        rows = torch.randint(count, (DRAWS,), device=self.gpp.device)
        return rows if self.allowed is None else self.allowed[rows]


def mean_square(errors: Tensor, known: Tensor) -> Tensor:
    return (errors * known).square().sum() / known.sum().clamp(min=1)


def misfit(predicted: Tensor, truth: Tensor) -> Tensor:
    """Eq. 18.16, over the values that are known."""
    return mean_square(predicted - truth.nan_to_num(), truth.isfinite())


def imbalance(fluxes: Tensor, gpp: Tensor) -> Tensor:
    """Eq. 18.17, squared once and averaged over the periods: -NEE = GPP - Ra - Rh."""
    ra, rh, nee = fluxes.unbind(-1)
    return mean_square(gpp.nan_to_num() - ra - rh + nee, gpp.isfinite())


@dataclass(frozen=True)
class PhysicalLoss(Guide):
    """Fits the simulator's fluxes and yield, and conserves carbon.

    The simulated yield trains the same output as the real one. On a head of its own, it teaches that output
    nothing. Both are departures from their own trends, which leaves out the simulator's lasting bias.
    """

    simulated: CarbonSamples
    real: CarbonSamples | None = None  # The training and target years.
    conserve: bool = True

    def loss(self, network: Network, embedding: Tensor) -> Tensor:
        simulated = self.simulated
        rows = simulated.draw()
        inputs = network.columns_of(simulated.inputs[rows])
        if self.real:
            real_rows = self.real.draw()
            inputs = torch.cat([inputs, network.columns_of(self.real.inputs[real_rows])])
        embedded, fluxes = network.embed_with_periods(inputs)
        fit = fluxes.new_zeros(())
        if simulated.fluxes is not None:
            fit = fit + misfit(fluxes[:DRAWS], simulated.fluxes[rows])
        if simulated.departures is not None:
            fit = fit + misfit(network.head(embedded[:DRAWS])[:, 0], simulated.departures[rows])
        balance = fluxes.new_zeros(())
        if self.conserve:
            balance = balance + imbalance(fluxes[:DRAWS], simulated.gpp[rows])
        if self.real:
            balance = balance + imbalance(fluxes[DRAWS:], self.real.gpp[real_rows])
        return BETA_SIMULATION * fit + BETA_CONSERVATION * balance


def _tensor(values: np.ndarray, device: torch.device) -> Tensor:
    return torch.from_numpy(values).float().to(device)
