"""Each zone's yield as a straight line through the years."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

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
        middle, level = (np.bincount(zone, column, zones) / count for column in (year, value))
        x, y = year - middle[zone], value - level[zone]
        xy, xx = np.bincount(zone, x * y, zones), np.bincount(zone, x * x, zones)
        return cls(
            middle, level, (xy + pooling * xy.sum() / max(xx.sum(), 1e-9)) / (xx + pooling).clip(1e-9), xx
        )

    def at(self, zone: np.ndarray, year: np.ndarray) -> np.ndarray:
        value: np.ndarray = self.level[zone] + self.slope[zone] * (year - self.year[zone])
        return value


def left_out_trends(
    zone: np.ndarray, year: np.ndarray, value: np.ndarray, zones: int, pooling: float, held: np.ndarray
) -> list[Trend]:
    """The trend fitted without each of the `held` years, as it will be for a year to be predicted."""
    return [
        Trend.fit(zone[year != one], year[year != one], value[year != one], zones, pooling) for one in held
    ]
