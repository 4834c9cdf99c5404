"""What a model remembers of its training imagery."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...bands import Band
from ...io.bandnames.vocabulary import is_band_number

DARK_QUANTILE = 0.02
FLOOR_DEVIATIONS = 1.4
IN_STEP = 0.12  # Bands that change alike to within this share are in step.


@dataclass(frozen=True)
class Levels:
    """How bright and how varied each band is. Models of formats 1 and 2 did not record `dark`."""

    mean: np.ndarray
    deviation: np.ndarray
    dark: np.ndarray | None

    @classmethod
    def of(cls, sample: np.ndarray) -> Levels:
        """From pixels by bands."""
        return cls(
            mean=sample.mean(axis=0, dtype=np.float64),
            deviation=sample.std(axis=0, dtype=np.float64),
            dark=np.quantile(sample, DARK_QUANTILE, axis=0),
        )

    @classmethod
    def recalled(cls, record: dict[str, Any], mean: Any, deviation: Any) -> Levels:
        """Of the training imagery, from a model's record and its scaling."""
        return cls(
            mean=np.array(mean.tolist()),
            deviation=np.array(deviation.tolist()),
            dark=np.array(record["dark"]) if "dark" in record else None,
        )

    @property
    def size(self) -> np.ndarray:
        """The root mean square."""
        return np.hypot(self.mean, self.deviation)

    @property
    def floor(self) -> np.ndarray:
        """`dark`, or an estimate of it. Reflectance is skewed to the bright side, so this is near the mean."""
        estimate: np.ndarray = self.mean - FLOOR_DEVIATIONS * self.deviation
        return estimate if self.dark is None else self.dark

    def spread_against(self, other: Levels) -> float:
        """How many times more the bands typically vary here."""
        varied = (self.deviation > 0) & (other.deviation > 0)
        return float(np.median(self.deviation[varied] / other.deviation[varied])) if varied.any() else 1.0

    def __truediv__(self, unit: float) -> Levels:
        dark = None if self.dark is None else self.dark / unit
        return Levels(mean=self.mean / unit, deviation=self.deviation / unit, dark=dark)

    def __getitem__(self, bands: Any) -> Levels:
        dark = None if self.dark is None else self.dark[bands]
        return Levels(mean=self.mean[bands], deviation=self.deviation[bands], dark=dark)


def are_in_step(changes: np.ndarray) -> bool:
    return bool(np.abs(changes / np.median(changes) - 1).max() < IN_STEP)


def describe_imagery(sample: np.ndarray, bands: Sequence[Band]) -> dict[str, Any]:
    """The record for a model file, from a sample of pixels by bands."""
    dark = np.quantile(sample, DARK_QUANTILE, axis=0)
    return {"dark": [float(f"{value:.5g}") for value in dark], "sensors": sensors_of(bands)}


def sensors_of(bands: Sequence[Band]) -> list[str]:
    """Of the bands whose names mean another wavelength on another sensor."""
    return sorted({band.sensor for band in bands if band.sensor and is_band_number(band.name)})
