"""Options of the commands that make maps."""

from __future__ import annotations

from dataclasses import dataclass

from .assessment import AssessmentOptions
from .imagery import MatchingOptions
from .labels import TrainingLabelOptions
from .shared import ClusterOptions, GpuOptions, ImageryOptions, NetworkOptions, TrainingSettings
from .spec import Kind, Options, advanced, option


@dataclass(frozen=True)
class ModelChoices:
    """What the user has said of a classifier's inputs, network and training."""

    network: str
    width: int
    depth: int
    loss: str
    score: str
    location: str
    neighbourhood: str
    max_samples: int
    settings: TrainingSettings


@dataclass(repr=False, eq=False)
class ClassifierOptions(NetworkOptions, TrainingLabelOptions, AssessmentOptions, ImageryOptions):
    """For commands that train a classifier on imagery."""

    image: tuple[str, ...] = option(
        Kind.RASTER,
        "Imagery",
        "One or more rasters, stacked as bands in the order given. Leave it out for points whose fields hold "
        "a series, named as t01_red or 2018-08-01 B04.",
        many=True,
    )
    network: str = advanced(
        Kind.TEXT,
        "Network",
        "mlp suits any imagery, and with few labels the method fair improves on it with a blend of other models. lstm "
        "reads a time stack date by date.",
        "mlp",
        choices=("mlp", "lstm"),
    )
    loss: str = advanced(
        Kind.TEXT, "Loss", "The prediction loss.", "cross-entropy", choices=("cross-entropy", "dice")
    )
    split: str = advanced(
        Kind.CHOICE_OR_RASTER,
        "Split",
        "blocks holds out 40% of the area; folds cross-validates by whole fields and refits on all; random is "
        "a 20/20/60 split of pixels; or name a raster of 1 (train), 2 (validation), 3 (test) and 0 (unused). "
        "auto is folds for under 2,000 fields or points, else blocks.",
        "auto",
        choices=("auto", "blocks", "folds", "random"),
    )
    location: str = advanced(
        Kind.TEXT,
        "Location input",
        "auto lets the model use position where validation shows a gain, near its labels, on this imagery only.",
        "auto",
        choices=("auto", "off"),
    )
    neighbourhood: str = advanced(
        Kind.TEXT,
        "Neighbourhood input",
        "auto lets the method fair use the surrounding pixels where validation shows a gain. all gives them to "
        "every model, the base too.",
        "auto",
        choices=("auto", "all", "off"),
    )
    max_samples: int = advanced(
        Kind.INTEGER,
        "Most training samples",
        "The cap on training pixels held in memory. Every test pixel is scored regardless.",
        1_500_000,
        limits=(100, 10**9),
    )

    def model_choices(self) -> ModelChoices:
        return ModelChoices(
            network=self.network,
            width=self.width,
            depth=self.depth,
            loss=self.loss,
            score=self.score,
            location=self.location,
            neighbourhood=self.neighbourhood,
            max_samples=self.max_samples,
            settings=self.training_settings(),
        )


@dataclass(repr=False, eq=False)
class CleanupOptions(Options):
    """For commands that deliver a map."""

    min_area: float | None = advanced(
        Kind.NUMBER,
        "Minimum mapping unit, in hectares",
        "A smaller patch of one class takes the class of the largest patch that it touches.",
        limits=(0, 1e7),
    )
    parcels: str | None = advanced(
        Kind.POLYGONS,
        "Parcels",
        "Polygons that each get one class on the map, and come back as a layer with its name and a confidence.",
    )


@dataclass(repr=False, eq=False)
class TrainOptions(CleanupOptions, ClassifierOptions):
    """Train a base and a fair classifier, map the scene with both, and score each partition."""

    method: str = option(
        Kind.TEXT,
        "Method",
        "fair lifts weak places most: by richer inputs and a stronger model, which give nearly all of its gain, and "
        "then by fairness training where that costs nothing. "
        "referee, reg and adl are the methods of He et al., dro is group DRO, and "
        "base trains for overall accuracy alone.",
        "fair",
        choices=("fair", "referee", "base", "reg", "adl", "dro"),
    )
    smoothing: str = advanced(
        Kind.TEXT,
        "Smoothing",
        "auto lets the method fair smooth the probabilities, keeping edges, where held-out labels show a gain.",
        "auto",
        choices=("auto", "off"),
    )


@dataclass(repr=False, eq=False)
class PredictOptions(CleanupOptions, ClusterOptions, GpuOptions, MatchingOptions, ImageryOptions):
    """Map imagery of any size with a saved model, or classify a table of series."""

    image: tuple[str, ...] = option(
        Kind.RASTER,
        "Imagery",
        "One or more rasters, with the bands that the model was trained on.",
        many=True,
    )
    features: str | None = option(
        Kind.TABLE,
        "Table of series",
        "Instead of imagery: a table or layer with a field for each of the model's bands. Each row gets the fields "
        "predicted, predicted_name and confidence.",
    )
    features_crs: str | None = advanced(
        Kind.TEXT, "CRS of the table", "For a table with x and y columns, such as EPSG:32614."
    )
    model: str = option(Kind.FILE, "Model", "A model file written by train or probe.", required=True)
    location: str = advanced(
        Kind.TEXT,
        "Location input",
        "auto uses position only on the imagery that the model was trained on, near its labels.",
        "auto",
        choices=("auto", "off"),
    )
    confidence: str | None = advanced(
        Kind.OUTPUT, "Confidence", "A GeoTIFF of the probability of each pixel's class, in percent."
    )
    probabilities: str | None = advanced(
        Kind.OUTPUT, "Probabilities", "A GeoTIFF with a band for each class: its probability, in percent."
    )
    parcels_out: str | None = advanced(
        Kind.OUTPUT,
        "Classified parcels",
        "A GeoPackage of the parcels. By default it is written beside the map.",
    )
    unfamiliar: str | None = advanced(
        Kind.OUTPUT,
        "Unfamiliar pixels",
        "A GeoTIFF that is 1 where a pixel is unlike all the training pixels.",
    )
    out: str = option(
        Kind.OUTPUT, "Map", "The GeoTIFF to write; for a table, a GeoPackage or a CSV file.", required=True
    )
