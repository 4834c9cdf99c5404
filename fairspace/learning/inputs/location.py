"""Position as an input, and the rules for where it may be used."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import torch
from scipy import ndimage
from torch import Tensor

from ..device import CPU, feed

WAVES = 12
LOWEST_CYCLES, HIGHEST_CYCLES = 0.5, 5.0
GOLDEN_ANGLE = np.pi * (3 - np.sqrt(5))
WIDTH = 2 * WAVES
# The map of nearness spans the labelled area and half as much again on each side.
NEARNESS_CELLS = 256
LANDMARKS = 256
FEWEST_LANDMARKS = 5


@dataclass(frozen=True)
class Frame:
    """The centre and the longer side of the labelled area, in map units."""

    x: float
    y: float
    side: float

    def place(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        """Points by 2, from -0.5 to 0.5 across the labelled area."""
        return np.stack([(x - self.x) / self.side, (y - self.y) / self.side], axis=1).astype(np.float32)


def waves(places: np.ndarray, device: torch.device = CPU) -> Tensor:
    """Sines and cosines along evenly turned directions: smooth, and with no favoured axis or border."""
    angles = GOLDEN_ANGLE * np.arange(WAVES)
    vectors = (
        2 * np.pi * np.geomspace(LOWEST_CYCLES, HIGHEST_CYCLES, WAVES) * [np.cos(angles), np.sin(angles)]
    )
    phases = feed(vectors.astype(np.float32), device).T @ feed(places, device).T
    return torch.cat([phases.sin(), phases.cos()]).T


@dataclass(frozen=True)
class Location:
    """Where a model may use position: near its training labels, on the imagery it was trained on."""

    frame: Frame
    nearness: np.ndarray  # 1 near the labels, fading to 0.
    landmarks: np.ndarray  # Points by 2, in map units.
    landmark_values: np.ndarray  # The training imagery there, as points by bands.

    def weight(self, places: np.ndarray) -> np.ndarray:
        at = ((places.T + 1) / 2 * NEARNESS_CELLS - 0.5).astype(np.float64)
        if len(places):
            low, high = np.floor(at.min(1)).astype(int), np.ceil(at.max(1)).astype(int) + 1
            if (
                low.min() >= 0
                and high.max() <= NEARNESS_CELLS
                and self.nearness[low[0] : high[0], low[1] : high[1]].min() == 1
            ):
                return np.ones(len(places), np.float32)
        weight: np.ndarray = ndimage.map_coordinates(self.nearness, at, order=1)
        return weight

    def recognises(self, values: np.ndarray, deviation: np.ndarray) -> bool:
        """Whether imagery, read at the landmarks (NaN where it has none), is the training imagery."""
        covered = ~np.isnan(values).any(1)
        same = (np.abs(values - self.landmark_values) <= 0.01 * deviation + 1e-6 * np.abs(values)).all(1)
        return bool(covered.sum() >= FEWEST_LANDMARKS and same[covered].all())


def nearness_map(training: np.ndarray, validation: np.ndarray) -> np.ndarray:
    """1 as far from the training labels as validation has tried, then fading to 0 over as far again."""

    def cells(places: np.ndarray) -> tuple[np.ndarray, ...]:
        return tuple(((places.T + 1) / 2 * NEARNESS_CELLS).astype(int).clip(0, NEARNESS_CELLS - 1))

    empty = np.ones((NEARNESS_CELLS,) * 2, bool)
    empty[cells(training)] = False
    distance = ndimage.distance_transform_edt(empty)
    shortest_wave = NEARNESS_CELLS / 2 / HIGHEST_CYCLES
    reach = np.clip(np.quantile(distance[cells(validation)], 0.99), shortest_wave / 8, shortest_wave / 2)
    nearness: np.ndarray = (2 - distance / reach).clip(0, 1).astype(np.float32)
    return nearness
