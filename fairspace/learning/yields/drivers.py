"""Turns a season's drivers into a network's inputs."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import torch

from ...fairness.measures import mean_of_known

OUTLIER = 5


@dataclass(frozen=True)
class Climate:
    """What is usual, from the training years. Each step's inputs are its anomalies, its levels and the fixed values."""

    usual: np.ndarray  # Zones by steps by variables.
    drift: np.ndarray  # Steps by variables: the change per year that the yields' trend has taken in.
    middle_year: np.ndarray
    anomaly_scale: np.ndarray
    level: np.ndarray  # Mean and deviation, per variable.
    fixed_level: np.ndarray
    varying: np.ndarray  # The variables that have anomalies; soil in a daily table has none.

    @classmethod
    def fit(
        cls,
        series: np.ndarray,
        fixed: np.ndarray,
        zone: np.ndarray,
        year: np.ndarray,
        zones: int,
        leverage: float,
    ) -> Climate:
        """A run of good or bad seasons tilts the yields' trend, so the same tilt is taken out of the drivers.

        `leverage` is the sum of squared distances from their zones' mean years of all the yields in that trend.
        """
        usual, middle = usual_by_zone(series, zone, zones), year.mean(keepdims=True)
        drift = np.tensordot(year - middle, np.nan_to_num(series - usual[zone]), 1) / leverage
        level = _level(series.reshape(-1, series.shape[2]))
        scale = np.sqrt(np.nan_to_num(mean_of_known((series - usual[zone]) ** 2, axis=0)))
        varying = np.flatnonzero(scale.max(0) > 1e-3 * level[1])
        # A variable that hardly varies at some step, or at all, must not have its rounding blown up.
        scale = np.maximum(scale, np.maximum(scale.max(0) / 5, level[1] / 100))
        return cls(usual, drift, middle, scale, level, _level(fixed), varying)

    def encode(
        self, series: np.ndarray, fixed: np.ndarray, zone: np.ndarray, year: np.ndarray
    ) -> torch.Tensor:
        """Samples by steps by inputs. A gap counts as the zone's usual value."""
        anomaly = np.nan_to_num(series - self.usual[zone])
        parts = (
            ((anomaly - self.drift * (year - self.middle_year)[:, None, None]) / self.anomaly_scale)[
                ..., self.varying
            ],
            (self.usual[zone] + anomaly - self.level[0]) / self.level[1],
            ((fixed - self.fixed_level[0]) / self.fixed_level[1])[:, None].repeat(series.shape[1], 1),
            np.broadcast_to(np.linspace(-2, 2, series.shape[1])[:, None], (*series.shape[:2], 1)),
        )
        return (
            torch.from_numpy(np.concatenate(parts, 2, dtype=np.float32))
            .nan_to_num_()
            .clamp_(-OUTLIER, OUTLIER)
        )

    def levels(self, steps: torch.Tensor) -> torch.Tensor:
        """Of encoded steps: the standardised levels of the variables that vary."""
        return steps[..., len(self.varying) + self.varying]


def usual_by_zone(series: np.ndarray, zone: np.ndarray, zones: int) -> np.ndarray:
    """Each zone's mean over its years; all zones' where it has none."""
    sums, counts = np.zeros((2, zones, *series.shape[1:]), np.float32)
    np.add.at(sums, zone, np.nan_to_num(series))
    np.add.at(counts, zone, np.isfinite(series))
    return np.where(counts > 0, sums / counts.clip(1), mean_of_known(series, axis=0)).astype(np.float32)


def _level(values: np.ndarray) -> np.ndarray:
    mean = np.nan_to_num(mean_of_known(values.astype(float), axis=0))
    deviation = np.sqrt(np.nan_to_num(mean_of_known((values - mean) ** 2, axis=0)))
    return np.stack([mean, np.where(deviation > 1e-6 * np.abs(mean), deviation, 1)])
