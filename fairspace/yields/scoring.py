"""Scores the model, its base and the trends: on the target years or, until those have yields, on held-out years."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from ..assess.assessment import Assessment
from ..assess.counting import BASE, MODEL
from ..assess.partitionings import PartitioningSet
from ..fairness.scores import Rmse
from ..fairness.tally import Tally, Units
from ..fairness.years import YearAudit, spatial_patterns
from ..learning.yields.panel import Panel
from ..legend import Legend
from .fitting import Fitted
from .inputs.targets import TargetYears
from .inputs.training import yields_at
from .inputs.zones import YieldZones

TREND = "trend"
POOLED_TREND = "pooled_trend"
LATTICE_BLOCK = 16


@dataclass(frozen=True)
class Compared:
    """Yields, and what each model predicted for them."""

    zone: np.ndarray
    year: np.ndarray
    observed: np.ndarray  # NaN where there is none yet.
    predicted: dict[str, np.ndarray]

    @classmethod
    def in_target_years(cls, fitted: Fitted, targets: TargetYears, yields: pd.Series) -> Compared:
        trained = fitted.trained
        data = fitted.data
        panel = targets.panel
        observed = yields_at(yields, fitted.training.ids[panel.zone], panel.year)
        predicted = {
            MODEL: trained.model.predictor.predict(panel, targets.seen),
            BASE: trained.base.predict(panel, targets.seen),
            TREND: data.history.trend(pooling=0).at(panel.zone, panel.year),
            POOLED_TREND: data.trend.at(panel.zone, panel.year),
        }
        return cls(panel.zone, panel.year, observed, predicted)

    @classmethod
    def in_held_out_years(cls, fitted: Fitted, targets: TargetYears) -> Compared:
        """Each zone as of the date of its own forecast."""
        trained = fitted.trained
        data = fitted.data
        panel = data.panel
        date = trained.base.date_of(_seen_by_zone(targets.panel, targets.seen, data.zones)[panel.zone])
        sample = np.arange(len(panel))
        predicted = {
            MODEL: data.held_out_trend + data.deviation * trained.blend.held_out[date, sample],
            BASE: data.held_out_trend + data.deviation * trained.base_blend.held_out[date, sample],
            TREND: data.history.held_out(panel, pooling=0),
            POOLED_TREND: data.held_out_trend,
        }
        return cls(panel.zone, panel.year, data.yields, predicted)

    @property
    def columns(self) -> dict[str, np.ndarray]:
        """For the table of predictions."""
        return {"base": self.predicted[BASE], "trend": self.predicted[TREND], "observed": self.observed}

    @property
    def has_yields(self) -> bool:
        return bool(np.isfinite(self.observed).any())

    def assessment(self, zones: YieldZones, seed: int) -> Assessment:
        known = np.isfinite(self.observed)
        zone = self.zone[known]
        ones = np.ones(len(zone), int)
        tallies = {
            name: Tally(np.arange(len(zone)), zone, self.observed[known], predicted[known], ones)
            for name, predicted in self.predicted.items()
        }
        lattice = zones.grid.coarsen(LATTICE_BLOCK)
        row = column = np.zeros(len(zone), int)
        if zones.places is not None:
            places = np.where(np.isfinite(zones.places), zones.places, np.nanmean(zones.places, axis=0))
            row, column = lattice.pixels(*places[zone].T)
        return Assessment(
            partitionings=PartitioningSet(zones.partitionings, unseen=[], with_areas=0),
            overlay=zones.overlay,
            tallies=tallies,
            lattice=lattice,
            units=Units(row, column, np.ones(len(zone)), np.zeros(len(zone), int)),
            unit_name="zone-years",
            score=Rmse(),
            legend=Legend(),
            seed=seed,
            make_audit=partial(YearAudit, year=self.year[known], patterns=spatial_patterns(zones.places)),
        )


def _seen_by_zone(panel: Panel, seen: np.ndarray, zones: int) -> np.ndarray:
    """In its last target year."""
    by_zone = np.full(zones, int(np.median(seen)))
    by_zone[panel.zone] = seen
    return by_zone
