"""What a yield network reads, and how it is run."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from ...inputs.location import waves
from ...inputs.rows import Inputs
from ...models.network import Network
from ..panel import Panel
from ..scaling import Scaling

ENCODED_AT_ONCE = 8192


@dataclass(frozen=True)
class Reader:
    """Makes rows of [anomalies | periods | position].

    The dense layer sees the anomalies too, so that the LSTM need not carry them.
    """

    scaling: Scaling
    simulator: Network | None = None  # Its fluxes are further inputs (SIM-inp).
    places: np.ndarray | None = None  # Of the zones, for the networks of format 1 that read position.

    def inputs(self, panel: Panel, device: torch.device | None = None) -> Inputs:
        first = self._inputs(panel[:ENCODED_AT_ONCE])
        values = first.values.new_empty(len(panel), first.values.shape[1])
        values[:ENCODED_AT_ONCE] = first.values
        for start in range(ENCODED_AT_ONCE, len(panel), ENCODED_AT_ONCE):
            piece = slice(start, start + ENCODED_AT_ONCE)
            values[piece] = self._inputs(panel[piece]).values
        return Inputs(values.to(device), first.core_start)

    def _inputs(self, panel: Panel) -> Inputs:
        periods = self.scaling.encode(panel)
        if self.simulator is not None:
            periods = torch.cat([periods, _fluxes(self.simulator, self._rows(periods))], 2)
        position = [] if self.places is None else [waves(self.places[panel.zone])]
        return self._rows(periods, *position)

    def _rows(self, periods: Tensor, *position: Tensor) -> Inputs:
        anomalies = periods[..., : len(self.scaling.varying)].flatten(1)
        return Inputs(torch.cat([anomalies, periods.flatten(1), *position], 1), anomalies.shape[1])


def outputs_of(network: Network, inputs: Inputs) -> np.ndarray:
    return network.infer(inputs)[:, 0].cpu().numpy()


@torch.no_grad()
def embeddings_of(network: Network, inputs: Inputs) -> Tensor:
    return torch.cat([network.embed(piece) for piece in _pieces(network, inputs)])


@torch.no_grad()
def attention_of(network: Network, inputs: Inputs) -> np.ndarray:
    """The mean weight of each period (He et al., Eq. 18.10)."""
    return (
        torch.cat([network.read_series(piece)[2] for piece in _pieces(network, inputs)]).mean(0).cpu().numpy()
    )


@torch.no_grad()
def _fluxes(network: Network, inputs: Inputs) -> Tensor:
    return torch.cat([network.embed_with_periods(piece)[1] for piece in _pieces(network, inputs)]).cpu()


def _pieces(network: Network, inputs: Inputs) -> list[Tensor]:
    return [network.columns_of(inputs[piece]).to(network.device) for piece in network.pieces(len(inputs))]
