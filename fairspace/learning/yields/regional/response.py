"""Each zone's own response to the season: shared features of the drivers, with coefficients by zone."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from ..panel import Panel
from ..scaling import Scaling
from ..states import season_states, spans_passed

PIECE = 512


@dataclass(frozen=True)
class Waves:
    """Random waves of each span's state. Summed over the season, as growth is, a late season shifts them little."""

    directions: Tensor
    phases: Tensor
    span_weights: Tensor  # Spans by features.

    def by_span(self, states: Tensor) -> Tensor:
        return self.span_weights * (states @ self.directions + self.phases).cos()

    def summed(self, states: Tensor) -> Tensor:
        return torch.cat([self.by_span(piece).sum(1) for piece in states.split(PIECE)])

    def effects(self, states: Tensor, coefficients: Tensor) -> Tensor:
        """Samples by spans, from each sample's own coefficients."""
        pieces = zip(states.split(PIECE), coefficients.split(PIECE))
        return torch.cat([(self.by_span(piece) @ own[..., None])[..., 0] for piece, own in pieces])


@dataclass(frozen=True)
class Response:
    """What a zone's yield adds to its trend. The fields keep the names that model files have for them."""

    directions: Tensor
    phases: Tensor
    step_weights: Tensor
    coefficients: Tensor  # Zones by features.
    line: Tensor  # Zones by a level at `middle_year` and a slope.
    middle_year: Tensor
    usual: Tensor | None = None  # Zones by spans: the mean effect, which stands in for a span still to come.

    @classmethod
    def mean(cls, members: list[Response]) -> Response:
        def joined(name: str) -> Tensor:
            return torch.cat([getattr(one, name) for one in members], -1)

        def averaged(name: str) -> Tensor:
            return torch.stack([getattr(one, name) for one in members]).mean(0)

        return replace(
            members[0],
            directions=joined("directions"),
            phases=joined("phases"),
            step_weights=joined("step_weights"),
            coefficients=joined("coefficients") / len(members),
            line=averaged("line"),
            usual=averaged("usual"),
        )

    def departures(self, panel: Panel, scaling: Scaling, seen: np.ndarray) -> np.ndarray:
        waves = Waves(self.directions, self.phases, self.step_weights)
        effects = waves.effects(season_states(panel, scaling), self.coefficients[panel.zone]).numpy()
        if self.usual is not None:
            effects = np.where(spans_passed(panel.periods, seen), effects, self.usual[panel.zone].numpy())
        level, slope = self.line.numpy()[panel.zone].T
        return np.asarray(effects.sum(1) + level + slope * (panel.year - self.middle_year.item()))
