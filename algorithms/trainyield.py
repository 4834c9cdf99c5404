"""Train fair yield model."""

from __future__ import annotations

from ..plugin.outputs import Output
from .assessment import BASE_SCORES, HEADLINES, REPORT, REPORT_JSON, SCORES
from .command import CommandAlgorithm

PREDICTIONS = Output(
    "PREDICTIONS",
    "Predictions as a table",
    "Each zone's predicted yield, with its 90% interval.",
    "predictions.csv",
)


class TrainYield(CommandAlgorithm):
    """Predicts each zone's yield in the target years from its season's drivers, and scores it zone by zone.

    Give long tables of drivers (weather, NDVI), past yields and the zones' polygons, all with one identifier.
    The network learns what each zone's trend leaves, and the report shows the plain trend beside it.

    The target years need no yields yet. An as-of date cuts every year at the same day, for a forecast within
    the season.
    """

    TITLE, GROUP, ICON = "Train fair yield model", "yield", "train"
    TAGS = "yield,forecast,regression,lstm,county,pg-an"
    COMMAND = "yield"
    FIRST = ("series", "static", "yields", "id_field", "yield_field", "zones", "test_years", "as_of")
    OUTPUTS = (
        SCORES,
        BASE_SCORES,
        Output(
            "PREDICTED",
            "Predicted yields",
            "The predictions on the zones, one partitioning per year.",
            "scores.gpkg",
            "predictions",
            "predicted",
        ),
        PREDICTIONS,
        Output("MODEL", "Model", "The model file, for Predict yield.", "model.safetensors"),
        REPORT,
        REPORT_JSON,
    )
    NUMBERS = HEADLINES | {"forecast.trend.overall": "RMSE of the plain trend"}
    WRITES_FOLDER = True
