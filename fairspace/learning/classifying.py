"""Applies classifiers to the pixels of a window."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch import Tensor

from .classifier import Classifier
from .inputs.pixels import Index, Pixels, columns_of
from .smoothing import Smoothing

# Pixels are classified in runs whose outputs number about this many.
OUTPUTS_AT_ONCE = 2**21
SHORTEST_RUN = 8192
# Where so much of a run is wanted, it is quicker to classify all of it than to gather what is.
NEARLY_ALL = 0.8
# Smoothing adds up pieces of so many outputs, which stay in the CPU's cache.
SMOOTHED_AT_ONCE = 2**19
SHORTEST_PIECE = 1024


def classify(classifiers: Sequence[Classifier], pixels: Pixels, wanted: np.ndarray) -> Iterator[list[Tensor]]:
    """Each classifier's outputs, for one run after another of the `wanted` pixels of the window.

    The classifiers share an encoder and any describer, so inputs are made once.
    """
    longest = max(OUTPUTS_AT_ONCE // len(classifiers[0].legend), SHORTEST_RUN)
    for run in np.array_split(wanted, max(round(len(wanted) / longest), 1)):
        index = pixels.index_of(run)
        is_filled = len(index) and len(index) >= NEARLY_ALL * (np.ptp(index) + 1)
        yield (_of_filled_run if is_filled else _of_scattered)(classifiers, pixels, index)


def _of_filled_run(classifiers: Sequence[Classifier], pixels: Pixels, index: np.ndarray) -> list[Tensor]:
    """Classifies every pixel from the first to the last, so that a neighbour is always so many places on."""
    reach = int(pixels.steps.max()) if _smooths(classifiers) else 0
    run = slice(int(index.min()), int(index.max()) + 1)
    length = run.stop - run.start
    with_neighbours = slice(run.start - reach, run.stop + reach)
    rows = index - run.start
    is_whole = np.array_equal(rows, np.arange(length))
    found = []
    for one, outputs in zip(classifiers, _unsmoothed(classifiers, pixels, with_neighbours)):
        if one.smoothing:
            own = _smoothed_run(one.smoothing, outputs, pixels.differences(run), shifts=pixels.steps + reach)
        else:
            own = outputs[reach : reach + length]
        found.append(own if is_whole else _rows(own, rows))
    return found


def _smoothed_run(smoothing: Smoothing, outputs: Tensor, differences: Tensor, shifts: np.ndarray) -> Tensor:
    """`shifts` has the row of `outputs` for each neighbour of the run's first pixel."""
    probabilities = outputs.T.softmax(0)
    length = differences.shape[1]
    size = max(SMOOTHED_AT_ONCE // len(probabilities), SHORTEST_PIECE) if outputs.is_cpu else length
    pieces = []
    for start in range(0, length, size):
        own = differences[:, start : start + size]
        around = (probabilities.narrow(1, first, own.shape[1]) for first in (shifts + start).tolist())
        pieces.append(smoothing(around, own))
    return _joined(pieces)


def _of_scattered(classifiers: Sequence[Classifier], pixels: Pixels, index: np.ndarray) -> list[Tensor]:
    if not _smooths(classifiers):
        return _unsmoothed(classifiers, pixels, index)
    around = pixels.neighbours(index)
    is_needed = np.zeros(pixels.valid.size, bool)
    is_needed[around] = True
    row_of = np.cumsum(is_needed, dtype=np.int32) - 1
    found = []
    for one, outputs in zip(classifiers, _unsmoothed(classifiers, pixels, np.flatnonzero(is_needed))):
        if one.smoothing:
            probabilities = outputs.T.softmax(0)
            neighbours = (columns_of(probabilities, rows) for rows in row_of[around])
            found.append(one.smoothing(neighbours, pixels.differences(index)))
        else:
            found.append(_rows(outputs, row_of[index]))
    return found


def _smooths(classifiers: Sequence[Classifier]) -> bool:
    return any(one.smoothing for one in classifiers)


def _unsmoothed(classifiers: Sequence[Classifier], pixels: Pixels, index: Index) -> list[Tensor]:
    """Classifiers with the same models, as after a stage that was turned down, run once."""
    keys = [(id(one.model), id(one.located)) for one in classifiers]
    distinct = dict(zip(keys, classifiers))
    describer = next((one.describer for one in classifiers if one.describer), None)
    found: dict[tuple[int, int], list[Tensor]] = {key: [] for key in distinct}
    for inputs in pixels.pieces(index):
        described = describer(inputs).shared() if describer else inputs
        for key, classifier in distinct.items():
            found[key].append(classifier.infer(described))
    joined = {key: _joined(pieces) for key, pieces in found.items()}
    return [joined[key] for key in keys]


def _joined(pieces: list[Tensor]) -> Tensor:
    """Outputs are stored class by class, so that every later step works on long rows."""
    return torch.cat([piece.T for piece in pieces], 1).T


def _rows(outputs: Tensor, rows: np.ndarray) -> Tensor:
    return columns_of(outputs.T, rows).T
