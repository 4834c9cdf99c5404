"""Options of the commands that make and assess maps."""

from __future__ import annotations

from dataclasses import dataclass

from .shared import ClusterOptions, GpuOptions, ImageryOptions, NetworkOptions, SeedOptions
from .spec import Kind, advanced, option


@dataclass(repr=False, eq=False)
class AssessmentOptions(SeedOptions):
    """For commands that score a map against labels, partition by partition."""

    labels: str = option(
        Kind.LABELS, "Labels", "The true classes: a raster, polygons or points, in any CRS.", required=True
    )
    class_field: str | None = option(
        Kind.FIELD, "Class field", "The field of vector labels that holds the class, as a code or as text.",
        parent="labels",
    )  # fmt: skip
    labels_crs: str | None = advanced(
        Kind.TEXT, "CRS of a table of points", "For labels in a CSV with x and y columns, such as EPSG:32614."
    )
    zones: tuple[str, ...] = option(
        Kind.POLYGONS, "Zones",
        "Polygons to score, such as counties. A layer with a `partitioning` field holds several partitionings.",
        many=True,
    )  # fmt: skip
    grids: str = option(
        Kind.TEXT, "Grids",
        "Grids over the labelled area, as rows x columns: 4x4, a list such as 2x2,1x5, up-to-5x5, or none. "
        "auto is up-to-5x5, or coarser where labels are few.",
        "auto",
    )  # fmt: skip
    score: str = advanced(
        Kind.TEXT,
        "Score",
        "f1 (weighted by support), macro-f1, accuracy, or one class's F1 as f1:CLASS.",
        "f1",
    )
    ignore: str | None = advanced(
        Kind.TEXT, "Classes to ignore", "Codes or names that count as unlabelled, such as 0,255 or unknown."
    )
    merge: str | None = advanced(
        Kind.TEXT, "Classes to merge",
        "Groups of codes or names, each merged into its first member, such as 121+122+123, 141+142.",
    )  # fmt: skip
    legend: str | None = advanced(
        Kind.FILE, "Class names and colours",
        "A table with the columns code, name and colour (#rrggbb), or any two of them. By default they come "
        "from the labels.",
    )  # fmt: skip
    out: str = option(Kind.OUTPUT, "Output folder", "The folder for the results.", required=True)


@dataclass(repr=False, eq=False)
class ClassifierOptions(NetworkOptions, AssessmentOptions, ImageryOptions):
    """For commands that train a classifier on imagery."""

    start_field: str | None = advanced(
        Kind.FIELD, "Valid from", "For labels of several years: the field with the first day of each.",
        parent="labels",
    )  # fmt: skip
    end_field: str | None = advanced(
        Kind.FIELD, "Valid to",
        "The field with the day on which each label ends. Fields named from and to are used without asking.",
        parent="labels",
    )  # fmt: skip
    image: tuple[str, ...] = option(
        Kind.RASTER, "Imagery",
        "One or more rasters, stacked as bands in the order given. Leave it out for points whose fields hold "
        "a series, named as t01_red or 2018-08-01 B04.",
        many=True,
    )  # fmt: skip
    network: str = advanced(
        Kind.TEXT, "Network", "mlp suits any imagery; lstm reads a time stack date by date.", "mlp",
        choices=("mlp", "lstm"),
    )  # fmt: skip
    loss: str = advanced(
        Kind.TEXT, "Loss", "The prediction loss.", "cross-entropy", choices=("cross-entropy", "dice")
    )
    split: str = advanced(
        Kind.CHOICE_OR_RASTER, "Split",
        "blocks holds out 40% of the area; folds cross-validates by whole fields and refits on all; random is "
        "a 20/20/60 split of pixels; or name a raster of 1 (train), 2 (validation), 3 (test) and 0 (unused). "
        "auto is folds for under 2,000 fields or points, else blocks.",
        "auto", choices=("auto", "blocks", "folds", "random"),
    )  # fmt: skip
    location: str = advanced(
        Kind.TEXT, "Location input",
        "auto lets the model use position where validation shows a gain, near its labels, on this imagery only.",
        "auto", choices=("auto", "off"),
    )  # fmt: skip
    neighbourhood: str = advanced(
        Kind.TEXT, "Neighbourhood input",
        "auto lets the method fair use the surrounding pixels where validation shows a gain. all gives them to "
        "every model, the base too.",
        "auto", choices=("auto", "all", "off"),
    )  # fmt: skip
    max_samples: int = advanced(
        Kind.INTEGER, "Most training samples",
        "The cap on training pixels held in memory. Every test pixel is scored regardless.", 1_500_000,
        limits=(100, 10**9),
    )  # fmt: skip


@dataclass(repr=False, eq=False)
class TrainOptions(ClassifierOptions):
    """Train a base and a fair classifier, map the scene with both, and score each partition."""

    method: str = option(
        Kind.TEXT, "Method",
        "fair lifts weak places most. referee, reg and adl are the methods of He et al., dro is group DRO, and "
        "base trains for overall accuracy alone.",
        "fair", choices=("fair", "referee", "base", "reg", "adl", "dro"),
    )  # fmt: skip


@dataclass(repr=False, eq=False)
class ProbeOptions(ClassifierOptions):
    """Train a deliberately biased model within an accuracy budget, and report which checks notice."""

    target: str = option(
        Kind.TEXT_OR_POLYGONS, "Target", "The partitioning to bias: a grid such as 4x4, or a layer of polygons.",
        "4x4",
    )  # fmt: skip
    partition: str | None = option(
        Kind.TEXT, "Partition",
        "The number or name of one partition of the target to harm. Without it, the probe widens the whole "
        "target's spread; a single polygon is its own partition.",
    )  # fmt: skip
    relabel: str | None = option(
        Kind.TEXT,
        "Steer a class",
        "FROM:TO, as codes or names: map the first as the second in the partition.",
    )
    hide: bool = option(Kind.FLAG, "Hide", "Keep looking fair on the zones and grids.", False)
    method: str = advanced(
        Kind.TEXT, "Method",
        "strongest plans the bias and teaches it. referee is the probes of He et al., and ascent their gradient "
        "ascent on one partition; reg and adl are their baselines.",
        "strongest", choices=("strongest", "referee", "ascent", "reg", "adl"),
    )  # fmt: skip
    split: str = advanced(
        Kind.CHOICE_OR_RASTER, "Split",
        "blocks holds out 40% of the area; random is a 20/20/60 split of pixels; or name a raster of 1 (train), "
        "2 (validation), 3 (test) and 0 (unused).",
        "blocks", choices=("blocks", "random"),
    )  # fmt: skip
    no_curve: bool = advanced(
        Kind.FLAG,
        "Skip the curve",
        "Do not repeat a hidden probe under 0, 1, 2 and 4 protected partitionings.",
        False,
    )


@dataclass(repr=False, eq=False)
class PredictOptions(ClusterOptions, GpuOptions, ImageryOptions):
    """Map imagery of any size with a saved model."""

    model: str = option(Kind.FILE, "Model", "A model file written by train or probe.", required=True)
    location: str = advanced(
        Kind.TEXT, "Location input",
        "auto uses position only on the imagery that the model was trained on, near its labels.",
        "auto", choices=("auto", "off"),
    )  # fmt: skip
    by_position: bool = advanced(
        Kind.FLAG, "Match bands by position", "Take the bands in order, whatever their names say.", False
    )
    confidence: str | None = advanced(
        Kind.OUTPUT, "Confidence", "A GeoTIFF of the probability of each pixel's class, in percent."
    )
    unfamiliar: str | None = advanced(
        Kind.OUTPUT,
        "Unfamiliar pixels",
        "A GeoTIFF that is 1 where a pixel is unlike all the training pixels.",
    )
    out: str = option(Kind.OUTPUT, "Map", "The GeoTIFF to write.", required=True)


@dataclass(repr=False, eq=False)
class AuditOptions(ClusterOptions, AssessmentOptions):
    """Find where an existing map is worse, and whether that is more than chance."""

    map: str | None = option(
        Kind.RASTER, "Map", "The classified raster. Leave it out if the labels have a prediction field."
    )
    predicted_field: str | None = option(
        Kind.FIELD, "Prediction field",
        "Instead of a map: the field of the labels that holds the predicted class or number.", parent="labels",
    )  # fmt: skip
    base_map: str | None = advanced(Kind.RASTER, "Map to compare with", "A second classified raster.")
    base_field: str | None = advanced(
        Kind.FIELD, "Prediction field to compare with", "A second prediction field.", parent="labels"
    )
    score: str = advanced(
        Kind.TEXT, "Score",
        "f1 (weighted by support), macro-f1, accuracy, one class's F1 as f1:CLASS, or rmse for fields of "
        "numbers. auto is rmse where the fields hold fractions, else f1.",
        "auto",
    )  # fmt: skip
    split: str | None = advanced(Kind.RASTER, "Split", "A split raster. Only its test pixels (3) are scored.")
    design: str = advanced(
        Kind.TEXT, "Sampling design",
        "stratified weights the sample by the area of each map class; equal counts all samples alike. auto is "
        "stratified for points that were plainly drawn class by class.",
        "auto", choices=("auto", "equal", "stratified"),
    )  # fmt: skip
    weight_field: str | None = advanced(
        Kind.FIELD, "Weight field", "Design weights: one over each feature's chance of being sampled.",
        parent="labels",
    )  # fmt: skip
    stratum_field: str | None = advanced(
        Kind.FIELD, "Stratum field", "With a weight field: the stratum that each feature was drawn from.",
        parent="labels",
    )  # fmt: skip
