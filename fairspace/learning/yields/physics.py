"""The physical loss of PG-AN (He et al., Eq. 18.16 to 18.18)."""

from __future__ import annotations

from dataclasses import dataclass

import torch
from torch import Tensor

from ..networks import Inputs, Network
from ..task import Guide

BETA_SIMULATION, BETA_CONSERVATION = 1.0, 0.1
DRAWS = 64


@dataclass(frozen=True)
class Seasons:
    """Samples with what is known of their carbon. Fluxes and GPP share one unit, and are NaN where unknown."""

    inputs: Inputs
    gpp: Tensor  # Samples by steps.
    fluxes: Tensor | None = None  # Samples by steps by Ra, Rh and NEE.
    yields: Tensor | None = None

    def draw(self, network: Network) -> tuple[Tensor, Tensor]:
        rows = torch.randint(len(self.gpp), (DRAWS,), device=self.gpp.device)
        return rows, self.inputs[rows].columns(network.shape).to(network.device, torch.float32)


def mean_square(errors: Tensor, known: Tensor) -> Tensor:
    return (errors * known).square().sum() / known.sum().clamp(min=1)


def imbalance(fluxes: Tensor, gpp: Tensor) -> Tensor:
    """Eq. 18.17, squared once and averaged over the steps: -NEE = GPP - Ra - Rh."""
    ra, rh, nee = fluxes.unbind(-1)
    return mean_square(gpp.nan_to_num() - ra - rh + nee, gpp.isfinite())


@dataclass(frozen=True)
class PhysicalLoss(Guide):
    """Fits the simulator's fluxes and, on a head of its own since it is biased, its yield; and conserves carbon."""

    simulated: Seasons
    real: Seasons | None  # The training and target years.
    conserve: bool = True

    def loss(self, network: Network, embedding: Tensor) -> Tensor:
        simulated = self.simulated
        rows, inputs = simulated.draw(network)
        real = self.real.draw(network) if self.real else None
        embedded, fluxes = network.embed_with_steps(torch.cat([inputs, real[1]]) if real else inputs)
        fit = fluxes.new_zeros(())
        for truth, predicted in (
            (simulated.fluxes, fluxes),
            (simulated.yields, network.head(embedded)[:, 1]),
        ):
            if truth is not None:
                fit = fit + mean_square(predicted[:DRAWS] - truth[rows].nan_to_num(), truth[rows].isfinite())
        balance = imbalance(fluxes[:DRAWS], simulated.gpp[rows]) * self.conserve
        if self.real and real:
            balance = balance + imbalance(fluxes[DRAWS:], self.real.gpp[real[0]])
        return BETA_SIMULATION * fit + BETA_CONSERVATION * balance
