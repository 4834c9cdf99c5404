"""Hectares to publish: each class's mapped and estimated area, for the whole map and for each zone."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import shapely

from ...fairness.measures import MIN_UNITS
from ...fairness.scores import TINY
from ...fairness.survey.areas import Areas, AreaSample, estimate_areas, sum_by
from ...io.zoneids import zone_identifiers
from ...space.partitionings import Partitioning
from ..assessment import Assessment
from ..design import DENSE, HANDPICKED
from .intervals import Certainty
from .tables import class_columns, identities

WHOLE = "whole map"
SAMPLED = "sampled area"
EQUAL_AREA = "EPSG:6933"  # Covers the whole Earth.

TOO_FEW = f"Under {MIN_UNITS} independent labels lie here."
NOT_SAMPLED = "The labels do not stand for all of this area."
NO_SAMPLE = "The labels are no probability sample, so they cannot correct the map's areas."


@dataclass(frozen=True)
class Regions:
    """The partitions of one partitioning, or the whole map, with their areas by class."""

    rows: pd.DataFrame
    mapped: np.ndarray
    pixels: np.ndarray
    represented: np.ndarray  # Whether the labels stand for all of each region.
    sample: AreaSample
    counts: np.ndarray  # The samples in each row of `sample`.
    units: np.ndarray


def area_table(assessment: Assessment) -> pd.DataFrame | None:
    """Where there is no estimate, `note` says why."""
    if assessment.mapped is None or assessment.sample_hectares is None:
        return None
    tables = [_table(assessment, _whole(assessment))]
    for number in range(assessment.partitionings.with_areas):
        table = _table(assessment, _partitions(assessment, number), partitioning=number)
        tables.append(table[table["partition"].notna()])
    order = tables[-1].columns
    return pd.concat(tables, ignore_index=True)[order].astype({"partition": np.int64})


def _partitions(assessment: Assessment, number: int) -> Regions:
    """Region 0 is what lies outside every partition."""
    model = assessment.model
    part = model.overlay.slices[number]
    partitioning = assessment.partitionings.reported[number]
    mapped = assessment.mapped_by(number, "hectares")
    rows = identities(assessment).iloc[part].set_axis(range(1, len(mapped)))
    rows["zone_id"] = zone_identifiers(partitioning.frame, partitioning.numbers)
    rows["map_cover"] = (mapped[1:].sum(1) / _hectares_of(partitioning).clip(TINY)).clip(max=1)
    return Regions(
        rows=rows.reindex(range(len(mapped))),
        mapped=mapped,
        pixels=assessment.mapped_by(number, "pixels"),
        represented=np.append(False, Certainty.of_partitions(assessment).represented[part]),
        sample=assessment.area_sample(number),
        counts=model.blocks.tally.count,
        units=np.append(0, model.units[part]),
    )


def _whole(assessment: Assessment) -> Regions:
    """The whole map, or the part of it that a sample was drawn from."""
    mapped = assessment.mapped_by(0, "hectares").sum(0, keepdims=True)
    known = None if assessment.design.no_areas else assessment.design.sampled
    sampled = assessment.mapped_by(0, "hectares", known).sum(0, keepdims=True)
    label = WHOLE if np.isclose(sampled.sum(), mapped.sum()) else SAMPLED
    sample = assessment.area_sample(0)
    return Regions(
        rows=pd.DataFrame({"partitioning": [WHOLE], "partition": 1, "label": label}),
        mapped=sampled,
        pixels=assessment.mapped_by(0, "pixels", known).sum(0, keepdims=True),
        represented=Certainty.of_whole(assessment).represented,
        sample=replace(sample, region=np.zeros_like(sample.region)),
        counts=assessment.model.blocks.tally.count,
        units=np.array([MIN_UNITS]),
    )


def _hectares_of(partitioning: Partitioning) -> np.ndarray:
    shapes = partitioning.frame.geometry
    if shapes.crs is not None and shapes.crs.geodetic_crs is not None:
        # Extra vertices keep long edges in place in the other CRS.
        shapes = shapes.segmentize(max(np.nanmax(shapely.length(shapes.to_numpy())) / 200, TINY)).to_crs(
            EQUAL_AREA
        )
    hectares: np.ndarray = np.nan_to_num(shapely.area(shapes.to_numpy())) / 1e4
    return hectares


def _table(assessment: Assessment, regions: Regions, partitioning: int | None = None) -> pd.DataFrame:
    areas, note = _estimate(assessment, regions)
    given = (note == "")[:, None] & (regions.mapped.sum(1, keepdims=True) > 0)
    # A sample cannot rule a class out, so every class has a row, with the most that it may cover.
    listed = (regions.mapped > 0) | (given & ((areas.estimate > 0) | assessment.design.is_probability_sample))
    at = np.nonzero(listed)
    figures = {
        "reference_ha": areas.estimate,
        "reference_low_ha": areas.low,
        "reference_high_ha": areas.high,
        "reference_se_ha": areas.error,
        "reference_cv": areas.error / np.where(areas.estimate > 0, areas.estimate, np.nan),
    }
    columns = {name: np.where(given, values, np.nan)[at] for name, values in figures.items()}
    if partitioning is not None and assessment.borrowing and not assessment.design.no_areas:
        shares = assessment.borrowing.shares(regions.mapped, partitioning, regions.sample)
        total = np.where(regions.represented, regions.mapped.sum(1), np.nan)[at[0]]
        columns["sharp_ha"] = shares.value[at] * total
        columns["sharp_low_ha"] = shares.low[at] * total
        columns["sharp_high_ha"] = shares.high[at] * total
    return regions.rows.iloc[at[0]].assign(
        **class_columns(assessment.legend, at[1]), mapped_ha=regions.mapped[at], **columns, note=note[at[0]]
    )


def _estimate(assessment: Assessment, regions: Regions) -> tuple[Areas, np.ndarray]:
    """The areas, and for each region any reason to withhold them."""
    design = assessment.design
    sample = regions.sample
    labelled = sum_by(sample.region, sample.predicted, regions.counts, regions.mapped.shape)
    unseen = (1 - labelled / regions.pixels.clip(1)).clip(0)
    if not design.has_map and design.kind == DENSE:
        unseen = np.zeros(unseen.shape)  # Polygons are a census of their own area.
    areas = estimate_areas(regions.mapped, unseen, sample)
    is_covered = design.kind == DENSE and design.scored_share == 1
    cases = {
        NO_SAMPLE: np.full(len(unseen), design.kind == HANDPICKED),
        design.no_areas: np.full(len(unseen), bool(design.no_areas)),
        TOO_FEW: (regions.units < MIN_UNITS) & (not is_covered),
        NOT_SAMPLED: ~regions.represented,
    }
    note = np.select(list(cases.values()), list(cases), "")
    return (_bounded(areas, regions, unseen) if is_covered else areas), note


def _bounded(areas: Areas, regions: Regions, unseen: np.ndarray) -> Areas:
    """The gaps in dense labels are not random, so they may hold any class."""
    sample = regions.sample
    weights = sum_by(sample.region, sample.predicted, sample.weight, unseen.shape)
    hectares_per_weight = regions.mapped * (1 - unseen) / weights.clip(TINY)
    hectares = sample.weight * hectares_per_weight[sample.region, sample.predicted]
    labelled = sum_by(sample.region, sample.truth, hectares, unseen.shape)
    gaps = (regions.mapped * unseen).sum(1, keepdims=True)
    error = np.where(gaps > 0, np.nan, np.zeros(labelled.shape))
    estimate = areas.estimate.clip(labelled, labelled + gaps)
    return Areas(estimate=estimate, error=error, low=labelled, high=labelled + gaps)
