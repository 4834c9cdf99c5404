"""A classifier applied to imagery, window by window."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from rasterio.windows import Window
from torch import Tensor

from ...io.imagery import Imagery
from ...io.imagewindow import ImageWindow
from ...learning.classifier import Classifier
from ...learning.classifierfile import load_classifier
from ...learning.classifying import classify
from ...learning.device import CPU, choose_device, preparing_device
from ...learning.distillation import LESSON_PIXELS, WORTH_DISTILLING, Distiller
from ...learning.inputs.familiarity import unfamiliar
from ...learning.inputs.pixels import Pixels
from ...options.imagery import Matching
from ...progress import Progress
from ..inputs import InputRecipe
from ..matching import match_imagery
from ..unlabelled import draw_pixels
from .fence import fence_on_imagery

CLASSES = "classes"
CONFIDENCE = "confidence"
PROBABILITIES = "probabilities"
UNFAMILIAR = "unfamiliar"


@dataclass(frozen=True)
class MappedWindow:
    """Each product's values at the valid pixels."""

    valid: np.ndarray  # Flat indices into the window.
    products: dict[str, np.ndarray]


@dataclass(frozen=True)
class Predictor:
    """A classifier matched to some imagery. It can be sent to a cluster's workers."""

    classifier: Classifier
    imagery: Imagery
    matrix: np.ndarray | None  # From the imagery's bands to the classifier's, unless they are the same.
    device: str  # As the user named it, since each worker chooses its own.

    def probabilities(
        self, window: Window, wanted: np.ndarray | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """The valid pixels, or those among the `wanted`, and their calibrated probabilities as pixels by classes."""
        valid, pixels = self._read(window)
        if wanted is not None:
            valid = np.intersect1d(valid, wanted)
        found = [np.empty((0, len(self.classifier.legend)), np.float32)]
        if pixels:
            found += [
                self.classifier.probabilities(one).cpu().numpy() for one in self._outputs(pixels, valid)
            ]
        return valid, np.concatenate(found)

    def map(self, products: frozenset[str], window: Window) -> MappedWindow:
        valid, pixels = self._read(window)
        if pixels is None:
            return MappedWindow(valid, {})
        runs = [products_of(self.classifier, outputs, products) for outputs in self._outputs(pixels, valid)]
        found = {name: np.concatenate([run[name] for run in runs]) for name in runs[0]}
        if UNFAMILIAR in products:
            found[UNFAMILIAR] = self._unfamiliar(pixels, valid)
        return MappedWindow(valid, found)

    @cached_property
    def _placed(self) -> tuple[Classifier, InputRecipe]:
        """On the device of whichever machine does the work."""
        device = choose_device(self.device)
        return self.classifier.on(device), InputRecipe.of(self.classifier).on(preparing_device(device))

    def _read(self, window: Window) -> tuple[np.ndarray, Pixels | None]:
        _, recipe = self._placed
        image = ImageWindow.read(self.imagery, window, recipe.halo)
        valid = np.flatnonzero(image.inner(image.valid))
        return valid, recipe.pixels(image.as_bands(self.matrix)) if len(valid) else None

    def _outputs(self, pixels: Pixels, valid: np.ndarray) -> Iterator[Tensor]:
        classifier, _ = self._placed
        return (outputs for (outputs,) in classify([classifier], pixels, valid))

    def _unfamiliar(self, pixels: Pixels, valid: np.ndarray) -> np.ndarray:
        balls = self.classifier.familiar
        if balls is None:
            raise ValueError("A saved classifier describes its training pixels.")
        core = len(self.classifier.encoder.core)
        own = (
            piece.columns(context=0, core=core, position=0) for piece in pixels.pieces(pixels.index_of(valid))
        )
        return torch.cat([unfamiliar(piece.cpu(), balls) for piece in own]).numpy()


def products_of(classifier: Classifier, outputs: Tensor, products: frozenset[str]) -> dict[str, np.ndarray]:
    """The class codes and, if they are among the products, probabilities in percent."""
    found = {CLASSES: classifier.codes(outputs)}
    if products & {CONFIDENCE, PROBABILITIES}:
        probabilities = classifier.probabilities(outputs)
        found[CONFIDENCE] = _percent(probabilities.amax(1))
        if PROBABILITIES in products:
            found[PROBABILITIES] = _percent(probabilities)
    return found


def _percent(probabilities: Tensor) -> np.ndarray:
    return (100 * probabilities).round_().to(torch.uint8).cpu().numpy()


def open_predictor(
    model: str,
    imagery: Imagery,
    matching: Matching,
    *,
    location: bool,
    device: str,
    progress: Progress,
    whole_scene: bool = True,
) -> Predictor:
    """The model of a file, checked against the imagery. With `location`, it uses position where it may."""
    classifier = load_classifier(model)
    if "warning" in classifier.about:
        progress.say(classifier.about["warning"])
    matrix = match_imagery(imagery, classifier, matching, progress)
    classifier = fence_on_imagery(classifier, imagery, matrix, allowed=location, progress=progress)
    has_many_pixels = whole_scene and imagery.grid.width * imagery.grid.height > WORTH_DISTILLING
    if classifier.describer is not None and has_many_pixels:
        progress.say(
            "The model is a blend, which is slow on so many pixels, so a network first learns to answer as it does."
        )
        recipe = InputRecipe.of(classifier)
        drawn = draw_pixels(imagery, matrix, recipe, count=LESSON_PIXELS, progress=Progress())
        if len(drawn):
            student = Distiller(classifier.describer(drawn), choose_device(device), seed=0)(
                classifier, progress
            )
            classifier = student.on(CPU)
    return Predictor(classifier, imagery, matrix, device)
