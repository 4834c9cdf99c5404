"""Train fair classifier."""

from __future__ import annotations

from ..plugin.running.outputs import Output
from .assessment import BASE_SCORES, DETAILS, HEADLINES, SCORES, ZONE_SCORES
from .command import CommandAlgorithm

TRAINING_OUTPUTS = (
    Output("MAP", label="Map", help="The classified map.", file="map.tif"),
    Output(
        "BASE_MAP",
        label="Base map",
        help="The map of the model trained for overall accuracy alone.",
        file="base_map.tif",
    ),
    Output("MODEL", label="Model", help="The model file, for Predict.", file="model.safetensors"),
    Output(
        "SPLIT_MAP",
        label="Split",
        help="Which pixels trained (1), validated (2) and tested (3).",
        file="split.tif",
        wanted=False,
    ),
)


class Train(CommandAlgorithm):
    """Trains a classifier that serves every place, and scores it zone by zone on held-out labels.

    Pick the imagery, the labels (a raster, or polygons or points with their class field) and, if you have
    them, zones such as counties. The defaults suit most scenes.

    The results folder keeps the map, the model, each zone's score and a report. The report and the results
    panel say how much of the gain over a plain model came from richer inputs, and how much from fairness training.
    """

    TITLE = "Train fair classifier"
    GROUP = "maps"
    ICON = "train"
    TAGS = "classification,fairness,neural network,crop,land cover,supervised"
    FIRST = ("image", "labels", "class_field", "legend", "zones")
    ADVANCED = ("grids", "method")
    OUTPUTS = (ZONE_SCORES, *TRAINING_OUTPUTS, SCORES, BASE_SCORES, *DETAILS)
    NUMBERS = HEADLINES
    WRITES_FOLDER = True
