"""Which inputs a run's models get, and the making of them from a scene's band values."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import torch

from ..io.imagewindow import ImageWindow
from ..io.labels import Labelled
from ..labels.scene import Scene
from ..learning.classifier import Classifier
from ..learning.inputs.encoder import Encoder
from ..learning.inputs.location import Frame
from ..learning.inputs.pixels import Locate, Pixels
from ..space.grid import PixelGrid


@dataclass(frozen=True)
class SampleGroup:
    """Samples that see the same season."""

    rows: np.ndarray  # Among the window's samples.
    pixels: Pixels
    wanted: np.ndarray  # Each one's pixel.


@dataclass(frozen=True)
class InputRecipe:
    """The encoder's own inputs, with the context if there is a `halo`, and with position if there is a `frame`."""

    encoder: Encoder
    halo: int
    frame: Frame | None
    near_context: bool = True

    @classmethod
    def of(cls, classifier: Classifier) -> InputRecipe:
        return cls(classifier.encoder, classifier.halo, classifier.frame, classifier.near_context)

    @property
    def context_width(self) -> int:
        if not self.halo:
            return 0
        return self.encoder.context_width if self.near_context else self.encoder.wide_width

    def on(self, device: torch.device) -> InputRecipe:
        return replace(self, encoder=self.encoder.to(device))

    def pixels(self, image: ImageWindow) -> Pixels:
        return Pixels.of_window(
            self.encoder,
            image.values,
            image.valid,
            halo=image.halo,
            locate=self._locate_on(image.grid),
            near=self.near_context,
        )

    def groups(
        self, scene: Scene, labelled: Labelled, image: ImageWindow | None, points: np.ndarray
    ) -> Iterator[SampleGroup]:
        """`points` are the samples' own, in map units."""
        if image is not None:
            for rows, season in scene.by_season(labelled, image):
                part = season.around(labelled.pixels[rows])
                yield SampleGroup(rows, self.pixels(part), wanted=part.own(labelled.pixels[rows]))
        elif len(labelled):
            places = self.frame.place(*points.T) if self.frame else None
            values = np.ascontiguousarray(scene.band_values(labelled, None).T)
            rows = np.arange(len(labelled))
            yield SampleGroup(rows, Pixels.of_table(self.encoder, values, places), wanted=rows)

    def _locate_on(self, grid: PixelGrid) -> Locate | None:
        frame = self.frame
        if frame is None:
            return None
        return lambda rows, columns: frame.place(*grid.centres(rows, columns))
