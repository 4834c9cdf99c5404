"""Predict yield with a model."""

from __future__ import annotations

from ..plugin.results.looks import Scores
from ..plugin.running.outputs import Output
from .command import CommandAlgorithm
from .trainyield import BULLETIN, PREDICTIONS


class PredictYield(CommandAlgorithm):
    """Applies a saved yield model to a new year's drivers.

    The tables need the columns, units and identifiers of those that the model was trained on. The forecast is as of
    the date given, or else the model's own, or else as far as the drivers go.
    """

    TITLE = "Predict yield with a model"
    GROUP = "yield"
    ICON = "predict"
    TAGS = "yield,forecast,inference,apply"
    FIRST = ("model", "series", "static", "id_field", "as_of")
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
            inputs=("zones",),
        ),
        Output(
            "DEPARTURE",
            label="Departure from trend",
            help="The same predictions, coloured by how far they lie from each zone's trend.",
            file="predictions.gpkg",
            layer="predictions",
            style=Scores("departure_percent"),
            needs="zones",
            inputs=("zones",),
        ),
        *BULLETIN,
    )
    NUMBERS = {"rows": "Number of predictions"}
    WRITES_FOLDER = True
