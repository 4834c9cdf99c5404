"""Each zone's own response to the season: shared features of the drivers, with coefficients by zone."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

MOST_STEPS = 27
PIECE = 512


def season_states(levels: Tensor) -> Tensor:
    """At each step: the drivers, those of the step before, their running totals and the date."""
    levels = functional.adaptive_avg_pool1d(levels.mT, min(levels.shape[1], MOST_STEPS)).mT
    clock = torch.linspace(-2, 2, levels.shape[1])[:, None].expand(len(levels), -1, 1)
    return torch.cat([levels, torch.cat([levels[:, :1], levels[:, :-1]], 1), levels.cumsum(1), clock], 2)


def season_features(states: Tensor, directions: Tensor, phases: Tensor, step_weights: Tensor) -> Tensor:
    """Waves of each step's state, summed over the season, as growth is. A late season shifts them little."""
    return torch.cat(
        [(step_weights * (piece @ directions + phases).cos()).sum(1) for piece in states.split(PIECE)]
    )


@dataclass(frozen=True)
class Response:
    """What a zone's yield adds to its trend."""

    directions: Tensor
    phases: Tensor
    step_weights: Tensor  # Steps by features.
    coefficients: Tensor  # Zones by features.
    line: Tensor  # Zones by a level at `middle_year` and a slope.
    middle_year: Tensor

    @classmethod
    def mean(cls, members: list[Response]) -> Response:
        by_feature = ("directions", "phases", "step_weights", "coefficients")
        joined = {name: torch.cat([getattr(one, name) for one in members], -1) for name in by_feature}
        line = torch.stack([one.line for one in members]).sum(0)
        return replace(members[0], **joined, line=line).times(1 / len(members))

    def times(self, factor: float) -> Response:
        return replace(self, coefficients=factor * self.coefficients, line=factor * self.line)

    def at(self, levels: Tensor, zone: np.ndarray, year: np.ndarray) -> np.ndarray:
        """`levels` is samples by steps by standardised drivers."""
        features = season_features(season_states(levels), self.directions, self.phases, self.step_weights)
        level, slope = self.line.numpy()[zone].T
        weather = (features.numpy() * self.coefficients.numpy()[zone]).sum(1)
        found: np.ndarray = weather + level + slope * (year - self.middle_year.item())
        return found
