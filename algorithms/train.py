"""Train fair classifier."""

from __future__ import annotations

from ..plugin.results.looks import Outlines
from ..plugin.running.outputs import Output
from .assessment import BASE_SCORES, DETAILS, HEADLINES, SCORES, ZONE_SCORES
from .command import CommandAlgorithm

PARCELS = Output(
    "PARCELS_OUT",
    label="Classified parcels",
    help="Each parcel with its class, the name of that, and a confidence.",
    file="parcels.gpkg",
    layer="parcels",
    style=Outlines(width=0.15),
    needs="parcels",
    inputs=("parcels",),
)
TRAINING_OUTPUTS = (
    Output(
        "MAP", label="Map", help="The classified map.", file="map.tif", needs="imagery", inputs=("image",)
    ),
    Output(
        "BASE_MAP",
        label="Base map",
        help="The map of the model trained for overall accuracy alone.",
        file="base_map.tif",
        needs="imagery",
        inputs=("image",),
    ),
    Output(
        "CONFIDENCE",
        label="Confidence",
        help="How likely each pixel's class is to be right, in percent.",
        file="confidence.tif",
        needs="imagery",
        inputs=("image",),
    ),
    Output("MODEL", label="Model", help="The model file, for Predict.", file="model.safetensors"),
    Output(
        "SPLIT_MAP",
        label="Split",
        help="Which pixels trained (1), validated (2) and tested (3).",
        file="split.tif",
        needs="imagery",
        inputs=("image",),
        wanted=False,
    ),
)


class Train(CommandAlgorithm):
    """Trains a classifier that serves every place, and scores it zone by zone on held-out labels.

    Pick the imagery, the labels (a raster, or polygons or points with their class field) and, if you have
    them, zones such as counties. The defaults suit most scenes.

    The results folder keeps the map, its confidence, the model, each zone's score and a report.

    Nearly all of the gain over a plain model usually comes from richer inputs and a stronger model, and little
    from fairness training. The log, the results panel and the report give both shares for your run.
    """

    TITLE = "Train fair classifier"
    GROUP = "maps"
    ICON = "train"
    TAGS = "classification,fairness,neural network,crop,land cover,supervised"
    FIRST = ("image", "labels", "class_field", "legend", "zones", "more_labels")
    ADVANCED = ("grids", "method")
    OUTPUTS = (ZONE_SCORES, *TRAINING_OUTPUTS, PARCELS, SCORES, BASE_SCORES, *DETAILS)
    NUMBERS = HEADLINES | {
        "gain.inputs.worst": "Gain of the weakest from inputs",
        "gain.fairness.worst": "Gain of the weakest from fairness training",
    }
    WRITES_FOLDER = True
