"""`fairspace predict`."""

from __future__ import annotations

from contextlib import AbstractContextManager, ExitStack
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from rasterio.crs import CRS
from rasterio.warp import transform
from rasterio.windows import Window

from ..classify.inputs import InputRecipe
from ..classify.matching import match_imagery
from ..errors import InputError
from ..io.geotiff import Writer, class_raster, value_raster
from ..io.imagery import Imagery
from ..labels.scene import ImageWindow
from ..learning.classifier import Classifier
from ..learning.device import CPU, choose_device, describe_device, one_thread_each, preparing_device
from ..learning.inputs.familiarity import unfamiliar
from ..learning.modelfile import load_classifier
from ..legend import Legend
from ..options.maps import PredictOptions
from ..parallel.windows import map_windows, open_workers
from ..progress import Progress
from ..publish import refuse_overwriting, staged

FAMILIARITY = Legend((0, 1), {0: "like the training pixels", 1: "unfamiliar"}, {0: "#f0f0f0", 1: "#cc3311"})


@dataclass(frozen=True)
class Predictor:
    """A model matched to some imagery."""

    model: Classifier
    imagery: Imagery
    matrix: np.ndarray | None  # From the imagery's bands to the model's, unless they are the same.
    outputs: tuple[str, ...]
    options: PredictOptions

    @cached_property
    def _placed(self) -> tuple[Classifier, InputRecipe]:
        """On the device of whichever machine does the work."""
        model, device = self.model, choose_device(self.options.device)
        view = InputRecipe(model.encoder, model.halo, model.frame)
        return model.to(device), view.on(preparing_device(device, self.options.fast_gpu))

    def patch(self, window: Window, halo: int = 0) -> ImageWindow:
        return ImageWindow.read(self.imagery, window, halo).as_bands(self.matrix)

    def __call__(self, window: Window) -> tuple[np.ndarray, dict[str, np.ndarray]]:
        """Which pixels are valid, and each output's values there."""
        model, view = self._placed
        patch = self.patch(window, model.halo)
        valid = patch.inner(patch.valid).ravel()
        if not valid.any():
            return valid, {}
        found: dict[str, list[np.ndarray]] = {name: [] for name in self.outputs}
        for piece in view.pixels(patch, np.flatnonzero(valid)).pieces():
            inputs = piece.inputs()
            for name, values in zip(
                ("out", "confidence"), model.predict(inputs, piece.places, "confidence" in found)
            ):
                found[name].append(values)
            if "unfamiliar" in found and model.familiar is not None:
                own = inputs.values[:, inputs.core_start : inputs.core_start + model.network.shape.core]
                found["unfamiliar"].append(unfamiliar(own.cpu(), model.familiar).numpy())
        return valid, {name: np.concatenate(parts) for name, parts in found.items()}


def run(options: PredictOptions, progress: Progress) -> dict[str, Any]:
    paths = {
        name: Path(path) for name in ("out", "confidence", "unfamiliar") if (path := getattr(options, name))
    }
    refuse_overwriting(options.inputs(), paths.values())
    if not options.scheduler:
        progress.say(f"Device: {describe_device(choose_device(options.device))}")
    predictor = _prepare(options, tuple(paths), progress)
    model, imagery = predictor.model, predictor.imagery
    mapped = 0
    with ExitStack() as stack:
        workers = stack.enter_context(open_workers(options.scheduler, progress))
        folders = {name: stack.enter_context(staged(path.parent)) for name, path in paths.items()}
        writers = {
            name: stack.enter_context(_writer(name, folders[name] / path.name, predictor))
            for name, path in paths.items()
        }
        stack.enter_context(one_thread_each())
        windows = imagery.grid.windows(imagery.window_size)
        for window, (valid, found) in map_windows(
            predictor, windows, progress.part(0, 1, "Mapping"), workers
        ):
            mapped += int(valid.sum())
            for name, values in found.items():
                writers[name](window, valid, values)
        if not mapped:
            raise InputError(
                f"The imagery {imagery.name} has no pixel that is valid in every band. Check its nodata value."
            )
    return {
        "summary": f"Mapped {mapped:,} pixels.",
        "pixels": mapped,
        "uses_location": model.location is not None,
        "warning": model.about.get("warning"),
    }


def _writer(name: str, path: Path, predictor: Predictor) -> AbstractContextManager[Writer]:
    grid, model = predictor.imagery.grid, predictor.model
    if name == "confidence":
        return value_raster(path, grid, np.uint8, 255, "confidence, percent")
    return class_raster(path, grid, model.legend if name == "out" else FAMILIARITY, model.tags)


def _prepare(options: PredictOptions, outputs: tuple[str, ...], progress: Progress) -> Predictor:
    model = load_classifier(options.model, CPU)
    if "warning" in model.about:
        progress.say(model.about["warning"])
    imagery = Imagery(options.image, options.dates)
    matrix = match_imagery(imagery, model, options.matching(), progress)
    predictor = Predictor(model, imagery, matrix, outputs, options)
    if model.location is None:
        return predictor
    if options.location == "auto" and _is_training_imagery(predictor):
        progress.say(
            "This is the imagery that the model was trained on, so it uses location near its labels."
        )
        return predictor
    reason = (
        "Location is turned off" if options.location == "off" else "This is not the model's training imagery"
    )
    progress.say(f"{reason}, so the model predicts without location.")
    return replace(predictor, model=replace(model, located=None, location=None))


def _is_training_imagery(predictor: Predictor) -> bool:
    model, grid = predictor.model, predictor.imagery.grid
    trained_crs = model.about["area"]["crs"]
    if model.location is None or (trained_crs is None) != (grid.crs is None):
        return False
    x, y = model.location.landmarks.T
    if trained_crs:
        # The same CRS under another name moves no point. In any other, positions would mean something else.
        moved = np.hypot(*(np.array(transform(CRS.from_wkt(trained_crs), grid.crs, x, y)) - [x, y]))
        if not moved.max() < abs(grid.transform.determinant) ** 0.5 / 4:
            return False
    values = np.full(model.location.landmark_values.shape, np.nan, np.float32)
    for index, (row, column) in enumerate(zip(*grid.pixels(x, y))):
        patch = predictor.patch(Window(int(column), int(row), 1, 1))
        values[index] = patch.values.ravel() if patch.valid.all() else np.nan
    return model.location.recognises(values, model.encoder.deviation.numpy())
