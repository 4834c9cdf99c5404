"""Each zone's yield as a straight line through the years."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from .panel import Panel

# A zone's own slope counts for half once its years' squared distances from their mean sum to this (about 29 years).
POOLING = 2000


@dataclass(frozen=True)
class Trend:
    """Per zone: the mean year, the mean yield and the slope. NaN for a zone with no yield."""

    year: np.ndarray
    level: np.ndarray
    slope: np.ndarray
    leverage: np.ndarray  # The sum of the years' squared distances from their mean.

    @classmethod
    def fit(
        cls, zone: np.ndarray, year: np.ndarray, value: np.ndarray, zones: int, pooling: float = 0
    ) -> Trend:
        """Least squares per zone. With `pooling`, slopes are drawn toward the common one, which steadies them."""
        count = np.bincount(zone, minlength=zones).astype(float)
        count[count == 0] = np.nan
        middle = np.bincount(zone, year, zones) / count
        level = np.bincount(zone, value, zones) / count
        distance = year - middle[zone]
        covariation = np.bincount(zone, distance * (value - level[zone]), zones)
        leverage = np.bincount(zone, distance**2, zones)
        common_slope = covariation.sum() / max(leverage.sum(), 1e-9)
        slope = (covariation + pooling * common_slope) / (leverage + pooling).clip(1e-9)
        return cls(middle, level, slope, leverage)

    def at(self, zone: np.ndarray, year: np.ndarray) -> np.ndarray:
        value: np.ndarray = self.level[zone] + self.slope[zone] * (year - self.year[zone])
        return value


@dataclass(frozen=True)
class YieldHistory:
    """The yields that trends are fitted to."""

    zone: np.ndarray
    year: np.ndarray
    value: np.ndarray
    zones: int

    def trend(self, pooling: float = POOLING, without: int | None = None) -> Trend:
        kept = self.year != without
        return Trend.fit(
            self.zone[kept], self.year[kept], self.value[kept], zones=self.zones, pooling=pooling
        )

    def without_each_year(self, panel: Panel, pooling: float = POOLING) -> np.ndarray:
        """Samples by the panel's distinct years: the trend fitted without that year, as it is for a year to predict."""
        lines = [
            self.trend(pooling, without=year).at(panel.zone, panel.year) for year in np.unique(panel.year)
        ]
        whole = self.trend(pooling).at(panel.zone, panel.year)
        return np.where(np.isfinite(lines), lines, whole).T

    def held_out(self, panel: Panel, pooling: float = POOLING) -> np.ndarray:
        """Each sample's trend, fitted without its own year."""
        own_year = np.unique(panel.year, return_inverse=True)[1]
        return np.asarray(self.without_each_year(panel, pooling)[np.arange(len(panel)), own_year])
