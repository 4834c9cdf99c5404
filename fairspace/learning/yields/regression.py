"""A ridge regression on the season's anomalies, solved for every as-of date at once.

The Cholesky factor of the first columns of a matrix is the corner of the whole's, so one factor serves them all.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import linalg

from .panel import Panel
from .scaling import Scaling

# Per sample. A few years choose badly, so another takes the usual one's place only with clearly less squared error.
PENALTIES = (0.05, 0.2, 1.0, 4.0)
USUAL_PENALTY = 1.0
CLEARLY_LESS = 0.85
# The correlation of two zones' errors within a year. With it, a year's mean counts as only a few samples.
SHARED = 0.1
MOST_SPANS = 37
MOST_COLUMNS = 800
OUTLIER = 8


@dataclass(frozen=True)
class Regression:
    """Periods are pooled into spans. Row `n` of the coefficients is for a season of which `n` spans have passed."""

    ends: np.ndarray  # Of the spans, in periods.
    coefficients: np.ndarray

    @classmethod
    def fit(
        cls, anomalies: np.ndarray, departures: np.ndarray, year: np.ndarray
    ) -> tuple[Regression, np.ndarray]:
        """Also each sample's departure as predicted without its year, by the number of spans that have passed."""
        periods, variables = anomalies.shape[1:]
        ends = span_ends(periods, min(MOST_SPANS, max(MOST_COLUMNS // max(variables, 1), 1)))
        equations = _Equations(columns_of(anomalies, ends), departures, year)
        sizes = variables * np.arange(len(ends) + 1)
        held_out = np.stack([equations.held_out(penalty, sizes) for penalty in PENALTIES])
        errors = np.array([((one - departures) ** 2).sum(1) for one in held_out])
        errors[np.equal(PENALTIES, USUAL_PENALTY)] *= CLEARLY_LESS
        best = errors.argmin(0)
        coefficients = [equations.solve(PENALTIES[choice], size) for choice, size in zip(best, sizes)]
        return cls(ends, np.stack(coefficients)), held_out[best, np.arange(len(sizes))]

    def spans_passed(self, seen: np.ndarray) -> np.ndarray:
        return np.searchsorted(self.ends, seen, "right")

    def departures(self, panel: Panel, scaling: Scaling, seen: np.ndarray) -> np.ndarray:
        coefficients = self.coefficients[self.spans_passed(seen)]
        return np.asarray((columns_of(scaling.anomalies(panel), self.ends) * coefficients).sum(1))


def span_ends(periods: int, most: int) -> np.ndarray:
    """Divides the periods into nearly equal spans, and gives the number of periods up to the end of each."""
    count = min(periods, most)
    return np.asarray(-(-periods * np.arange(1, count + 1) // count))


def held_out_regression(columns: np.ndarray, departures: np.ndarray, year: np.ndarray) -> np.ndarray:
    """Each sample as predicted without its year, under the penalty that does best."""
    equations = _Equations(columns, departures, year)
    everything = np.array([columns.shape[1]])
    held_out = np.concatenate([equations.held_out(penalty, everything) for penalty in PENALTIES[1:3]])
    return np.asarray(held_out[((held_out - departures) ** 2).sum(1).argmin()])


def columns_of(anomalies: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """Samples by the spans' variables."""
    starts = np.append(0, ends[:-1])
    pooled = (
        np.add.reduceat(anomalies.clip(-OUTLIER, OUTLIER), starts, axis=1) / np.sqrt(ends - starts)[:, None]
    )
    return np.asarray(pooled.reshape(len(anomalies), -1), np.float32)


class _Equations:
    """The normal equations of generalised least squares, year by year, so that any year can be taken out."""

    def __init__(self, columns: np.ndarray, departures: np.ndarray, year: np.ndarray) -> None:
        self.columns = columns
        self.rows = [np.flatnonzero(year == one) for one in np.unique(year)]
        self.products = [_products(np.column_stack([columns[rows], departures[rows]])) for rows in self.rows]
        self.total = np.sum(self.products, axis=0)
        self.covariances = np.array([departures[rows] @ columns[rows] for rows in self.rows])

    def held_out(self, penalty: float, sizes: np.ndarray) -> np.ndarray:
        """Sizes by samples: the predictions from only so many of the first columns."""
        predicted = np.zeros((len(sizes), len(self.columns)), np.float32)
        for rows, products, own in zip(self.rows, self.products, self.covariances):
            matrix, moments = self._system(self.total - products, self.covariances.sum(0) - own, penalty)
            right = np.column_stack([self.columns[rows].T, moments])
            solved = linalg.solve_triangular(
                np.linalg.cholesky(matrix), right, lower=True, check_finite=False
            )
            running = np.cumsum(solved[:, :-1] * solved[:, -1:], axis=0)
            predicted[:, rows] = np.vstack([np.zeros(len(rows)), running])[sizes]
        return predicted

    def solve(self, penalty: float, size: int) -> np.ndarray:
        matrix, moments = self._system(self.total, self.covariances.sum(0), penalty)
        return np.pad(np.linalg.solve(matrix[:size, :size], moments[:size]), (0, len(moments) - size))

    def _system(
        self, products: np.ndarray, covariances: np.ndarray, penalty: float
    ) -> tuple[np.ndarray, np.ndarray]:
        ridge = np.diag(penalty * len(self.columns) / relevance(covariances))
        return products[:-1, :-1] + ridge, products[:-1, -1]


def relevance(covariances: np.ndarray) -> np.ndarray:
    """Each coefficient's prior variance, about 1 on average. Most of a long season has little bearing on the yield."""
    squares = covariances**2
    return np.asarray(squares / max(squares.sum() / max(len(squares), 1), 1e-12) + 1e-3)


def _products(table: np.ndarray) -> np.ndarray:
    """Of one year's rows, after taking out the part of their mean that the year's shared error explains."""
    taken_out = 1 - np.sqrt((1 - SHARED) / (1 - SHARED + len(table) * SHARED))
    whitened = table - taken_out * table.mean(0)
    return np.asarray(whitened.T @ whitened)
