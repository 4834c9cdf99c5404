"""Classify a table of series."""

from __future__ import annotations

from ..plugin.results.looks import Classes
from ..plugin.running.outputs import Output
from .predict import Predict


class PredictFeatures(Predict):
    """Gives each row of a table or layer a class, with a saved model.

    The rows need a field for each of the model's bands, named as in training, such as t01_red or 2018-08-01 B04.
    They come back in the same order, with the fields predicted, predicted_name and confidence.
    """

    TITLE = "Classify a table of series"
    TAGS = "classification,inference,apply,table,points,parcels,time series"
    COMMAND = "predict"
    FIRST = ("model", "features")
    OMITTED = ("image", "min_area", "parcels", "scheduler")
    OUTPUTS = (
        Output(
            "OUTPUT",
            label="Classified rows",
            help="Each row with its class.",
            file="classified.gpkg",
            layer="classified",
            style=Classes("predicted_name"),
        ),
    )
    NUMBERS = {"rows": "Number of rows classified"}
    REQUIRED = ("features",)
