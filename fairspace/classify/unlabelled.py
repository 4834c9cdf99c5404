"""Draws pixels from all over some imagery, with no regard to labels."""

from __future__ import annotations

from functools import partial

import numpy as np
import torch
from rasterio.windows import Window

from ..io.imagery import Imagery
from ..io.imagewindow import ImageWindow
from ..io.samplewindows import sample_windows
from ..learning.device import one_thread_each
from ..learning.inputs.rows import Inputs
from ..parallel.windows import map_windows
from ..progress import Progress
from .inputs import InputRecipe

# More are drawn than are wanted, since some of the area may have no values.
SURPLUS = 2.5
MOST_VALUES = 2**25


def draw_pixels(
    imagery: Imagery, matrix: np.ndarray | None, recipe: InputRecipe, *, count: int, progress: Progress
) -> Inputs:
    """At most `count`, in random order. `matrix` gives the model's bands from the imagery's."""
    windows = sample_windows(imagery)
    count = min(count, MOST_VALUES // len(recipe.encoder.core))
    rate = SURPLUS * count / sum(window.width * window.height for window in windows)
    with one_thread_each():
        drawn = map_windows(partial(_draw, imagery, matrix, recipe, rate), windows, progress)
        values = torch.cat([inputs for _, inputs in drawn])
    order = np.random.default_rng(0).permutation(len(values))[:count]
    return Inputs(values, recipe.context_width)[order]


def _draw(
    imagery: Imagery, matrix: np.ndarray | None, recipe: InputRecipe, rate: float, window: Window
) -> torch.Tensor:
    image = ImageWindow.read(imagery, window, recipe.halo)
    valid = np.flatnonzero(image.inner(image.valid))
    if not len(valid):
        return torch.empty(0, dtype=torch.float16)
    rng = np.random.default_rng([window.row_off, window.col_off])
    pixels = recipe.pixels(image.as_bands(matrix))
    return pixels.compact_inputs(pixels.index_of(valid[rng.random(len(valid)) < rate]))
