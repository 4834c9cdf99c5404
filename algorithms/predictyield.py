"""Predict yield with a model."""

from __future__ import annotations

from ..plugin.results.looks import Scores
from ..plugin.running.outputs import Output
from .command import CommandAlgorithm
from .trainyield import PREDICTIONS


class PredictYield(CommandAlgorithm):
    """Applies a saved yield model to a new year's drivers.

    The tables need the columns, units and identifiers of those that the model was trained on. A model trained
    with an as-of date reads the new year only up to that day.
    """

    TITLE = "Predict yield with a model"
    GROUP = "yield"
    ICON = "predict"
    TAGS = "yield,forecast,inference,apply"
    FIRST = ("model", "series", "static", "id_field")
    OUTPUTS = (
        PREDICTIONS,
        Output(
            "PREDICTED",
            label="Predicted yields",
            help="The predictions on the zones, if zones are given.",
            file="predictions.gpkg",
            layer="predictions",
            style=Scores("predicted"),
            needs="zones",
        ),
    )
    NUMBERS = {"rows": "Number of predictions"}
    WRITES_FOLDER = True
