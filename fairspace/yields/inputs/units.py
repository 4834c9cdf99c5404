"""Refuses drivers that are in another unit than the training years', but never a season that is merely extreme."""

from __future__ import annotations

import numpy as np

from ...errors import InputError
from ...learning.yields.scaling import Scaling
from ..seasons.calendar import Calendar
from .targets import TargetYears

# No weather moves a mean over all zones by both so many of the variable's deviations and so many of its anomalies.
LARGEST_SHIFT = 2.5
LARGEST_ANOMALY = 6
LARGEST_FACTOR = 10


def require_same_units(targets: TargetYears, scaling: Scaling, calendar: Calendar) -> None:
    for year in np.unique(targets.panel.year):
        own = targets.panel.year == year
        panel = targets.panel[own]
        due = np.arange(panel.periods) < targets.seen[own, None]
        for index, name in enumerate(calendar.variables):
            values = panel.series[..., index]
            usual = scaling.usual[panel.zone, :, index]
            both = np.isfinite(values) & np.isfinite(usual)
            if both.any():
                anomaly = float(np.broadcast_to(scaling.anomaly_scale[:, index], both.shape)[both].mean())
                found = float(values[both].mean())
                expected = float(usual[both].mean())
                if _differ(found, expected, scaling.level[1, index], anomaly, is_long=due.mean() >= 0.5):
                    raise InputError(
                        f"The column {name} averages {found:.4g} in {year}, but {expected:.4g} in training. "
                        "Give it in the same unit."
                    )
            elif np.isfinite(usual[due]).any():
                raise InputError(
                    f"The column {name} is blank in {year}. Fill it in, or train without it (--exclude)."
                )


def _differ(found: float, expected: float, deviation: float, anomaly: float, is_long: bool) -> bool:
    """A few weeks can pass without rain, so a low ratio counts only over half a season or more."""
    if abs(found - expected) > max(LARGEST_SHIFT * deviation, LARGEST_ANOMALY * anomaly):
        return True
    if expected <= deviation / 2:
        return False
    return found > LARGEST_FACTOR * expected or (is_long and found < expected / LARGEST_FACTOR)
