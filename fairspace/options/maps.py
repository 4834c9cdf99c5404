"""Options of the commands that make maps."""

from __future__ import annotations

from dataclasses import dataclass

from .assessment import AssessmentOptions
from .imagery import MatchingOptions
from .shared import ClusterOptions, GpuOptions, ImageryOptions, NetworkOptions
from .spec import Kind, advanced, option


@dataclass(repr=False, eq=False)
class ClassifierOptions(NetworkOptions, AssessmentOptions, ImageryOptions):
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
        "mlp suits any imagery; lstm reads a time stack date by date.",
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


@dataclass(repr=False, eq=False)
class TrainOptions(ClassifierOptions):
    """Train a base and a fair classifier, map the scene with both, and score each partition."""

    method: str = option(
        Kind.TEXT,
        "Method",
        "fair lifts weak places most. referee, reg and adl are the methods of He et al., dro is group DRO, and "
        "base trains for overall accuracy alone.",
        "fair",
        choices=("fair", "referee", "base", "reg", "adl", "dro"),
    )


@dataclass(repr=False, eq=False)
class PredictOptions(ClusterOptions, GpuOptions, MatchingOptions, ImageryOptions):
    """Map imagery of any size with a saved model."""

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
    unfamiliar: str | None = advanced(
        Kind.OUTPUT,
        "Unfamiliar pixels",
        "A GeoTIFF that is 1 where a pixel is unlike all the training pixels.",
    )
    out: str = option(Kind.OUTPUT, "Map", "The GeoTIFF to write.", required=True)
