"""Every option's name, default, range and help. The command line and Processing are both made from these.

QGIS imports this module, so it uses the standard library alone and runs on Python 3.9.
"""

from __future__ import annotations

import os
from dataclasses import dataclass, field, fields
from enum import Enum, auto
from typing import Any

from .errors import InputError


class Kind(Enum):
    """What an option holds."""

    RASTER = auto()
    LABELS = auto()  # A raster or a vector layer.
    TABLE = auto()
    POLYGONS = auto()
    FIELD = auto()
    CHOICE_OR_RASTER = auto()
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

    @classmethod
    def paths(cls) -> list[str]:
        """The options that always name files."""
        plain = (Kind.FIELD, Kind.TEXT, Kind.INTEGER, Kind.NUMBER, Kind.FLAG)
        return [name for name, spec in cls.specs().items() if spec.kind not in plain]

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
        "the other methods and 0.02 for probes.",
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
    "generatepartitionings": PartitioningOptions,
    "mergezones": MergeOptions,
    "sampledata": SampleOptions,
    "check": CheckOptions,
}
