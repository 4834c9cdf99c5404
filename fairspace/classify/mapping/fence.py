"""Decides whether a saved model may use position on what it is given."""

from __future__ import annotations

import numpy as np
from rasterio.crs import CRS
from rasterio.warp import transform
from rasterio.windows import Window

from ...io.imagery import Imagery
from ...io.imagewindow import ImageWindow
from ...learning.classifier import Classifier
from ...learning.inputs.location import Location
from ...learning.training.scorer import at_most
from ...progress import Progress
from ...space.grid import PixelGrid

# Each landmark decodes a block of every band, so a stack of many bands is known by fewer.
MOST_BLOCKS = 3000
FEWEST_READ = 32


def fence_on_imagery(
    classifier: Classifier, imagery: Imagery, matrix: np.ndarray | None, *, allowed: bool, progress: Progress
) -> Classifier:
    """The classifier, without location unless this is the imagery that it was trained on."""
    location = classifier.location
    if location is None:
        return classifier
    if not allowed:
        return without_location(classifier, "Location is turned off", progress)
    if _has_same_coordinates(imagery.grid, classifier.about["area"]["crs"], location):
        values = _read_landmarks(imagery, matrix, location)
        if location.recognises(values, classifier.encoder.deviation.numpy()):
            progress.say(
                "This is the imagery that the model was trained on, so it uses location near its labels."
            )
            return classifier
    return without_location(classifier, "This is not the model's training imagery", progress)


def without_location(classifier: Classifier, reason: str, progress: Progress) -> Classifier:
    progress.say(f"{reason}, so the model predicts without location.")
    return classifier.without_location()


def _has_same_coordinates(grid: PixelGrid, trained_crs: str | None, location: Location) -> bool:
    """The same CRS under another name moves no point. In any other, positions would mean something else."""
    if trained_crs is None or grid.crs is None:
        return trained_crs is None and grid.crs is None
    there = np.transpose(transform(CRS.from_wkt(trained_crs), grid.crs, *location.landmarks.T))
    pixel = abs(grid.transform.determinant) ** 0.5
    return bool(np.linalg.norm(there - location.landmarks, axis=1).max() < pixel / 4)


def _read_landmarks(imagery: Imagery, matrix: np.ndarray | None, location: Location) -> np.ndarray:
    """Landmarks by the model's bands, with NaN where the imagery has none."""
    values = np.full(location.landmark_values.shape, np.nan, np.float32)
    rows, columns = imagery.grid.pixels(*location.landmarks.T)
    grid = imagery.grid
    on_grid = np.flatnonzero((rows >= 0) & (rows < grid.height) & (columns >= 0) & (columns < grid.width))
    for index in at_most(on_grid, max(MOST_BLOCKS // len(imagery.bands), FEWEST_READ)):
        pixel = ImageWindow.read(
            imagery, Window(int(columns[index]), int(rows[index]), 1, 1), halo=0
        ).as_bands(matrix)
        if pixel.valid.all():
            values[index] = pixel.values.ravel()
    return values
