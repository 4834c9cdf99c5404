"""Turns a season's drivers into a model's inputs."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
import torch

from ...fairness.measures import mean_of_known
from .panel import Panel

OUTLIER = 5


@dataclass(frozen=True)
class Scaling:
    """What is usual, from the training years."""

    usual: np.ndarray  # Zones by periods by variables.
    drift: np.ndarray  # Periods by variables: the change per year that the yields' trend has taken in.
    middle_year: np.ndarray
    anomaly_scale: np.ndarray
    level: np.ndarray  # Mean and deviation, per variable.
    fixed_level: np.ndarray
    varying: np.ndarray  # The variables that have anomalies; soil in a daily table has none.

    @classmethod
    def fit(cls, panel: Panel, zones: int, leverage: float) -> Scaling:
        """A run of good or bad seasons tilts the yields' trend, so the same tilt is taken out of the drivers.

        `leverage` is the sum of squared distances from their zones' mean years of all the yields in that trend.
        """
        usual = usual_by_zone(panel, zones)
        anomalies = panel.series - usual[panel.zone]
        middle = panel.year.mean(keepdims=True)
        drift = np.tensordot((panel.year - middle).astype(np.float32), np.nan_to_num(anomalies), 1) / leverage
        level = _level(panel.series)
        scale = np.sqrt(np.nan_to_num(mean_of_known(anomalies**2, axis=0)))
        varying = np.flatnonzero(scale.max(0) > 1e-3 * level[1])
        # A variable that hardly varies in some period, or at all, must not have its rounding blown up.
        least_scale = np.maximum(scale.max(0) / 5, level[1] / 100)
        return cls(
            usual=usual,
            drift=drift,
            middle_year=middle,
            anomaly_scale=np.maximum(scale, least_scale),
            level=level,
            fixed_level=_level(panel.fixed),
            varying=varying,
        )

    def for_other_zones(self, panel: Panel) -> Scaling:
        """For a simulator's sites, which have usual values of their own."""
        return replace(self, usual=usual_by_zone(panel, panel.zone.max() + 1))

    def anomalies(self, panel: Panel) -> np.ndarray:
        """Samples by periods by the variables that vary, in deviations from the zone's usual value. A gap is usual."""
        varying = self.varying
        anomalies = np.nan_to_num(panel.series[..., varying] - self.usual[..., varying][panel.zone])
        years = (panel.year - self.middle_year).astype(np.float32)
        anomalies -= self.drift[:, varying].astype(np.float32) * years[:, None, None]
        anomalies /= self.anomaly_scale[:, varying]
        return np.asarray(anomalies)

    def levels(self, panel: Panel, variables: np.ndarray | slice) -> torch.Tensor:
        """Samples by periods by variables, standardised over all zones and periods."""
        series = panel.series[..., variables]
        filled = np.where(np.isfinite(series), series, self.usual[..., variables][panel.zone])
        mean, deviation = self.level[:, variables].astype(np.float32)
        return _bounded((filled - mean) / deviation)

    def encode(self, panel: Panel) -> torch.Tensor:
        """Samples by periods by inputs: the anomalies, the levels, the fixed values and the date."""
        shape = (len(panel), panel.periods, -1)
        fixed = _bounded((panel.fixed - self.fixed_level[0]) / self.fixed_level[1])
        clock = _bounded(np.linspace(-2, 2, panel.periods))
        parts = [
            _bounded(self.anomalies(panel)),
            self.levels(panel, slice(None)),
            fixed[:, None].expand(shape),
            clock[:, None].expand(shape),
        ]
        return torch.cat(parts, 2)


def usual_by_zone(panel: Panel, zones: int) -> np.ndarray:
    """Each zone's mean over its years. Where it has none it is NaN, and the zone has no anomaly."""
    series = torch.from_numpy(panel.series)
    zone = torch.from_numpy(panel.zone).long()
    blank = torch.zeros(zones, *series.shape[1:])
    sums = blank.index_add(0, zone, series.nan_to_num())
    counts = blank.index_add(0, zone, series.isfinite().float())
    return (sums / counts).numpy()


def _bounded(values: np.ndarray) -> torch.Tensor:
    return torch.from_numpy(values).float().nan_to_num_().clamp_(-OUTLIER, OUTLIER)


def _level(values: np.ndarray) -> np.ndarray:
    """The mean and the deviation of each variable, along the last axis."""
    level = np.zeros((2, values.shape[-1]))
    for variable in range(values.shape[-1]):
        known = values[..., variable][np.isfinite(values[..., variable])].astype(float)
        mean, deviation = (known.mean(), known.std()) if len(known) else (0, 0)
        level[:, variable] = mean, deviation if deviation > 1e-6 * abs(mean) else 1
    return level
