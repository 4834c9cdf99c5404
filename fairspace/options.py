"""Every option's name, default, range and help. The command line and Processing are both made from these.

QGIS imports this module, so it uses the standard library alone and runs on Python 3.9.
"""

from __future__ import annotations

import os
from dataclasses import dataclass, field, fields
from enum import Enum, auto
from typing import Any

from .errors import InputError
from .gridspec import is_automatic, parse_grids


class Kind(Enum):
    """What an option holds."""

    RASTER = auto()
    LABELS = auto()  # A raster or a vector layer.
    TABLE = auto()
    POLYGONS = auto()
    FIELD = auto()
    CHOICE_OR_RASTER = auto()
    TEXT_OR_POLYGONS = auto()
    FILE = auto()
    OUTPUT = auto()
    TEXT = auto()
    INTEGER = auto()
    NUMBER = auto()
    FLAG = auto()


@dataclass(frozen=True)
class Spec:
    """How one option is shown and checked."""

    kind: Kind
    label: str
    help: str
    default: Any = None
    required: bool = False
    many: bool = False
    advanced: bool = False
    choices: tuple[str, ...] = ()
    limits: tuple[float, float] | None = None
    parent: str = ""  # The option whose layer a field belongs to.

    def clean(self, name: str, value: Any) -> Any:
        """The value in its proper type, or an error that names the option."""
        if value is None or (isinstance(value, (str, list, tuple)) and not value):
            if self.required:
                raise InputError(f"{flag(name)} ({self.label}) is required.")
            return () if self.many else self.default
        if self.many:
            values = [value] if isinstance(value, (str, os.PathLike)) else value
            return tuple(self._clean_one(name, one) for one in values)
        return self._clean_one(name, value)

    def _clean_one(self, name: str, value: Any) -> Any:
        if self.kind is Kind.FLAG:
            return bool(value)
        if self.limits:
            return self._number(name, value, *self.limits)
        if name == "grids" and not (is_automatic(str(value)) and is_automatic(self.default)):
            parse_grids(str(value))
        if str(value).strip().lower() in self.choices:
            return str(value).strip().lower()
        if self.choices and self.kind is not Kind.CHOICE_OR_RASTER:
            raise InputError(f"{flag(name)} is {value!r}; choose one of {', '.join(self.choices)}.")
        return str(value)

    def _number(self, name: str, value: Any, low: float, high: float) -> float:
        whole = self.kind is Kind.INTEGER
        try:
            number = float(value)
        except (TypeError, ValueError):
            number = float("nan")
        if not low <= number <= high or (whole and not number.is_integer()):
            wanted = "a whole number" if whole else "a number"
            raise InputError(f"{flag(name)} is {value!r}; give {wanted} from {low} to {high}.")
        return int(number) if whole else number


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def option(kind: Kind, label: str, help: str, default: Any = None, **details: Any) -> Any:
    return field(default=default, metadata={"spec": Spec(kind, label, help, default, **details)})


def advanced(kind: Kind, label: str, help: str, default: Any = None, **details: Any) -> Any:
    return option(kind, label, help, default, advanced=True, **details)


@dataclass
class Options:
    """The options of one command, checked as they are made."""

    def __post_init__(self) -> None:
        for name, spec in self.specs().items():
            setattr(self, name, spec.clean(name, getattr(self, name)))

    @classmethod
    def specs(cls) -> dict[str, Spec]:
        return {item.name: item.metadata["spec"] for item in fields(cls)}

    def arguments(self) -> list[str]:
        """The command-line arguments that give these options."""
        words: list[str] = []
        for name, spec in self.specs().items():
            value = getattr(self, name)
            if value in (spec.default, ()):
                continue
            if spec.kind is Kind.FLAG:
                words.append(flag(name))
            elif spec.many:
                words += [flag(name), *value]
            else:
                words += [f"{flag(name)}={value}"] if str(value).startswith("-") else [flag(name), str(value)]
        return words

    def settings(self) -> dict[str, Any]:
        """The options that name no file, to be stored with a model."""
        plain = (Kind.FIELD, Kind.TEXT, Kind.INTEGER, Kind.NUMBER, Kind.FLAG)
        return {name: getattr(self, name) for name, spec in self.specs().items() if spec.kind in plain}

    def inputs(self) -> list[str]:
        """Every value that may name an input file."""
        paths: list[str] = []
        for name, spec in self.specs().items():
            value = getattr(self, name)
            if spec.kind is not Kind.OUTPUT and isinstance(value, (str, tuple)):
                paths += [value] if isinstance(value, str) else value
        return paths


@dataclass
class SeedOptions(Options):
    """For commands that draw at random."""

    seed: int = advanced(
        Kind.INTEGER, "Seed", "The same seed gives the same result on the same machine.", 0,
        limits=(0, 2**31 - 1),
    )  # fmt: skip


@dataclass
class DeviceOptions(Options):
    """For commands that run a network."""

    device: str = advanced(
        Kind.TEXT, "Device", "Where the network runs. auto takes CUDA, then MPS, then the CPU.", "auto",
        choices=("auto", "cpu", "cuda", "mps"),
    )  # fmt: skip


@dataclass
class ImageryOptions(Options):
    """For commands that read imagery."""

    image: tuple[str, ...] = option(
        Kind.RASTER, "Imagery", "One or more rasters, stacked as bands in the order given.",
        required=True, many=True,
    )  # fmt: skip
    dates: str | None = advanced(
        Kind.TEXT, "Dates",
        "Dates of a time stack whose band names and file names hold none: a comma-separated list or a text "
        "file, with one date per file, or one per band of each file.",
    )  # fmt: skip


@dataclass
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


@dataclass
class NetworkOptions(DeviceOptions):
    """For commands that train a network."""

    epochs: int = advanced(
        Kind.INTEGER, "Base epochs", "Epochs of base training. The method then trains about twice as long.", 12,
        limits=(1, 10_000),
    )  # fmt: skip
    width: int = advanced(Kind.INTEGER, "Layer width", "Units in each hidden layer.", 128, limits=(2, 4096))
    depth: int = advanced(Kind.INTEGER, "Hidden layers", "The number of hidden layers.", 2, limits=(1, 32))
    learning_rate: float = advanced(
        Kind.NUMBER, "Learning rate", "The peak rate of AdamW.", 0.008, limits=(1e-6, 1)
    )
    batch_size: int | None = advanced(
        Kind.INTEGER, "Batch size", "Samples per step. By default up to 1,024, and fewer for few labels.",
        limits=(1, 2**20),
    )  # fmt: skip
    alpha: float | None = advanced(
        Kind.NUMBER, "Accuracy budget (alpha)",
        "How much of the base model's validation score may be lost. By default 0 for the method fair, 0.01 for "
        "the other methods and 0.02 for probes; for yield, a share of RMSE, 0.02.",
        limits=(0, 1),
    )  # fmt: skip
    strength: float = advanced(
        Kind.NUMBER, "Strength",
        "A factor on how hard the method pushes: its step, its top rate or the weight of its penalty.", 1.0,
        limits=(0, 100),
    )  # fmt: skip
    t_wait: int = advanced(
        Kind.INTEGER, "Epochs between checks (t_wait)",
        "Epochs to wait, after the budget was found to hold, before checking it again.", 5, limits=(1, 1000),
    )  # fmt: skip


@dataclass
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


@dataclass
class TrainOptions(ClassifierOptions):
    """Train a base and a fair classifier, map the scene with both, and score each partition."""

    method: str = option(
        Kind.TEXT, "Method",
        "fair lifts weak places most. referee, reg and adl are the methods of He et al., dro is group DRO, and "
        "base trains for overall accuracy alone.",
        "fair", choices=("fair", "referee", "base", "reg", "adl", "dro"),
    )  # fmt: skip


@dataclass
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


@dataclass
class PredictOptions(DeviceOptions, ImageryOptions):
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


@dataclass
class AuditOptions(AssessmentOptions):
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


@dataclass
class PartitioningOptions(SeedOptions):
    """Make grids, hexagons or cells of equal sample count, as one layer of partitionings."""

    area: str = option(
        Kind.LABELS, "Study area", "A raster or vector layer whose extent is partitioned.", required=True
    )
    shape: str = option(
        Kind.TEXT, "Shape",
        "equal-count cuts rows and columns that hold equally many of the area's features or valid pixels.",
        "rectangle", choices=("rectangle", "hexagon", "equal-count"),
    )  # fmt: skip
    grids: str = option(
        Kind.TEXT, "Grids", "Rows x columns: 4x4, a list such as 2x2,1x5, or up-to-5x5.", "up-to-5x5"
    )
    cell_size: float | None = option(
        Kind.NUMBER, "Cell size in metres",
        "Instead of grids: the side of a square, or the distance between the centres of hexagons.",
        limits=(0.01, 2e7),
    )  # fmt: skip
    shifts: int = advanced(
        Kind.INTEGER,
        "Shifted copies",
        "Copies of each partitioning, moved by part of a cell.",
        0,
        limits=(0, 100),
    )
    rotations: int = advanced(
        Kind.INTEGER,
        "Rotated copies",
        "Copies of each partitioning, at evenly spaced angles.",
        0,
        limits=(0, 100),
    )
    clip: bool = option(Kind.FLAG, "Clip to the area", "Cut the cells to the study area's polygons.", False)
    out: str = option(Kind.OUTPUT, "Partitionings", "The GeoPackage to write.", required=True)


@dataclass
class MergeOptions(SeedOptions):
    """Merge neighbouring zones into contiguous regions of like size."""

    zones: str = option(Kind.POLYGONS, "Zones", "The polygons to merge, such as counties.", required=True)
    regions: int = option(Kind.INTEGER, "Regions", "How many regions to make.", 30, limits=(1, 100_000))
    variants: int = option(
        Kind.INTEGER,
        "Variants",
        "How many different mergers to make, each a partitioning.",
        1,
        limits=(1, 200),
    )
    size_field: str | None = advanced(
        Kind.FIELD, "Size field", "A number to balance, such as cropland area. By default each zone counts 1.",
        parent="zones",
    )  # fmt: skip
    out: str = option(Kind.OUTPUT, "Regions", "The GeoPackage to write.", required=True)


@dataclass
class ImportOptions(Options):
    """Turn Sentinel-2 or MODIS products into one stack of named bands, as reflectance with clouds masked."""

    product: tuple[str, ...] = option(
        Kind.FILE, "Products", "Archives, folders, metadata files or band files, of any number of tiles and dates.",
        required=True, many=True,
    )  # fmt: skip
    area: str | None = option(Kind.POLYGONS, "Clip to", "Polygons outside which nothing is kept.")
    composite: str = option(
        Kind.TEXT, "Several dates", "stack keeps every date; median takes each pixel's median over its clear dates.",
        "stack", choices=("stack", "median"),
    )  # fmt: skip
    bands: str | None = advanced(
        Kind.TEXT, "Bands",
        "Such as B04,B8A or NDVI,EVI. By default Sentinel-2's ten bands of 10 and 20 m, and all of MODIS's.",
    )  # fmt: skip
    resolution: float | None = advanced(
        Kind.NUMBER, "Pixel size in metres", "By default 20 for Sentinel-2, and the product's own for MODIS.",
        limits=(1, 100_000),
    )  # fmt: skip
    keep_clouds: bool = advanced(Kind.FLAG, "Keep clouds", "Mask only fill, not clouds and shadows.", False)
    offset: float | None = advanced(
        Kind.NUMBER, "Offset",
        "For Sentinel-2 bands that came with no metadata: what to add to the counts, -1000 or 0.", limits=(-10_000, 0),
    )  # fmt: skip
    out: str = option(Kind.OUTPUT, "Stack", "The GeoTIFF to write.", required=True)


@dataclass
class ZonalOptions(ImageryOptions):
    """Average dated rasters over zones, as a table with a row per zone and date."""

    zones: str = option(Kind.POLYGONS, "Zones", "The polygons to average over.", required=True)
    id_field: str = option(
        Kind.FIELD, "Identifier", "The field that names each zone.", required=True, parent="zones"
    )
    mask: str | None = option(
        Kind.RASTER, "Crop mask", "A raster of classes, or of 1 for crop and 0 for the rest."
    )
    mask_classes: str | None = option(
        Kind.TEXT, "Crop classes", "The mask's codes or names that are the crop, such as 1,225."
    )
    out: str = option(Kind.OUTPUT, "Time series", "The CSV file to write.", required=True)


@dataclass
class SeriesOptions(Options):
    """For commands that read tables of drivers."""

    series: tuple[str, ...] = option(
        Kind.TABLE, "Drivers",
        "Long tables with a row per zone and date (or year and day, or year and month), daily to monthly.",
        required=True, many=True,
    )  # fmt: skip
    static: tuple[str, ...] = option(
        Kind.TABLE,
        "Static tables",
        "Tables with a row per zone, such as soil, or per zone and year.",
        many=True,
    )
    id_field: str = option(
        Kind.TEXT, "Identifier", "The column that names the zone in every table, such as fips.", required=True
    )
    out: str = option(Kind.OUTPUT, "Output folder", "The folder for the results.", required=True)


@dataclass
class YieldOptions(NetworkOptions, SeedOptions, SeriesOptions):
    """Predict each zone's yield in the target years, with a base and a fair model, and score each zone."""

    yields: str = option(
        Kind.TABLE,
        "Yields",
        "A table with a row per zone and year, or a NASS Quick Stats export.",
        required=True,
    )
    yield_field: str = option(
        Kind.FIELD, "Yield column", "The column of yields.", required=True, parent="yields"
    )
    zones: tuple[str, ...] = option(
        Kind.POLYGONS, "Zones",
        "The zones' polygons, with their identifier. Any further layers are partitionings into larger regions.",
        many=True,
    )  # fmt: skip
    test_years: str = option(
        Kind.TEXT,
        "Target years",
        "The years to predict, such as 2019-2020. They need no yields.",
        required=True,
    )
    as_of: str | None = option(Kind.TEXT, "As of", "MM-DD: use every year's drivers only up to this day.")
    method: str = advanced(
        Kind.TEXT, "Fairness",
        "fair lifts weak regions most. referee, reg and adl are the methods of He et al., and dro is group DRO.",
        "fair", choices=("fair", "referee", "reg", "adl", "dro", "none"),
    )  # fmt: skip
    physics: str = advanced(
        Kind.TEXT, "Physics",
        "How to use the simulation: pg-an trains beside it, sim-ptr and pretrain start from it, and sim-inp "
        "takes its fluxes as inputs. auto is pg-an if there is one.",
        "auto", choices=("auto", "none", "sim-ptr", "sim-inp", "pretrain", "pg-an"),
    )  # fmt: skip
    shift: str = advanced(
        Kind.TEXT, "Shift between years",
        "reweight favours training samples like the target years', da hides the difference, and self-training "
        "fits the target years' own predictions. All three use the target years' drivers.",
        "none", choices=("none", "reweight", "da", "self-training"),
    )  # fmt: skip
    simulation: str | None = advanced(
        Kind.TABLE,
        "Simulation",
        "A crop simulator's output: a long table with Ra, Rh, NEE and, if it has one, yield.",
    )
    gpp_field: str | None = advanced(
        Kind.TEXT, "GPP column", "The driver that is gross primary production. By default one named GPP."
    )
    train_years: str | None = advanced(
        Kind.TEXT, "Training years", "Such as 1984-2015. By default all but the target years, later ones too."
    )
    trend_from: int | None = advanced(
        Kind.INTEGER, "Fit trends from",
        "The first year of the trends, besides the years that have drivers. By default 30 before the target years.",
        limits=(1000, 3000),
    )  # fmt: skip
    exclude: str | None = advanced(
        Kind.TEXT, "Columns to leave out", "Columns of numbers that are no drivers, by commas."
    )
    step: int | None = advanced(
        Kind.INTEGER, "Days per step", "By default daily rows are pooled over 14 days. 1 is the daily form of He et al.",
        limits=(1, 31),
    )  # fmt: skip
    regions: int | None = advanced(
        Kind.INTEGER, "Merged regions", "How many regions to merge the zones into. By default one per 6.6 zones, up to 30.",
        limits=(0, 10_000),
    )  # fmt: skip
    location: str = advanced(
        Kind.TEXT, "Location input", "auto lets the method fair use each zone's position where held-out years gain.",
        "auto", choices=("auto", "off"),
    )  # fmt: skip
    epochs: int = advanced(
        Kind.INTEGER,
        "Base epochs",
        "Epochs of base training, for each network of the ensemble.",
        4,
        limits=(1, 10_000),
    )
    width: int = advanced(
        Kind.INTEGER,
        "Layer width",
        "Units in each dense layer; the LSTM has half as many.",
        64,
        limits=(2, 4096),
    )
    depth: int = advanced(
        Kind.INTEGER,
        "Hidden layers",
        "Dense layers after the LSTM. 0 is the network of He et al.",
        1,
        limits=(0, 32),
    )


@dataclass
class PredictYieldOptions(DeviceOptions, SeriesOptions):
    """Apply a saved yield model to a new year."""

    model: str = option(Kind.FILE, "Model", "A model file written by yield.", required=True)
    years: str | None = option(
        Kind.TEXT, "Years", "The years to predict. By default the latest in the drivers."
    )
    zones: str | None = option(
        Kind.POLYGONS, "Zones", "The zones' polygons, to get the predictions as a layer."
    )


@dataclass
class SampleOptions(SeedOptions):
    """Write a small synthetic scene with a planted regional bias, to try every tool with no download."""

    out: str = option(Kind.OUTPUT, "Folder", "The folder for the files.", required=True)


@dataclass
class CheckOptions(DeviceOptions):
    """Test the installation with a real computation, and name the device."""


COMMANDS: dict[str, type[Options]] = {
    "train": TrainOptions,
    "predict": PredictOptions,
    "audit": AuditOptions,
    "probe": ProbeOptions,
    "generatepartitionings": PartitioningOptions,
    "mergezones": MergeOptions,
    "importproduct": ImportOptions,
    "zonalseries": ZonalOptions,
    "yield": YieldOptions,
    "predictyield": PredictYieldOptions,
    "sampledata": SampleOptions,
    "check": CheckOptions,
}
