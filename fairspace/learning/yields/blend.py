"""The parts of a yield model, and how much each counts on each date."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from scipy import optimize

from .panel import Panel
from .scaling import Scaling

# Weights are drawn toward equal shares, the harder the fewer the years and the larger the errors. This is a year's
# error variance over a weight's prior variance.
PULL = 10
# Each part is shrunk for its own uncertainty, which their mean has less of.
USUAL_TOTAL = 1.15
# A held-out drought is always underestimated, and would have every ordinary season's departure blown up to match.
LARGEST_TOTAL = 1.25


class Part(Protocol):
    """Predicts departures from the trend, in standard deviations."""

    def departures(self, panel: Panel, scaling: Scaling, seen: np.ndarray) -> np.ndarray:
        """`seen` is the number of periods that have passed for each sample. The later ones are blank."""


@dataclass(frozen=True)
class Tried:
    """A part, with what it predicts for training samples when their year is left out."""

    part: Part
    held_out: np.ndarray  # Dates by samples.
    corrects: bool = False  # Whether it adds to the others, and so takes no share of theirs.


@dataclass(frozen=True)
class Blend:
    """A weighted sum of parts. A year's held-out predictions use weights that were fitted without it."""

    parts: Mapping[str, Tried]
    weights: np.ndarray  # Dates by parts.
    held_out: np.ndarray  # Dates by samples.

    @classmethod
    def fit(cls, parts: Mapping[str, Tried], departures: np.ndarray, year: np.ndarray) -> Blend:
        """Non-negative least squares on the held-out predictions, date by date."""
        sharing = np.array([not one.corrects for one in parts.values()])
        years = [np.flatnonzero(year == one) for one in np.unique(year)]
        weights = []
        held_out = []
        for outputs in zip(*(one.held_out for one in parts.values())):
            table = np.column_stack([*outputs, departures])
            products = [table[rows].T @ table[rows] for rows in years]
            total = np.sum(products, axis=0)
            predicted = np.empty(len(departures), np.float32)
            for rows, own in zip(years, products):
                predicted[rows] = table[rows, :-1] @ _weights(total - own, sharing, len(years))
            # On a date when the parts know nothing, the forecast is the trend.
            helps = np.sum((predicted - departures) ** 2) < total[-1, -1]
            weights.append(_weights(total, sharing, len(years)) if helps else np.zeros(len(parts)))
            held_out.append(predicted if helps else np.zeros_like(predicted))
        return cls(parts, np.array(weights), np.array(held_out))

    @property
    def at_harvest(self) -> np.ndarray:
        return np.asarray(self.held_out[-1])

    def share_of(self, name: str) -> float:
        """Of the weights at harvest, among the parts that predict the season."""
        weights = {
            key: weight
            for (key, one), weight in zip(self.parts.items(), self.weights[-1])
            if not one.corrects
        }
        return float(weights.get(name, 0) / max(sum(weights.values()), 1e-9))


def _weights(products: np.ndarray, sharing: np.ndarray, years: int) -> np.ndarray:
    """A part that hardly varies, as early in the season, keeps its prior weight."""
    prior = np.where(sharing, USUAL_TOTAL / sharing.sum(), 1)
    among_parts = products[:-1, :-1]
    with_truth = products[:-1, -1]
    explained = with_truth @ np.linalg.lstsq(among_parts, with_truth, rcond=1e-6)[0]
    pull = PULL * max(products[-1, -1] - explained, 0) / years + 1e-3 * products[-1, -1] + 1e-9
    root = np.linalg.cholesky(among_parts + pull * np.eye(len(prior)))
    target = np.linalg.solve(root, with_truth + pull * prior)
    weights, _ = optimize.nnls(root.T, target)
    weights[sharing] /= max(weights[sharing].sum() / LARGEST_TOTAL, 1)
    return np.asarray(weights)
