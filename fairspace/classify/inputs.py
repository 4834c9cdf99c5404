"""A model's inputs, from a scene's band values."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import torch

from ..io.labels import Labelled
from ..labels.scene import ImageWindow, Scene
from ..learning.classifier import Pixels
from ..learning.device import feed
from ..learning.inputs.encoder import Encoder
from ..learning.inputs.location import Frame


@dataclass(frozen=True)
class InputRecipe:
    """Which inputs to make: the encoder's own, with a neighbourhood if `halo`, and with position if `frame`."""

    encoder: Encoder
    halo: int
    frame: Frame | None

    def on(self, device: torch.device) -> InputRecipe:
        return replace(self, encoder=self.encoder.to(device))

    def pixels(self, image: ImageWindow, index: np.ndarray) -> Pixels:
        places = None
        if self.frame:
            places = self.frame.place(*image.grid.centres(*np.divmod(index, image.grid.width)))
        return Pixels.of_window(self.encoder, image.values, image.valid, index, places, image.halo)

    def sample(
        self, scene: Scene, labelled: Labelled, image: ImageWindow | None
    ) -> Iterator[tuple[np.ndarray, Pixels]]:
        """The samples in groups: their places in `labelled`, and their pixels."""
        if image is not None:
            for rows, season in scene.by_season(labelled, image):
                yield rows, self.pixels(season, labelled.pixels[rows])
        elif len(labelled):
            series = feed(scene.series, self.encoder.device)
            yield np.arange(len(labelled)), Pixels(self.encoder, series, None, labelled.features, None)
