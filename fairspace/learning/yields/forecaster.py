"""A trained yield model: the trend, and networks for what the trend leaves."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import torch

from ..location import waves
from ..modelfile import Groups, read_model, write_model
from ..networks import Inputs, Network
from .drivers import Climate
from .trend import Trend


def make_inputs(
    steps: torch.Tensor, variables: int, places: np.ndarray | None, simulator: Network | None = None
) -> Inputs:
    """[anomalies | steps | location]. The dense layer sees the anomalies too, so that the LSTM need not carry them."""
    if simulator is not None:
        steps = torch.cat([steps, step_outputs(simulator, make_inputs(steps, variables, None))], 2)
    parts = [
        steps[..., :variables].flatten(1),
        steps.flatten(1),
        *([] if places is None else [waves(places)]),
    ]
    return Inputs(torch.cat(parts, 1), parts[0].shape[1])


def outputs_of(network: Network, inputs: Inputs) -> np.ndarray:
    return (
        torch.cat([network.infer(inputs[piece])[:, 0] for piece in network.pieces(len(inputs))]).cpu().numpy()
    )


@torch.no_grad()
def step_outputs(network: Network, inputs: Inputs) -> torch.Tensor:
    pieces = (
        inputs[piece].columns(network.shape).to(network.device) for piece in network.pieces(len(inputs))
    )
    return torch.cat([network.embed_with_steps(piece)[1] for piece in pieces]).cpu()


@dataclass(frozen=True)
class Forecaster:
    """Zones are indices into `about["ids"]`."""

    trend: Trend
    climate: Climate
    places: np.ndarray | None
    members: list[Network]
    simulator: Network | None  # Its fluxes are further inputs (SIM-inp).
    scale: float  # From the members' mean output to yield.
    margin: float  # Half the width of a 90% interval.
    about: dict[str, Any] = field(default_factory=dict)

    def inputs(self, series: np.ndarray, fixed: np.ndarray, zone: np.ndarray, year: np.ndarray) -> Inputs:
        places = None if self.places is None else self.places[zone]
        return make_inputs(
            self.climate.encode(series, fixed, zone, year), len(self.climate.varying), places, self.simulator
        )

    def predict(self, inputs: Inputs, zone: np.ndarray, year: np.ndarray) -> np.ndarray:
        departure = np.mean([outputs_of(member, inputs) for member in self.members], axis=0)
        predicted: np.ndarray = (self.trend.at(zone, year) + self.scale * departure).clip(0)
        return predicted

    @torch.no_grad()
    def attention(self, inputs: Inputs) -> np.ndarray:
        """The mean weight of each step (He et al., Eq. 18.10)."""
        some = inputs[:: -(-len(inputs) // 500)]
        weights = [
            m.read_series(some.columns(m.shape).to(m.device))[2].mean(0).cpu().numpy() for m in self.members
        ]
        mean: np.ndarray = np.mean(weights, axis=0)
        return mean

    def save(self, path: Path) -> None:
        networks = {f"member{number}": member for number, member in enumerate(self.members)}
        networks |= {"simulator": self.simulator} if self.simulator else {}
        arrays = {
            "trend": vars(self.trend),
            "climate": vars(self.climate),
            "places": {} if self.places is None else {"xy": self.places},
        }
        groups: Groups = {
            group: {name: torch.from_numpy(a) for name, a in found.items()} for group, found in arrays.items()
        }
        description = {"scale": self.scale, "margin": self.margin, "about": self.about}
        write_model(path, "yield", description, groups, networks)

    @classmethod
    def load(cls, path: str, device: torch.device) -> Forecaster:
        description, groups, networks = read_model(path, "yield", device)
        trend, climate, places = (
            {name: t.numpy() for name, t in groups.get(group, {}).items()}
            for group in ("trend", "climate", "places")
        )
        simulator = networks.pop("simulator", None)
        return cls(
            Trend(**trend),
            Climate(**climate),
            places.get("xy"),
            list(networks.values()),
            simulator,
            description["scale"],
            description["margin"],
            description["about"],
        )
