"""How unlike the training years a season is, in the drivers that its yield responds to."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from .regression import OUTLIER, Regression, columns_of
from .trainingset import TrainingSet

ORDINARY = 0.8  # The share of the training samples whose seasons count as ordinary.
RAREST = 0.995


@dataclass(frozen=True)
class Novelty:
    """A weighted mean of squared anomalies, over that of the least ordinary of the ordinary seasons."""

    ends: np.ndarray  # Of the spans, in periods.
    weights: np.ndarray  # Dates by columns.
    rarest_sample: np.ndarray  # Per date: the most that a training sample had, but for a very few.
    rarest_year: np.ndarray  # Per date: the most that the median zone had in any training year.

    @classmethod
    def fit(cls, data: TrainingSet, regression: Regression) -> tuple[Novelty, np.ndarray]:
        """Also that of the training samples by date, each measured against the other years."""
        squares = columns_of(data.scaling.anomalies(data.panel), regression.ends) ** 2
        usual = squares.mean(0).clip(1e-6)
        weights = np.abs(regression.coefficients[regression.spans_passed(data.dates)]) * np.sqrt(usual)
        weights /= weights.sum(1, keepdims=True).clip(1e-12) * usual
        own = weights.astype(np.float32) @ _against_other_years(squares, data.year_index).T
        ordinary = np.quantile(own, ORDINARY, axis=1, keepdims=True).clip(1e-6)
        own /= ordinary
        by_year = [np.median(own[:, data.year_index == year], axis=1) for year in range(len(data.years))]
        novelty = cls(
            ends=regression.ends,
            weights=weights / ordinary,
            rarest_sample=np.quantile(own, RAREST, axis=1),
            rarest_year=np.max(by_year, axis=0),
        )
        return novelty, own

    def of(self, anomalies: np.ndarray, date: np.ndarray) -> np.ndarray:
        return np.asarray((columns_of(anomalies, self.ends) ** 2 * self.weights[date]).sum(1))


def _against_other_years(squares: np.ndarray, year: np.ndarray) -> np.ndarray:
    """A year has drawn the usual values toward itself, and widened their scale. A new year has done neither."""
    years = year.max() + 1
    total = squares.sum(0, dtype=float)
    found = np.empty_like(squares)
    for one in range(years):
        own = squares[year == one]
        others = (total - own.sum(0)) / (len(squares) - len(own))
        narrower = (others / (total / len(squares)).clip(1e-6)).clip(0.04)
        found[year == one] = own / narrower * (years / (years - 1)) ** 2
    return found.clip(max=OUTLIER**2)
