"""A trained classifier: from band values to classes."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import torch
from torch import Tensor

from ..bands import Band
from ..legend import Legend
from .device import CPU, turn_on
from .inputs.context import HALO, RADIUS
from .inputs.describer import Describer
from .inputs.encoder import Encoder
from .inputs.location import Frame, Location
from .inputs.rows import Inputs
from .models.interface import Model
from .smoothing import Smoothing
from .training.scorer import best_class


@dataclass(frozen=True)
class Classifier:
    """A model that needs no position and, if held-out labels asked for one, a second that uses it."""

    bands: list[Band]
    legend: Legend
    encoder: Encoder
    model: Model
    located: Model | None = None
    location: Location | None = None
    describer: Describer | None = None  # For the models of few labels.
    smoothing: Smoothing | None = None
    temperature: float = 1.0
    near_context: bool = True  # False where the models read the wide context alone.
    familiar: Tensor | None = None  # Clusters of the training pixels: a centre, then a radius, per row.
    about: dict[str, Any] = field(default_factory=dict)
    device: torch.device = CPU

    @property
    def halo(self) -> int:
        """The margin that a window needs."""
        if self.smoothing:
            return HALO + RADIUS
        described = self.describer is not None and bool(self.describer.reads_context)
        return HALO if described or (self.located or self.model).reads_context else 0

    @property
    def frame(self) -> Frame | None:
        return self.location.frame if self.location else None

    @property
    def tags(self) -> dict[str, str]:
        """Metadata for the maps that it makes."""
        return {
            f"FAIRSPACE_{key.upper()}": self.about[key] for key in ("method", "warning") if key in self.about
        }

    def on(self, device: torch.device) -> Classifier:
        with turn_on(device):
            located = self.located and self.located.on(device)
            return replace(self, model=self.model.on(device), located=located, device=device)

    def without_location(self) -> Classifier:
        return replace(self, located=None, location=None)

    def infer(self, inputs: Inputs) -> Tensor:
        """The two models' outputs, blended by nearness to the training labels, so that no seam shows."""
        if self.describer is not None and inputs.descriptors is None:
            inputs = self.describer(inputs)
        with turn_on(self.device):
            return self._blend(inputs).to(inputs.values.device)

    def _blend(self, inputs: Inputs) -> Tensor:
        if self.located is None or self.location is None:
            return self.model.infer(inputs)
        nearness = self.location.weight(inputs.places().numpy())
        if not nearness.any():
            return self.model.infer(inputs)
        outputs = self.located.infer(inputs)
        fading = np.flatnonzero(nearness < 1)
        if len(fading):
            rows = torch.from_numpy(fading)
            weight = torch.from_numpy(nearness[fading, None]).to(outputs.device)
            outputs[rows] = torch.lerp(
                self.model.infer(inputs[rows]).to(outputs.device), outputs[rows], weight
            )
        return outputs

    def codes(self, outputs: Tensor) -> np.ndarray:
        return np.array(self.legend.codes, np.int32)[best_class(outputs)]

    def probabilities(self, outputs: Tensor) -> Tensor:
        return (outputs.T / self.temperature).softmax(0).T
