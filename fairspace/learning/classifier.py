"""A trained classifier: from band values to classes."""

from __future__ import annotations

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import torch

from ..bands import Band
from ..legend import Legend
from .device import feed
from .inputs.encoder import HALO, Encoder
from .inputs.location import Frame, Location, waves
from .networks import GPU_PIECE, Inputs, Network
from .task import best_class

PIECE = 16_384


@dataclass(frozen=True)
class Pixels:
    """Some pixels of a window, from which any network's inputs can be made piece by piece."""

    encoder: Encoder
    values: torch.Tensor  # Bands by all the window's pixels.
    neighbourhood: torch.Tensor | None
    index: np.ndarray
    places: np.ndarray | None

    @classmethod
    def of_window(
        cls,
        encoder: Encoder,
        values: np.ndarray,
        valid: np.ndarray,
        index: np.ndarray,
        places: np.ndarray | None,
        halo: int,
    ) -> Pixels:
        """`values` and `valid` have a margin of `halo`: HALO to summarise the neighbourhood, or 0 not to."""
        bands = feed(values, encoder.device)
        if not halo:
            return cls(encoder, bands.flatten(1), None, index, places)
        summary = encoder.summarise(bands, feed(valid, encoder.device))
        return cls(encoder, bands[:, HALO:-HALO, HALO:-HALO].flatten(1), summary, index, places)

    def __len__(self) -> int:
        return len(self.index)

    def __getitem__(self, kept: np.ndarray | slice) -> Pixels:
        places = None if self.places is None else self.places[kept]
        return Pixels(self.encoder, self.values, self.neighbourhood, self.index[kept], places)

    def pieces(self) -> list[Pixels]:
        size = PIECE if self.values.is_cpu else GPU_PIECE
        return [self[start : start + size] for start in range(0, len(self), size)]

    def own_values(self) -> torch.Tensor:
        return _columns(self.values, self.index)

    def inputs(self) -> Inputs:
        """Stored input by input, as the window is, since a matrix product transposes for nothing."""
        parts = [self.encoder.encode_pixels(self.own_values()).T]
        if self.neighbourhood is not None:
            parts.insert(0, _columns(self.neighbourhood, self.index))
        if self.places is not None:
            parts.append(waves(self.places, self.encoder.device).T)
        return Inputs(torch.cat(parts).T, 0 if self.neighbourhood is None else len(self.neighbourhood))


def _columns(values: torch.Tensor, index: np.ndarray) -> torch.Tensor:
    if not values.is_cpu:
        return values.index_select(1, feed(index, values.device))
    # numpy gathers columns about three times as fast as torch.
    return torch.from_numpy(values.numpy().take(index, axis=1))


@dataclass(frozen=True)
class Classifier:
    """A network that needs no position and, if validation asked for one, a second that uses it."""

    bands: list[Band]
    legend: Legend
    encoder: Encoder
    network: Network
    located: Network | None = None
    location: Location | None = None
    familiar: torch.Tensor | None = None  # Clusters of the training pixels: a centre, then a radius, per row.
    about: dict[str, Any] = field(default_factory=dict)

    @property
    def halo(self) -> int:
        return HALO if (self.located or self.network).shape.context else 0

    @property
    def frame(self) -> Frame | None:
        return self.location.frame if self.location else None

    @property
    def tags(self) -> dict[str, str]:
        """Metadata for the maps that it makes."""
        return {
            f"FAIRSPACE_{key.upper()}": self.about[key] for key in ("method", "warning") if key in self.about
        }

    def to(self, device: torch.device) -> Classifier:
        network, located = deepcopy((self.network, self.located))
        return replace(self, network=network.to(device), located=located and located.to(device))

    def logits(self, inputs: Inputs, nearness: np.ndarray | None) -> torch.Tensor:
        """The two networks' outputs, blended by nearness to the training labels, so that no seam shows."""
        if self.located is None or nearness is None or not nearness.any():
            return self.network.infer(inputs)
        outputs = self.located.infer(inputs)
        fading = np.flatnonzero(nearness < 1)
        if len(fading):
            rows, weight = (
                torch.from_numpy(fading),
                torch.from_numpy(nearness[fading, None]).to(outputs.device),
            )
            outputs[rows] = torch.lerp(self.network.infer(inputs[rows]), outputs[rows], weight)
        return outputs

    def predict(self, inputs: Inputs, places: np.ndarray | None, confidence: bool = False) -> np.ndarray:
        """Rows of class codes and, if asked for, of their probabilities in percent."""
        nearness = self.location.weight(places) if self.location and places is not None else None
        found = np.empty((1 + confidence, len(inputs)), np.int32)
        codes = np.array(self.legend.codes)
        for piece in self.network.pieces(len(inputs)):
            logits = self.logits(inputs[piece], None if nearness is None else nearness[piece])
            found[0, piece] = codes[best_class(logits).cpu().numpy()]
            if confidence:
                found[1, piece] = (100 * logits.softmax(1).amax(1)).round().cpu().numpy()
        return found


def classify(classifiers: Sequence[Classifier], pixels: Pixels) -> np.ndarray:
    """Classifiers by pixels: the class codes. The classifiers share an encoder, so inputs are made once."""
    found = [np.empty((len(classifiers), 0), np.int32)]
    for piece in pixels.pieces() if classifiers else ():
        inputs = piece.inputs()
        found.append(np.concatenate([one.predict(inputs, piece.places) for one in classifiers]))
    return np.hstack(found)
