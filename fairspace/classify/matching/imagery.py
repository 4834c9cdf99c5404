"""Checks imagery against what a model was trained on, and brings its bands to the model's."""

from __future__ import annotations

import numpy as np

from ...bands import match, variables
from ...errors import InputError
from ...io.imagery import Imagery
from ...labels.scene import ImageWindow
from ...learning.classifier import Classifier
from ...options.imagery import Matching
from ...progress import Progress

# Seasons and atmospheres change typical values by a few times; another unit changes them by 40 or more.
LARGEST_SCALE_RATIO = 15
LARGEST_PIXEL_RATIO = 1.6


def match_imagery(
    imagery: Imagery, model: Classifier, matching: Matching, progress: Progress
) -> np.ndarray | None:
    """The matrix from the imagery's bands to the model's, or None if they are the same."""
    matrix = match(imagery.bands, model.bands, matching.by_position)
    # A variable keeps all its dates, from which the gaps in the wanted ones are filled.
    wanted = {imagery.bands[index].key for index in np.nonzero(matrix)[1]}
    kept = np.array([band.key in wanted for band in imagery.bands])
    imagery.keep(kept)
    matrix = matrix[:, kept]
    _check_scale(model, imagery, matrix)
    _check_pixel_size(model, imagery)
    return None if np.array_equal(matrix, np.eye(len(matrix))) else matrix


def _check_scale(model: Classifier, imagery: Imagery, matrix: np.ndarray) -> None:
    windows = imagery.grid.windows(64)
    samples: list[np.ndarray] = []
    for index in np.random.default_rng(0).permutation(len(windows))[:400]:
        patch = ImageWindow.read(imagery, windows[index], 0).as_bands(matrix)
        samples += [patch.values[:, patch.valid]] if patch.valid.any() else []
        if len(samples) == 12:
            break
    if not samples:
        return
    found = np.sqrt(np.square(np.hstack(samples), dtype=np.float64).mean(1))
    expected = np.hypot(model.encoder.mean.numpy(), model.encoder.deviation.numpy())
    ratio = np.abs(np.log(found.clip(1e-9) / expected.clip(1e-9))) * (expected > 0)
    for indices, _ in variables(model.bands).values():
        if np.median(ratio[indices]) > np.log(LARGEST_SCALE_RATIO):
            raise InputError(
                f"The imagery {imagery.name} is on another scale than the model's: {model.bands[indices[0]].name} is "
                f"typically {np.median(found[indices]):.4g}, and was {np.median(expected[indices]):.4g} in training. "
                "Give imagery in the same units, such as reflectance from importproduct."
            )


def _check_pixel_size(model: Classifier, imagery: Imagery) -> None:
    size, trained = imagery.grid.pixel_metres, model.about["pixel_metres"]
    comparable = imagery.grid.crs and model.about["area"]["crs"]
    if model.halo and comparable and max(size / trained, trained / size) > LARGEST_PIXEL_RATIO:
        raise InputError(
            f"The imagery {imagery.name} has {size:.3g} m pixels, but the model reads each pixel's neighbourhood at "
            f"{trained:.3g} m. Resample the imagery, or train with --neighbourhood off."
        )
