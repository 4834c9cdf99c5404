"""Train fair classifier."""

from __future__ import annotations

from ..plugin.outputs import Output
from .assessment import BASE_SCORES, HEADLINES, REPORT, SCORES, details
from .command import CommandAlgorithm

TRAINING_OUTPUTS = (
    Output("MAP", "Map", "The classified map.", "map.tif"),
    Output(
        "BASE_MAP", "Base map", "The map of the model trained for overall accuracy alone.", "base_map.tif"
    ),
    Output("MODEL", "Model", "The model file, for Predict.", "model.safetensors"),
    REPORT,
    Output(
        "SPLIT_MAP",
        "Split",
        "Which pixels trained (1), validated (2) and tested (3).",
        "split.tif",
        wanted=False,
    ),
    *details(wanted=False),
)


class Train(CommandAlgorithm):
    """Trains a classifier that serves every place, and scores it zone by zone on held-out labels.

    Pick the imagery, the labels (a raster, or polygons or points with their class field) and, if you have
    them, zones such as counties. The defaults suit most scenes.

    You get two maps and two score layers on one colour scale: for a base model trained for overall accuracy
    alone, and for the fair model. Hatched partitions have too few test labels to be assessed.
    """

    TITLE, GROUP, ICON = "Train fair classifier", "maps", "train"
    TAGS = "classification,fairness,neural network,crop,land cover,supervised"
    FIRST = ("image", "labels", "class_field", "zones", "grids", "method")
    OUTPUTS = (SCORES, BASE_SCORES, *TRAINING_OUTPUTS)
    NUMBERS = HEADLINES
    WRITES_FOLDER = True
