"""Each feature's design weight and stratum: from a FairSpace sample's fields, the user's, or the map's classes."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..errors import InputError
from ..fairness.survey.sample import UNUSED
from ..io.tables import column_named
from ..io.values import numbers
from ..io.vectors import field_of
from ..options import samplefields as names
from .drawing.allocation import FEWEST_POINTS

# A class with no point was left out on purpose if its share of the area would have earned it this many.
MISSED_POINTS = 8


@dataclass(frozen=True)
class Weights:
    """One entry per feature. Those that are no part of the sample have the stratum UNUSED."""

    weight: np.ndarray
    stratum: np.ndarray
    unseen: np.ndarray
    round: np.ndarray | None = None

    @classmethod
    def equal(cls, used: np.ndarray) -> Weights:
        return cls(weight=np.ones(len(used)), stratum=np.where(used, 0, UNUSED), unseen=np.ones(len(used)))


def is_for_training(frame: pd.DataFrame) -> bool:
    purpose = column_named(frame, names.PURPOSE)
    return bool(purpose and (frame[purpose] == names.FOR_TRAINING).any())


def carries_design(frame: pd.DataFrame) -> bool:
    return all(column_named(frame, name) for name in names.DESIGN_FIELDS)


def read_design(frame: pd.DataFrame, source: str) -> pd.DataFrame:
    """The design fields of a sample that FairSpace drew."""
    design = pd.DataFrame({names.ZONE: field_of(frame, names.ZONE, source).astype(str).to_numpy()})
    for name in (names.ROUND, names.STRATUM, names.STRATUM_PIXELS, names.STRATUM_HECTARES):
        design[name] = numbers(field_of(frame, name, source), source)
        lacking = np.flatnonzero(~(design[name] > 0))
        if len(lacking):
            raise InputError(
                f"Feature {lacking[0] + 1} of {source} has no {name}, so it was not drawn with the sample. Remove "
                "the points that were added by hand, or give --design handpicked."
            )
    if (design.groupby(names.STRATUM)[names.STRATUM_PIXELS].nunique() > 1).any():
        raise InputError(
            f"{source} mixes the strata of several samples. Audit one at a time; to add points to a sample, "
            "draw them with --previous."
        )
    return design


def from_design(design: pd.DataFrame, answered: np.ndarray, pixel_hectares: np.ndarray) -> Weights:
    """The answered points of a stratum share its hectares, and a zone's those of any stratum left unanswered."""
    _, first, stratum = np.unique(design[names.STRATUM], return_index=True, return_inverse=True)
    hectares = design[names.STRATUM_HECTARES].to_numpy()[first]
    pixels = design[names.STRATUM_PIXELS].to_numpy()[first]
    zone, _ = pd.factorize(design[names.ZONE].to_numpy()[first])
    counts = np.bincount(stratum, answered)
    zone_factor = np.bincount(zone, hectares) / np.bincount(zone, hectares * (counts > 0)).clip(1e-12)
    per_hectare = hectares * zone_factor[zone] / np.bincount(stratum, answered * pixel_hectares).clip(1e-12)
    return Weights(
        weight=np.where(answered, pixel_hectares * per_hectare[stratum], 0),
        stratum=np.where(answered, stratum, UNUSED),
        unseen=(1 - counts / pixels / zone_factor[zone]).clip(0)[stratum],
        round=design[names.ROUND].to_numpy(int),
    )


def from_fields(
    frame: pd.DataFrame, scored: np.ndarray, weight_field: str, stratum_field: str | None, source: str
) -> Weights:
    weight = numbers(field_of(frame, weight_field, source), source)
    bad = np.flatnonzero(scored & ~((weight > 0) & np.isfinite(weight)))
    if len(bad):
        raise InputError(
            f"The field {weight_field} of {source} holds {weight[bad[0]]:g} for feature {bad[0] + 1}. "
            "Every scored feature needs a weight above 0."
        )
    stratum = np.zeros(len(frame), int)
    if stratum_field:
        stratum, _ = pd.factorize(field_of(frame, stratum_field, source), use_na_sentinel=False)
    return Weights(np.where(scored, weight, 0), np.where(scored, stratum, UNUSED), np.ones(len(frame)))


def unsampled_classes(hectares: np.ndarray, points: np.ndarray) -> np.ndarray:
    missed: np.ndarray = (points == 0) & (points.sum() * hectares / hectares.sum() > MISSED_POINTS)
    return missed


def post_stratified(map_class: np.ndarray, hectares: np.ndarray, pixels: np.ndarray) -> Weights:
    """Each point stands for an equal part of its map class. Classes with too few points are pooled.

    `map_class` is each feature's index into the classes' `hectares` and `pixels`, or UNUSED.
    """
    used = map_class != UNUSED
    classes = len(hectares)
    points = np.bincount(map_class[used], minlength=classes)
    covered = ~unsampled_classes(hectares, points)
    stratum = np.where(points >= FEWEST_POINTS, np.arange(classes), classes)
    size = np.bincount(stratum, points)
    weight = np.bincount(stratum, hectares * covered) / size.clip(1)
    unseen = (1 - size / np.bincount(stratum, pixels * covered).clip(1)).clip(0)
    own = stratum[map_class]
    return Weights(
        weight=np.where(used, weight[own].clip(1e-9), 0),
        stratum=np.where(used, own, UNUSED),
        unseen=unseen[own],
    )
