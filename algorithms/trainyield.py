"""Train fair yield model."""

from __future__ import annotations

from ..plugin.results.looks import Scores
from ..plugin.running.outputs import Output
from .assessment import BASE_SCORES, HEADLINES, REPORT, REPORT_JSON, SCORES, ZONE_OUTLINES, ZONE_SCORES
from .command import CommandAlgorithm

PREDICTIONS = Output(
    "PREDICTIONS",
    label="Predictions as a table",
    help="Each zone's predicted yield, with its 90% interval.",
    file="predictions.csv",
)
BULLETIN = (
    Output(
        "BULLETIN",
        label="Bulletin",
        help="The forecast's maps and totals, its course through the season, and a backtest.",
        file="bulletin.html",
    ),
    Output(
        "TOTALS",
        label="Totals by region",
        help="Yield and production for the whole and for larger regions, with 90% intervals.",
        file="totals.csv",
    ),
    Output(
        "THROUGH_SEASON",
        label="Forecasts through the season",
        help="Each zone's and region's forecast as it stood on earlier dates.",
        file="through_season.csv",
    ),
    Output(
        "BACKTEST",
        label="Backtest",
        help="The RMSE of each held-out year on each date, beside the trend's.",
        file="backtest.csv",
    ),
)


class TrainYield(CommandAlgorithm):
    """Predicts each zone's yield in the target years from its season's drivers, and scores it zone by zone.

    Give long tables of drivers (weather, NDVI), past yields and the zones' polygons, all with one identifier.
    The network learns what each zone's trend leaves, and the report shows the plain trend beside it.

    The target years need no yields yet. An as-of date gives a forecast within the season, and the same model
    serves every other date. For a crop that grows across New Year, give the season's start.
    """

    TITLE = "Train fair yield model"
    GROUP = "yield"
    ICON = "train"
    TAGS = "yield,forecast,regression,lstm,county,pg-an"
    COMMAND = "yield"
    FIRST = (
        "series",
        "static",
        "yields",
        "id_field",
        "yield_field",
        "zones",
        "test_years",
        "as_of",
        "season_start",
    )
    OUTPUTS = (
        ZONE_SCORES,
        ZONE_OUTLINES,
        SCORES,
        BASE_SCORES,
        Output(
            "PREDICTED",
            label="Predicted yields",
            help="The predictions on the zones, one partitioning per year.",
            file="scores.gpkg",
            layer="predictions",
            style=Scores("predicted"),
        ),
        Output(
            "DEPARTURE",
            label="Departure from trend",
            help="The same predictions, coloured by how far they lie from each zone's trend.",
            file="scores.gpkg",
            layer="predictions",
            style=Scores("departure_percent"),
        ),
        PREDICTIONS,
        *BULLETIN,
        Output("MODEL", label="Model", help="The model file, for Predict yield.", file="model.safetensors"),
        REPORT,
        REPORT_JSON,
    )
    NUMBERS = HEADLINES | {"forecast.trend.overall": "RMSE of the plain trend"}
    WRITES_FOLDER = True
