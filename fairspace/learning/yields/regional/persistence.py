"""A zone that has lately done better than its trend and its seasons explain will likely do so again."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..blend import Tried
from ..panel import Panel
from ..scaling import Scaling
from ..trainingset import TrainingSet

# The variance of a zone's lasting error, against that of one year's own, and the years in which it fades to 1/e.
LASTING = 0.6
MEMORY = 3.0
UNKNOWN = 1e9  # The variance that stands for a year with no yield.


@dataclass(frozen=True)
class Persistence:
    """Kriging of each zone's errors through the years."""

    years: np.ndarray
    weights: np.ndarray  # Zones by years.

    def departures(self, panel: Panel, scaling: Scaling, seen: np.ndarray) -> np.ndarray:
        return np.asarray((_covariance(panel.year, self.years) * self.weights[panel.zone]).sum(1))


def fit_persistence(data: TrainingSet, predicted: np.ndarray) -> Tried:
    """`predicted` are the held-out departures of the rest of the model."""
    zone = data.panel.zone
    known = np.zeros((data.zones, len(data.years)), bool)
    known[zone, data.year_index] = True
    noise = np.where(known, 1, UNKNOWN)[..., None] * np.eye(len(data.years))
    precision = np.linalg.inv(_covariance(data.years, data.years) + noise)

    def errors_of(departures: np.ndarray) -> np.ndarray:
        """Zones by years, less each year's mean, which is weather."""
        errors = np.zeros(known.shape)
        errors[zone, data.year_index] = departures - predicted
        return np.asarray(known * (errors - errors.sum(0) / known.sum(0)))

    held_out = np.zeros(known.shape)
    for year, departures in enumerate(data.departures_without_each_year.T):
        errors = errors_of(departures)
        held_out[:, year] = errors[:, year] - (precision[:, year] * errors).sum(1) / precision[:, year, year]
    weights = (precision @ errors_of(data.departures_from_trend)[..., None])[..., 0]
    on_every_date = np.broadcast_to(held_out[zone, data.year_index], (len(data.dates), len(zone)))
    return Tried(Persistence(data.years, weights), on_every_date, corrects=True)


def _covariance(years: np.ndarray, others: np.ndarray) -> np.ndarray:
    return np.asarray(LASTING * np.exp(-np.abs(years[:, None] - others) / MEMORY))
