"""What every part of a yield model is fitted to."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...fairness.overlay import Overlay
from .panel import Panel
from .regression import span_ends
from .scaling import Scaling
from .trend import Trend, YieldHistory

FOLDS = 5
MOST_DATES = 37


@dataclass(frozen=True)
class TrainingSet:
    """The training years' drivers and yields. Departures from the trend are in units of `deviation`."""

    panel: Panel
    yields: np.ndarray
    history: YieldHistory
    overlay: Overlay  # Each zone is an atom.
    places: np.ndarray | None  # Zones by 2; NaN for a zone with no polygon.

    @property
    def zones(self) -> int:
        return self.history.zones

    @cached_property
    def trend(self) -> Trend:
        return self.history.trend()

    @cached_property
    def scaling(self) -> Scaling:
        return Scaling.fit(self.panel, self.zones, self.leverage)

    @property
    def leverage(self) -> float:
        return float(self.trend.leverage.sum())

    @cached_property
    def years(self) -> np.ndarray:
        return np.unique(self.panel.year)

    @cached_property
    def year_index(self) -> np.ndarray:
        return np.searchsorted(self.years, self.panel.year)

    @cached_property
    def fold(self) -> np.ndarray:
        """Whole years, since a year's zones share its weather."""
        return self.year_index % FOLDS

    @cached_property
    def dates(self) -> np.ndarray:
        """The numbers of periods after which a forecast is calibrated, from none to all."""
        return np.append(0, span_ends(self.panel.periods, MOST_DATES))

    @cached_property
    def held_out_trend(self) -> np.ndarray:
        return self.history.held_out(self.panel)

    @cached_property
    def deviation(self) -> float:
        return max(float(np.std(self.yields - self.held_out_trend)), 1e-9)

    @cached_property
    def departures(self) -> np.ndarray:
        """From the trend fitted without the sample's own year, as it is for a year to predict."""
        return np.asarray((self.yields - self.held_out_trend) / self.deviation)

    @property
    def departures_from_trend(self) -> np.ndarray:
        return np.asarray((self.yields - self.trend.at(self.panel.zone, self.panel.year)) / self.deviation)

    @cached_property
    def departures_without_each_year(self) -> np.ndarray:
        """Samples by years."""
        return np.asarray(
            (self.yields[:, None] - self.history.without_each_year(self.panel)) / self.deviation
        )
