"""A trained yield model: each zone's trend, parts that predict what the trend leaves, and the intervals."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from .blend import Part
from .intervals import Intervals
from .novelty import Novelty
from .panel import Panel
from .scaling import Scaling
from .trend import Trend


@dataclass(frozen=True)
class Forecast:
    """For each sample of a panel."""

    predicted: np.ndarray
    trend: np.ndarray
    margin: np.ndarray  # Half the width of the 90% interval.
    date: np.ndarray  # The place among the model's dates.
    novelty: np.ndarray  # Above 1, a season is unusual. NaN if the model cannot tell.
    ordinary_share: np.ndarray  # Of the variance. The rest comes of the season, and so all zones share it.

    @property
    def low(self) -> np.ndarray:
        return np.asarray((self.predicted - self.margin).clip(0))

    @property
    def high(self) -> np.ndarray:
        return np.asarray(self.predicted + self.margin)


@dataclass(frozen=True)
class Predictor:
    """The trend, plus a weighted sum of the parts."""

    trend: Trend
    scaling: Scaling
    parts: Mapping[str, Part]
    dates: np.ndarray  # Numbers of periods, from 0 to all.
    weights: np.ndarray  # Dates by parts.
    deviation: float  # From a part's output to yield.

    def date_of(self, seen: np.ndarray) -> np.ndarray:
        return np.searchsorted(self.dates, seen, "right") - 1

    def departures(self, panel: Panel, seen: np.ndarray) -> np.ndarray:
        panel = panel.until(seen)
        outputs = np.column_stack(
            [part.departures(panel, self.scaling, seen) for part in self.parts.values()]
        )
        return np.asarray((outputs * self.weights[self.date_of(seen)]).sum(1))

    def predict(self, panel: Panel, seen: np.ndarray) -> np.ndarray:
        trend = self.trend.at(panel.zone, panel.year)
        return np.asarray((trend + self.deviation * self.departures(panel, seen)).clip(0))


@dataclass(frozen=True)
class YieldModel:
    """Forecasts on any date of the season. Models of formats 1 and 2 have one margin, and no novelty."""

    predictor: Predictor
    intervals: Intervals | None = None
    novelty: Novelty | None = None
    fixed_margin: float = 0.0
    # If held-out years were simulated: those that are, and how much wider any other year's intervals must be.
    simulated_years: list[int] = field(default_factory=list)
    unsimulated_widening: float = 1.0

    def forecast(self, panel: Panel, seen: np.ndarray) -> Forecast:
        predictor = self.predictor
        predicted = predictor.predict(panel, seen)
        trend = predictor.trend.at(panel.zone, panel.year)
        date = predictor.date_of(seen)
        if not (self.intervals and self.novelty):
            ones = np.ones(len(panel))
            return Forecast(predicted, trend, self.fixed_margin * ones, date, np.nan * ones, ones)
        novelty = self.novelty.of(predictor.scaling.anomalies(panel.until(seen)), date)
        departures = (predicted - trend) / predictor.deviation
        margin, ordinary_share = self.intervals.margins(date, panel.zone, novelty, departures)
        margin *= predictor.deviation * np.where(
            np.isin(panel.year, self.simulated_years), 1, self.unsimulated_widening
        )
        return Forecast(predicted, trend, margin, date, novelty, ordinary_share)

    def margin_of_mean(
        self, forecast: Forecast, rows: np.ndarray, zone: np.ndarray, weights: np.ndarray
    ) -> float:
        """For a weighted mean of some rows of one year, whose errors are partly shared. The weights sum to 1."""
        margins = weights * forecast.margin[rows]
        date = int(np.median(forecast.date[rows]))
        correlation = self.intervals.correlation(date, zone[rows], weights) if self.intervals else 1
        own_share = (1 - correlation) * forecast.ordinary_share[rows]
        shared = (margins * np.sqrt(1 - own_share)).sum()
        return float(np.sqrt(shared**2 + (margins**2 * own_share).sum()))

    def is_beyond_experience(self, forecast: Forecast) -> np.ndarray:
        """For each sample: whether hardly any zone had so unusual a season in any training year."""
        if self.novelty is None:
            return np.zeros(len(forecast.date), bool)
        return np.asarray(forecast.novelty > self.novelty.rarest_sample[forecast.date].clip(1))

    def is_year_beyond_experience(self, forecast: Forecast, rows: np.ndarray) -> bool:
        """Whether the median zone's season is more unusual than in any training year."""
        if self.novelty is None:
            return False
        return bool(
            np.median(forecast.novelty[rows] / self.novelty.rarest_year[forecast.date[rows]].clip(1)) > 1
        )
