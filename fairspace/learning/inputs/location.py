"""Position as an input, and the rules for where it may be used."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import torch
from scipy import ndimage
from torch import Tensor

from ..device import CPU, feed

WAVES = 12
LOWEST_CYCLES = 0.5
HIGHEST_CYCLES = 5.0
GOLDEN_ANGLE = np.pi * (3 - np.sqrt(5))
WIDTH = 2 * WAVES  # The position inputs that a network reads.
COLUMNS = WIDTH + 2  # With the place itself.
# The map of nearness spans the labelled area and half as much again on each side, in so many squares.
NEARNESS_SIDE = 256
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
    return position_inputs(places, device)[:WIDTH].T


def position_inputs(places: np.ndarray, device: torch.device) -> Tensor:
    """Inputs by points: the waves, and then the places themselves."""
    angles = GOLDEN_ANGLE * np.arange(WAVES)
    directions = np.column_stack([np.cos(angles), np.sin(angles)])
    vectors = 2 * np.pi * np.geomspace(LOWEST_CYCLES, HIGHEST_CYCLES, WAVES)[:, None] * directions
    coordinates = feed(places, device).T
    phases = feed(vectors.astype(np.float32), device) @ coordinates
    return torch.cat([phases.sin(), phases.cos(), coordinates])


@dataclass(frozen=True)
class Location:
    """Where a model may use position: near its training labels, on the imagery it was trained on."""

    frame: Frame
    nearness: np.ndarray  # 1 near the labels, fading to 0.
    landmarks: np.ndarray  # Points by 2, in map units.
    landmark_values: np.ndarray  # The training imagery there, as points by bands.

    def weight(self, places: np.ndarray) -> np.ndarray:
        at = ((places.T + 1) / 2 * NEARNESS_SIDE - 0.5).astype(np.float64)
        if len(places) and self._is_all_near(at):
            return np.ones(len(places), np.float32)
        weight: np.ndarray = ndimage.map_coordinates(self.nearness, at, order=1)
        return weight

    def _is_all_near(self, at: np.ndarray) -> bool:
        low = np.floor(at.min(1)).astype(int)
        high = np.ceil(at.max(1)).astype(int) + 1
        inside = low.min() >= 0 and high.max() <= NEARNESS_SIDE
        return bool(inside and self.nearness[low[0] : high[0], low[1] : high[1]].min() == 1)

    def recognises(self, values: np.ndarray, deviation: np.ndarray) -> bool:
        """Whether imagery, read at the landmarks (NaN where it has none), is the training imagery."""
        covered = ~np.isnan(values).any(1)
        same = (np.abs(values - self.landmark_values) <= 0.01 * deviation + 1e-6 * np.abs(values)).all(1)
        return bool(covered.sum() >= FEWEST_LANDMARKS and same[covered].all())


def nearness_map(training: np.ndarray, validation: np.ndarray) -> np.ndarray:
    """1 as far from the training labels as validation has tried, then fading to 0 over as far again."""
    empty = np.ones((NEARNESS_SIDE, NEARNESS_SIDE), bool)
    empty[_squares(training)] = False
    distance = ndimage.distance_transform_edt(empty)
    shortest_wave = NEARNESS_SIDE / 2 / HIGHEST_CYCLES
    tried = np.quantile(distance[_squares(validation)], 0.99)
    reach = np.clip(tried, shortest_wave / 8, shortest_wave / 2)
    nearness: np.ndarray = (2 - distance / reach).clip(0, 1).astype(np.float32)
    return nearness


def _squares(places: np.ndarray) -> tuple[np.ndarray, ...]:
    return tuple(((places.T + 1) / 2 * NEARNESS_SIDE).astype(int).clip(0, NEARNESS_SIDE - 1))
