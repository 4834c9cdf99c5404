"""The sampling design of a reference sample: each unit's weight and stratum."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import special

from ..assess.assessment import Assessment
from ..assess.counting import MODEL
from ..errors import InputError
from ..fairness.tally import Units
from ..io.values import numbers
from ..io.vectors import field_of
from ..options.audit import AuditOptions
from ..progress import Progress


def apply_design(
    assessment: Assessment, frame: pd.DataFrame | None, options: AuditOptions, progress: Progress
) -> Units:
    if options.weight_field:
        if frame is None or options.design != "auto":
            raise InputError("--weight-field needs vector labels, and takes the place of --design.")
        return _from_fields(assessment, frame, options.weight_field, options)
    if options.stratum_field:
        raise InputError(
            "--stratum-field needs --weight-field. For strata that are the map's classes, use --design stratified."
        )
    tally = assessment.tallies[MODEL]
    single_pixels = np.bincount(tally.unit, tally.count).max() == 1
    if options.design == "equal" or assessment.mapped is None or not single_pixels:
        if options.design == "stratified":
            raise InputError(
                "--design stratified needs a map and a sample of points. Otherwise give --weight-field."
            )
        return assessment.units
    mapped = assessment.mapped[assessment.mapped["partitioning"] == 0].groupby("code")["hectares"].sum()
    sampled = pd.Series(tally.predicted).value_counts().reindex(mapped.index, fill_value=0)
    if options.design == "auto" and not _drawn_by_class(sampled, mapped):
        return assessment.units
    cause = (
        "The points were plainly drawn class by class, so each" if options.design == "auto" else "Each point"
    )
    progress.say(f"{cause} is weighted by the area of its map class (--design equal would not).")
    weights = mapped / mapped[sampled > 0].sum() * sampled.sum() / sampled.clip(1)
    weight, stratum = assessment.units.weight.copy(), assessment.units.stratum.copy()
    weight[tally.unit], stratum[tally.unit] = (
        weights[tally.predicted],
        mapped.index.get_indexer(tally.predicted),
    )
    return replace(assessment.units, weight=weight, stratum=stratum)


def _drawn_by_class(sampled: pd.Series, mapped: pd.Series) -> bool:
    """Whether a class has over twice its share of the points, beyond doubt, and no large class has none."""
    expected = sampled.sum() * mapped / mapped.sum()
    surplus = special.gammainc(sampled.clip(1), 2 * expected) < 1e-6
    return bool((surplus & (sampled >= 10)).any() and mapped[sampled == 0].sum() < 0.2 * mapped.sum())


def _from_fields(
    assessment: Assessment, frame: pd.DataFrame, weight_field: str, options: AuditOptions
) -> Units:
    weight = numbers(field_of(frame, weight_field, options.labels), options.labels)
    used = np.unique(assessment.tallies[MODEL].unit)
    bad = used[~(weight[used] > 0)]
    if len(bad):
        raise InputError(
            f"The field {weight_field} of {options.labels} holds {weight[bad[0]]:g} for feature {bad[0] + 1}. "
            "Every scored feature needs a weight above 0."
        )
    stratum = assessment.units.stratum
    if options.stratum_field:
        stratum = pd.factorize(field_of(frame, options.stratum_field, options.labels), use_na_sentinel=False)[
            0
        ]
    return replace(assessment.units, weight=weight / weight[used].mean(), stratum=stratum)
