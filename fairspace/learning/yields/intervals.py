"""90% intervals whose width follows the zone, the date and how unusual the season is."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import special

from .trainingset import TrainingSet

COVERAGE = 0.9
# A zone's own errors count for half once it has this many years of them.
ZONE_PRIOR_YEARS = 20
# A predicted departure is itself uncertain by this share.
DOUBT = 0.3


@dataclass(frozen=True)
class Intervals:
    """All is per date, and in standard deviations of the departures."""

    error: np.ndarray  # The root mean square of the held-out errors.
    margin: np.ndarray  # For an ordinary season in an average zone.
    zone_factor: np.ndarray  # Dates by zones, on the variance.
    scaled_errors: np.ndarray  # Dates by years by zones: held-out errors over their scale, NaN where unknown.

    @classmethod
    def fit(cls, data: TrainingSet, predicted: np.ndarray, novelty: np.ndarray) -> Intervals:
        """`predicted` are held-out departures, and they and `novelty` are dates by samples."""
        zone = data.panel.zone
        counts = np.bincount(zone, minlength=data.zones)
        scaled_errors = np.full((len(predicted), len(data.years), data.zones), np.nan, np.float16)
        by_date = []
        for date, errors in enumerate(predicted - data.departures):
            error = max(np.sqrt(np.mean(errors**2)), 1e-9)
            # A trend through few years is itself uncertain.
            variance = season_factor(novelty[date], predicted[date], error) * (1 + 1 / counts[zone])
            squares = errors**2 / variance
            squares /= max(squares.mean(), 1e-18)
            sums = np.bincount(zone, squares, data.zones) + ZONE_PRIOR_YEARS
            # Without the sample's own error, which a forecast cannot know.
            variance *= (sums[zone] - squares) / (counts[zone] - 1 + ZONE_PRIOR_YEARS)
            scaled = errors / np.sqrt(variance)
            scaled_errors[date, data.year_index, zone] = scaled
            margin = np.quantile(np.abs(scaled), COVERAGE) * widening(len(data.years))
            zone_factor = sums / (counts + ZONE_PRIOR_YEARS) * (1 + 1 / (counts + 1))
            by_date.append((error, margin, zone_factor))
        error_by_date, margins, zone_factors = map(np.array, zip(*by_date))
        return cls(error_by_date, margins, zone_factors, scaled_errors)

    def margins(
        self, date: np.ndarray, zone: np.ndarray, novelty: np.ndarray, predicted: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Half of each interval's width, and the share of its variance that an ordinary season would have."""
        season = season_factor(novelty, predicted, self.error[date])
        return self.margin[date] * np.sqrt(season * self.zone_factor[date, zone]), 1 / season

    def correlation(self, date: int, zones: np.ndarray, weights: np.ndarray) -> float:
        """Of two of these zones' errors in one year; at least that of any two zones, which more pairs measure."""
        errors = self.scaled_errors[date].astype(float)
        everywhere = _mean_correlation(errors, np.ones(errors.shape[1]))
        return float(np.clip(max(_mean_correlation(errors[:, zones], weights), everywhere), 0, 1))


def season_factor(novelty: np.ndarray, predicted: np.ndarray, error: np.ndarray | float) -> np.ndarray:
    """On the variance. Beyond the ordinary, an error grows in step with the anomalies."""
    return np.asarray(novelty.clip(1) + (DOUBT * predicted / error) ** 2)


def widening(years: int) -> float:
    """A year's errors are shared by all zones, so few years understate them, as Student's t allows for."""
    level = (1 + COVERAGE) / 2
    return float(special.stdtrit(years, level) / special.ndtri(level) * np.sqrt(1 + 1 / years))


def _mean_correlation(errors: np.ndarray, weights: np.ndarray) -> float:
    """Over weighted pairs of zones. `errors` is years by zones."""
    present = np.isfinite(errors) * weights
    weighted = np.nan_to_num(errors) * weights
    pairs = (present.sum(1) ** 2 - (present**2).sum(1)).sum()
    if pairs <= 0 or not weighted.any():
        return 1.0
    covariance = (weighted.sum(1) ** 2 - (weighted**2).sum(1)).sum() / pairs
    variance = (weighted * np.nan_to_num(errors)).sum() / present.sum()
    return float(covariance / variance)
