"""Decides how the labels of an audit were chosen, and weights them to suit."""

from __future__ import annotations

from dataclasses import replace

import geopandas as gpd
import numpy as np
import pandas as pd

from ..assess.assessment import Assessment
from ..assess.counting import MODEL
from ..assess.design import DENSE, EQUAL, FULL_COVER, OWN_SAMPLE, POST_STRATIFIED, WEIGHTED, Design
from ..errors import InputError
from ..fairness.survey.sample import UNUSED, Sample
from ..io.labels import ClassRaster, FeatureLabels, Labels
from ..options.audit import StatedDesign
from ..progress import Progress
from .extent import Extent, Scatter
from .features import FEWEST_UNITS, Features
from .points import KEYS, PointsOnMap
from .weights import (
    MISSED_POINTS,
    Weights,
    carries_design,
    from_design,
    from_fields,
    is_for_training,
    post_stratified,
    read_design,
)

FOR_TRAINING = "were chosen for training, where the model is least sure"
WEIGHTED_NOTE = "The labels are a probability sample, weighted by the given field."
EQUAL_NOTE = "The labels are stated to be a random sample, and count alike."


def design_of_map(
    assessment: Assessment,
    *,
    labels: Labels,
    raster: ClassRaster,
    unit_of_feature: np.ndarray | None,
    scored_share: float,
    stated: StatedDesign,
    progress: Progress,
) -> Assessment:
    """The assessment of a map, with its design."""
    _check(stated, labels.frame if isinstance(labels, FeatureLabels) else None)
    if not isinstance(labels, FeatureLabels):
        return _said(_of_raster(assessment, scored_share, stated), progress)
    features = Features(assessment, labels.frame, np.asarray(unit_of_feature), stated)
    is_declared = stated.design == "stratified" or carries_design(labels.frame)
    if stated.design == "handpicked":
        designed = _no_sample(assessment, "were picked by hand")
    elif is_for_training(labels.frame):
        designed = _no_sample(assessment, FOR_TRAINING)
    elif features.are_points or (is_declared and features.are_single_pixels):
        designed = _of_points(features, raster, progress)
    else:
        designed = _of_polygons(features, scored_share)
    return _said(designed, progress)


def design_of_fields(
    assessment: Assessment, *, frame: gpd.GeoDataFrame, stated: StatedDesign, progress: Progress
) -> Assessment:
    """The assessment of a prediction field, whose tallies have a row per feature, with its design."""
    _check(stated, frame)
    if stated.design == "stratified":
        raise InputError(
            "--design stratified needs a map and a sample of points. Otherwise give --weight-field."
        )
    features = Features(assessment, frame, assessment.tallies[MODEL].unit, stated)
    if stated.design == "handpicked":
        designed = _no_sample(assessment, "were picked by hand")
    elif is_for_training(frame):
        designed = _no_sample(assessment, FOR_TRAINING)
    elif stated.weight_field:
        designed = features.apply(Design(WEIGHTED, WEIGHTED_NOTE), _given(features), features.units_lie_apart)
        designed = replace(designed, mapped=None, sample_hectares=None)
    elif carries_design(frame) and stated.design == "auto":
        weights = from_design(read_design(frame, stated.source), features.answered, np.ones(len(frame)))
        designed = features.apply(Design(OWN_SAMPLE, "The labels are weighted as they were drawn."), weights)
    else:
        design = Design(DENSE, "There is no map, so the figures describe these features, which count alike.")
        independent = features.are_points and features.units_lie_apart
        designed = features.apply(design, Weights.equal(features.scored), independent)
    return _said(replace(designed, design=replace(designed.design, has_map=False)), progress)


def _check(stated: StatedDesign, frame: pd.DataFrame | None) -> None:
    if stated.weight_field and (frame is None or stated.design != "auto"):
        raise InputError("--weight-field needs vector labels, and takes the place of --design.")
    if stated.stratum_field and not stated.weight_field:
        raise InputError(
            "--stratum-field needs --weight-field. For strata that are the map's classes, use --design stratified."
        )
    claimed = stated.weight_field or stated.design in ("equal", "stratified")
    if frame is not None and claimed and is_for_training(frame):
        raise InputError(
            f"The points of {stated.source} {FOR_TRAINING}, so they are no probability sample. Leave out "
            "--design and --weight-field, or draw reference points with `fairspace sample`."
        )


def _said(assessment: Assessment, progress: Progress) -> Assessment:
    design = assessment.design
    if design.kind != DENSE:
        progress.say(design.note)
    if design.no_areas:
        progress.say(f"Only mapped areas are given. {design.no_areas}")
    return assessment


def _no_sample(assessment: Assessment, cause: str, remedy: str = "") -> Assessment:
    note = (
        f"The labels {cause}, so they are no probability sample: the scores describe only the labelled places, and "
        f"there are no corrected areas and no verdicts. Draw a sample with `fairspace sample`{remedy}."
    )
    return replace(assessment, design=Design(note=note))


def _of_raster(assessment: Assessment, scored_share: float, stated: StatedDesign) -> Assessment:
    if stated.design == "stratified":
        return _stratified_pixels(assessment)
    if stated.design == "handpicked":
        return _no_sample(assessment, "were picked by hand")
    if assessment.unit_name == "blocks":
        return replace(assessment, design=Design.dense(scored_share))
    if stated.design == "equal":
        return replace(assessment, design=Design(EQUAL, EQUAL_NOTE, sampled=_held_partitions(assessment)))
    return _no_sample(
        assessment, "are scattered patches", remedy=", or give --design equal if they were drawn at random"
    )


def _stratified_pixels(assessment: Assessment) -> Assessment:
    """A sample of points that was burnt into a raster."""
    tally = assessment.tallies[MODEL]
    if np.mean(np.bincount(tally.unit, tally.count)[tally.unit] == 1) < FEWEST_UNITS:
        raise InputError(
            "--design stratified needs a sample of single pixels, and those of these labels touch."
        )
    sampled = _held_partitions(assessment)
    map_class = np.full(len(assessment.units.weight), UNUSED)
    map_class[tally.unit] = np.searchsorted(assessment.legend.codes, tally.predicted)
    weights = post_stratified(
        map_class,
        hectares=assessment.mapped_by(0, "hectares", sampled).sum(0),
        pixels=assessment.mapped_by(0, "pixels", sampled).sum(0),
    )
    note = (
        "The labels are stated to be a probability sample, and are weighted by the area of their map class."
    )
    design = Design(POST_STRATIFIED, note, sample=Sample(weights.stratum, weights.unseen), sampled=sampled)
    relative = weights.weight / weights.weight[tally.unit].mean()
    units = replace(assessment.units, weight=relative, stratum=weights.stratum.clip(0))
    return replace(assessment, units=units, design=design)


def _of_polygons(features: Features, scored_share: float) -> Assessment:
    assessment = features.assessment
    stated = features.stated
    if stated.design == "stratified":
        raise InputError(
            "--design stratified needs a map and a sample of points. Otherwise give --weight-field."
        )
    if stated.weight_field:
        design = Design(WEIGHTED, WEIGHTED_NOTE, sampled=_held_partitions(assessment))
        return features.apply(design, _given(features), features.units_lie_apart)
    if _covers_its_partitions(assessment, scored_share):
        return replace(assessment, design=Design.dense(scored_share))
    if stated.design == "equal":
        design = Design(EQUAL, EQUAL_NOTE, sampled=_held_partitions(assessment))
        return features.apply(design, Weights.equal(features.scored), features.units_lie_apart)
    remedy = ", or give --design equal or --weight-field if they were drawn at random"
    return _no_sample(assessment, "are polygons that cover only part of the map", remedy)


def _of_points(features: Features, raster: ClassRaster, progress: Progress) -> Assessment:
    assessment = features.assessment
    stated = features.stated
    own_design = carries_design(features.frame) and stated.design == "auto"
    undeclared = stated.design == "auto" and not own_design and not stated.weight_field
    remedy = ", or state how they were drawn with --design or --weight-field"
    if undeclared and features.are_grouped:
        return _no_sample(assessment, "lie in clusters", remedy)
    on_map = PointsOnMap.read(features, _mapped(assessment), raster, progress)
    if stated.weight_field:
        design = Design(WEIGHTED, WEIGHTED_NOTE, sampled=_held_partitions(assessment))
        return on_map.apply(design, _given(features), features.units_lie_apart)
    if own_design:
        return on_map.as_drawn()
    if undeclared and on_map.fill_quotas():
        return _no_sample(assessment, "hold equally many points of each true class", remedy)
    extent = Scatter(on_map.pixels, on_map.points).extent(has_zones=assessment.partitionings.zone_layers > 0)
    if extent is None and undeclared:
        return _no_sample(assessment, "lie more unevenly than chance would put them", remedy)
    extent = extent or Extent(np.ones(len(on_map.pixels), bool), by_zone=False)
    return on_map.count_alike(extent) if stated.design == "equal" else on_map.post_stratify(extent)


def _given(features: Features) -> Weights:
    stated = features.stated
    return from_fields(
        features.frame,
        scored=features.scored,
        weight_field=stated.weight_field or "",
        stratum_field=stated.stratum_field,
        source=stated.source,
    )


def _mapped(assessment: Assessment) -> pd.DataFrame:
    """One row per partition and class, where the assessment has one per window too."""
    return pd.DataFrame(assessment.mapped).groupby(KEYS, as_index=False).sum().astype({"pixels": float})


def _held_partitions(assessment: Assessment) -> pd.DataFrame:
    """The mapped area, less the partitions with no label, unless those are small enough to be missed by chance."""
    mapped = _mapped(assessment)
    tally = assessment.tallies[MODEL]
    held = np.zeros(len(mapped), bool)
    for number, rows in mapped.groupby("partitioning"):
        held[rows.index] = rows["partition"].isin(assessment.overlay.table[tally.atom, number])
    main = mapped["partitioning"] == 0
    missed_share = mapped.loc[main & ~held, "hectares"].sum() / mapped.loc[main, "hectares"].sum()
    return mapped[held] if missed_share * len(np.unique(tally.unit)) > MISSED_POINTS else mapped


def _covers_its_partitions(assessment: Assessment, scored_share: float) -> bool:
    held = _held_partitions(assessment)
    pixels = held.loc[held["partitioning"] == 0, "pixels"].sum()
    return bool(assessment.tallies[MODEL].count.sum() >= FULL_COVER * scored_share * pixels)
