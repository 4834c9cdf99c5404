"""The labels' features beside the tally's units, and a design's weights carried from the first to the second."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import geopandas as gpd
import numpy as np
import shapely
from scipy import spatial

from ..assess.assessment import Assessment
from ..assess.counting import MODEL
from ..assess.design import Design
from ..fairness.survey.sample import UNUSED, Sample
from ..io.values import is_blank
from ..io.vectors import field_of
from ..options.audit import StatedDesign
from ..options.samplefields import REFERENCE
from .weights import Weights

# Points count as clustered if they make fewer units than this share of them.
FEWEST_UNITS = 0.8
# Or if their nearest neighbours are nearer than this share of what chance gives (Clark and Evans 1954).
LEAST_SPACING = 0.6


@dataclass(frozen=True)
class Features:
    """The features of vector labels, with the unit of each."""

    assessment: Assessment
    frame: gpd.GeoDataFrame
    unit: np.ndarray
    stated: StatedDesign

    @cached_property
    def answered(self) -> np.ndarray:
        """Which have a class, even one that the audit ignores."""
        values = field_of(self.frame, self.stated.class_field or REFERENCE, self.stated.source)
        answered: np.ndarray = ~is_blank(values).to_numpy()
        return answered

    @cached_property
    def scored(self) -> np.ndarray:
        scored: np.ndarray = self.answered & np.isin(self.unit, self.assessment.tallies[MODEL].unit)
        return scored

    @property
    def are_points(self) -> bool:
        return bool((shapely.get_num_coordinates(self.frame.geometry.to_numpy()[self.scored]) == 1).all())

    @property
    def are_single_pixels(self) -> bool:
        """As the squares are that some programs draw round a sample's points."""
        return bool(self.assessment.tallies[MODEL].count.sum() == self.scored.sum())

    @property
    def are_grouped(self) -> bool:
        return bool(len(np.unique(self.unit[self.scored])) < FEWEST_UNITS * self.scored.sum())

    @cached_property
    def units_lie_apart(self) -> bool:
        """Whether the units are scattered enough to have been drawn one by one."""
        _, first = np.unique(self.unit[self.scored], return_index=True)
        centres = shapely.centroid(self.frame.geometry.to_numpy()[self.scored][first])
        places = shapely.get_coordinates(centres)
        if len(places) < 3:
            return True
        distances, _ = spatial.KDTree(places).query(places, 2)
        by_chance = np.sqrt(shapely.multipoints(places).convex_hull.area / len(places)) / 2
        return bool(distances[:, 1].mean() >= LEAST_SPACING * by_chance)

    def per_unit(self, values: np.ndarray, otherwise: float) -> np.ndarray:
        """The value of one of each unit's scored features."""
        spread = np.full((len(self.assessment.units.weight), *values.shape[1:]), otherwise, values.dtype)
        spread[self.unit[self.scored]] = values[self.scored]
        return spread

    def apply(self, design: Design, weights: Weights, independent: bool = True) -> Assessment:
        """The assessment under the design. Units that are not `independent` keep intervals that allow for patches."""
        stratum = self.per_unit(weights.stratum, UNUSED)
        relative = weights.weight / weights.weight[self.scored].mean()
        units = replace(self.assessment.units, weight=self.per_unit(relative, 1), stratum=stratum.clip(0))
        if independent:
            rounds = None if weights.round is None else self.per_unit(weights.round, 1)
            design = replace(design, sample=Sample(stratum, self.per_unit(weights.unseen, 1), rounds))
        return replace(self.assessment, units=units, design=design)
