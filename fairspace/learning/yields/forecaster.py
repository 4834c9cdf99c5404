"""A trained yield model: the trend, and networks and a regional response for what the trend leaves."""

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
from .response import Response
from .trend import Trend

MOST_SHOWN_SAMPLES, MOST_SHOWN_SPANS = 400, 27


def make_inputs(
    steps: torch.Tensor, variables: int, simulator: Network | None = None, places: np.ndarray | None = None
) -> Inputs:
    """[anomalies | steps | location]. The dense layer sees the anomalies too, so that the LSTM need not carry them."""
    if simulator is not None:
        steps = torch.cat([steps, step_outputs(simulator, make_inputs(steps, variables))], 2)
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
    members: list[Network]
    simulator: Network | None  # Its fluxes are further inputs (SIM-inp).
    scale: float  # From the members' mean output to yield.
    margin: float  # Half the width of a 90% interval.
    about: dict[str, Any] = field(default_factory=dict)
    response: Response | None = None
    places: np.ndarray | None = None  # Of the zones, for the networks of format 1 that read position.

    def predict(
        self, series: np.ndarray, fixed: np.ndarray, zone: np.ndarray, year: np.ndarray
    ) -> np.ndarray:
        steps = self.climate.encode(series, fixed, zone, year)
        inputs = self._inputs(steps, zone)
        predicted: np.ndarray = self.trend.at(zone, year)
        predicted += self.scale * np.mean([outputs_of(member, inputs) for member in self.members], axis=0)
        if self.response:
            predicted += self.response.at(self.climate.levels(steps), zone, year)
        return predicted.clip(0)

    @torch.no_grad()
    def attention(self, *samples: np.ndarray) -> np.ndarray:
        """The mean weight of each step (He et al., Eq. 18.10). Takes what `predict` takes."""
        series, fixed, zone, year = _some(samples)
        inputs = self._inputs(self.climate.encode(series, fixed, zone, year), zone)
        weights = [
            m.read_series(inputs.columns(m.shape).to(m.device))[2].mean(0).cpu().numpy() for m in self.members
        ]
        mean: np.ndarray = np.mean(weights, axis=0)
        return mean

    def influence(self, *samples: np.ndarray) -> np.ndarray:
        """Each step's share of how far the predictions move when a span's drivers are made the usual ones."""
        series, *others = _some(samples)
        predicted, moved = self.predict(series, *others), np.zeros(series.shape[1])
        for span in np.array_split(np.arange(len(moved)), min(len(moved), MOST_SHOWN_SPANS)):
            usual = series.copy()
            usual[:, span] = np.nan
            moved[span] = np.sqrt(np.mean((self.predict(usual, *others) - predicted) ** 2))
        return moved / max(moved.sum(), 1e-12)

    def _inputs(self, steps: torch.Tensor, zone: np.ndarray) -> Inputs:
        places = None if self.places is None else self.places[zone]
        return make_inputs(steps, len(self.climate.varying), self.simulator, places)

    def save(self, path: Path) -> None:
        networks = {f"member{number}": member for number, member in enumerate(self.members)}
        networks |= {"simulator": self.simulator} if self.simulator else {}
        arrays = {"trend": vars(self.trend), "climate": vars(self.climate)}
        groups: Groups = {
            group: {name: torch.from_numpy(a) for name, a in found.items()} for group, found in arrays.items()
        }
        groups |= {"response": vars(self.response)} if self.response else {}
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
            list(networks.values()),
            simulator,
            description["scale"],
            description["margin"],
            description["about"],
            Response(**groups["response"]) if "response" in groups else None,
            places.get("xy"),
        )


def _some(samples: tuple[np.ndarray, ...]) -> list[np.ndarray]:
    return [one[:: -(-len(one) // MOST_SHOWN_SAMPLES)] for one in samples]
