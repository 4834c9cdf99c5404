"""Options of the audit."""

from __future__ import annotations

from dataclasses import dataclass

from .assessment import AssessmentOptions
from .shared import ClusterOptions
from .spec import Kind, advanced, option


@dataclass(frozen=True)
class StatedDesign:
    """What the user says of how the labels at `source` were chosen."""

    source: str
    class_field: str | None = None
    design: str = "auto"
    weight_field: str | None = None
    stratum_field: str | None = None

    @property
    def weighs_each_feature(self) -> bool:
        return bool(self.weight_field) or self.design == "stratified"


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
    threshold: float | None = option(
        Kind.NUMBER,
        "Threshold",
        "The score that a zone must reach, such as 0.70, or the RMSE that it must stay under. Each zone gets a "
        "verdict: pass, fail or undecided.",
        limits=(0, 10**12),
    )
    base_map: str | None = advanced(Kind.RASTER, "Map to compare with", "A second classified raster.")
    base_field: str | None = advanced(
        Kind.FIELD, "Prediction field to compare with", "A second prediction field.", parent="labels"
    )
    map_name: str | None = advanced(
        Kind.TEXT, "Name of the map", "What the report calls the map. By default its file's or field's name."
    )
    base_name: str | None = advanced(
        Kind.TEXT, "Name of the map to compare with", "What the report calls the second map."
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
        "stratified weights points by the area of their map class, which suits random, systematic and "
        "class-stratified samples alike. equal is a random sample, unweighted. handpicked is no probability "
        "sample. auto reads a FairSpace sample's own design, and is otherwise stratified for scattered points.",
        "auto",
        choices=("auto", "equal", "stratified", "handpicked"),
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

    def stated_design(self) -> StatedDesign:
        return StatedDesign(
            source=self.labels,
            class_field=self.class_field,
            design=self.design,
            weight_field=self.weight_field,
            stratum_field=self.stratum_field,
        )
