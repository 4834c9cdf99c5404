"""Options of the audit."""

from __future__ import annotations

from dataclasses import dataclass

from .assessment import AssessmentOptions
from .shared import ClusterOptions
from .spec import Kind, advanced, option


@dataclass(repr=False, eq=False)
class AuditOptions(ClusterOptions, AssessmentOptions):
    """Find where an existing map is worse, and whether that is more than chance."""

    map: str | None = option(
        Kind.RASTER, "Map", "The classified raster. Leave it out if the labels have a prediction field."
    )
    predicted_field: str | None = option(
        Kind.FIELD,
        "Prediction field",
        "Instead of a map: the field of the labels that holds the predicted class or number.",
        parent="labels",
    )
    base_map: str | None = advanced(Kind.RASTER, "Map to compare with", "A second classified raster.")
    base_field: str | None = advanced(
        Kind.FIELD, "Prediction field to compare with", "A second prediction field.", parent="labels"
    )
    score: str = advanced(
        Kind.TEXT,
        "Score",
        "f1 (weighted by support), macro-f1, accuracy, one class's F1 as f1:CLASS, or rmse for fields of "
        "numbers. auto is rmse where the fields hold fractions, else f1.",
        "auto",
    )
    split: str | None = advanced(Kind.RASTER, "Split", "A split raster. Only its test pixels (3) are scored.")
    design: str = advanced(
        Kind.TEXT,
        "Sampling design",
        "stratified weights the sample by the area of each map class; equal counts all samples alike. auto is "
        "stratified for points that were plainly drawn class by class.",
        "auto",
        choices=("auto", "equal", "stratified"),
    )
    weight_field: str | None = advanced(
        Kind.FIELD,
        "Weight field",
        "Design weights: one over each feature's chance of being sampled.",
        parent="labels",
    )
    stratum_field: str | None = advanced(
        Kind.FIELD,
        "Stratum field",
        "With a weight field: the stratum that each feature was drawn from.",
        parent="labels",
    )
