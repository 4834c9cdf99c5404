"""Asks the past yields which months they respond to."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from ...fairness.measures import mean_of_known
from ...io.yieldtables import Drivers
from ...io.yieldtables.times import MONTHLY
from ...learning.yields.regression import held_out_regression
from ...learning.yields.trend import POOLING, Trend
from .calendar import Calendar
from .layout import Layout
from .season import YEAR, Season

MOST_ZONES = 300
MOST_VARIABLES = 30
# Another season must lower the squared error of held-out years by this share, and by this many standard errors.
LEAST_GAIN = 0.1
LEAST_STANDARD_ERRORS = 2.5
NEARLY_AS_GOOD = 1.03
BY_MONTH = Calendar(MONTHLY, list(range(12)), [], [])


@dataclass(frozen=True)
class Evidence:
    """Compares seasons by how well a regression on their monthly anomalies predicts held-out years."""

    tables: Sequence[Drivers]
    yields: pd.Series  # By `id` and `year`.

    def prefers(self, season: Season, other: Season) -> bool:
        errors = self._errors(other)
        gains = errors - self._errors(season)
        if len(gains) < 3:
            return False
        chance = LEAST_STANDARD_ERRORS * gains.std(ddof=1) / np.sqrt(len(gains))
        return bool(gains.mean() > max(chance, LEAST_GAIN * errors.mean()))

    def better_year(self, guess: Season) -> Season | None:
        """Twelve months that clearly beat the guess, if any do. Of those that do about as well, the middle ones."""
        starts = BY_MONTH.end_of(np.arange(-10, 8)) + 1
        seasons = [Season(int(start), int(start) + YEAR - 1) for start in starts]
        errors = np.array([self._errors(season).sum() for season in seasons])
        good = np.flatnonzero(errors <= NEARLY_AS_GOOD * errors.min())
        best = seasons[good[len(good) // 2]]
        return best if self.prefers(best, guess) else None

    def _errors(self, season: Season) -> np.ndarray:
        """Each held-out year's mean squared error."""
        zone, year, departures = self._departures
        if len(np.unique(year)) < 3 or not self._anomalies.size:
            return np.empty(0)
        first, last = BY_MONTH.period_of(np.array([season.start, season.end]))
        later = np.rint(season.shift_of(self._ids) * 12 / YEAR).astype(int)[zone]
        month = (12 * (year - self._years[0]) + later)[:, None] + np.arange(first, last + 1)
        anomalies = self._anomalies[zone[:, None], month.clip(0, self._anomalies.shape[1] - 1)]
        predicted = held_out_regression(anomalies.reshape(len(zone), -1), departures, year)
        return np.asarray(pd.Series((predicted - departures) ** 2).groupby(year).mean())

    @cached_property
    def _ids(self) -> pd.Index:
        ids = self.yields.index.unique("id")
        return ids[:: -(-len(ids) // MOST_ZONES)]

    @cached_property
    def _years(self) -> np.ndarray:
        """Those of the drivers, and a blank one at either end."""
        years = np.concatenate([table.values.index.unique("year") for table in self.tables]).astype(int)
        return np.arange(years.min() - 1, years.max() + 2)

    @cached_property
    def _departures(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The zone, the year and the departure from the trend, of yields in the years of the drivers."""
        zone = self._ids.get_indexer(self.yields.index.get_level_values("id"))
        year = np.asarray(self.yields.index.get_level_values("year"), int)
        kept = (zone >= 0) & np.isin(year, self._years[1:-1])
        values = self.yields.to_numpy()[kept]
        trend = Trend.fit(zone[kept], year[kept], values, zones=len(self._ids), pooling=POOLING)
        return zone[kept], year[kept], values - trend.at(zone[kept], year[kept])

    @cached_property
    def _anomalies(self) -> np.ndarray:
        """Zones by all months of all years by variables, standardised, and 0 where unknown."""
        variables = [name for table in self.tables for name in table.values][:MOST_VARIABLES]
        layout = Layout.of(replace(BY_MONTH, variables=variables), self.tables, self._ids)
        shape = (len(self._ids), len(self._years))
        zone, year = np.indices(shape).reshape(2, -1)
        values = layout.panel(zone, self._years[year]).series.reshape(*shape, 12, -1).astype(float)
        anomalies = values - mean_of_known(values, axis=1)[:, None]
        by_month = anomalies.reshape(-1, 12, len(variables))
        deviation = np.sqrt(mean_of_known(by_month**2, axis=0))
        least = 1e-4 * np.nan_to_num(mean_of_known(np.abs(values).reshape(by_month.shape), axis=0))
        scaled = np.nan_to_num(anomalies / np.where(deviation > least, deviation, np.inf))
        varying = scaled[..., scaled.any((0, 1, 2))]
        return np.asarray(varying.reshape(shape[0], 12 * shape[1], varying.shape[-1]).clip(-5, 5))
