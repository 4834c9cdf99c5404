"""The outputs that every algorithm which scores partitions has."""

from __future__ import annotations

from ..plugin.results.looks import Outlines, Scores
from ..plugin.running.outputs import Output

ZONE_SCORES = Output(
    "ZONE_SCORES",
    label="Zone scores",
    help="One feature for each of your zones and nothing else, cut to the part that was assessed.",
    file="scores.gpkg",
    layer="zones",
    style=Scores(),
)
ZONE_OUTLINES = Output(
    "ZONE_OUTLINES",
    label="Zone borders",
    help="The whole outline of each zone, to draw above the scores and the map.",
    file="scores.gpkg",
    layer="zone_outlines",
    style=Outlines("#444444", width=0.25),
)
SCORES = Output(
    "OUTPUT",
    label="All partitionings",
    help="Each partition's held-out score, for the zones and every grid. Tick one in the legend to see it.",
    file="scores.gpkg",
    layer="scores",
    style=Scores("score"),
)
BASE_SCORES = Output(
    "BASE_SCORES",
    label="Base scores",
    help="All partitionings, coloured by the base model's score on the same scale.",
    file="scores.gpkg",
    layer="scores",
    style=Scores("base_score"),
    wanted=False,
)
REPORT = Output("REPORT", label="Report", help="The findings, as a page.", file="report.html")
REPORT_JSON = Output(
    "REPORT_JSON",
    label="Report as JSON",
    help="Every figure of the report.",
    file="report.json",
    wanted=False,
)
HOT_SPOTS = Output(
    "HOT_SPOTS",
    label="Hot spots",
    help="Significantly poor regions, found with no partitioning.",
    file="scores.gpkg",
    layer="hot_spots",
    style=Outlines("#ee22cc"),
)
REDRAWN = Output(
    "REDRAWN",
    label="Fairest and least fair grid",
    help="The shifted and rotated grids that disagree most.",
    file="scores.gpkg",
    layer="redrawn",
    style=Scores("score"),
    wanted=False,
    needs="more test labels",
)
LOCAL_SCORE = Output(
    "LOCAL_SCORE",
    label="Local accuracy",
    help="A smooth raster of accuracy, or of RMSE.",
    file="local_score.tif",
)
AREAS = Output(
    "AREAS",
    label="Areas",
    help="Mapped against true hectares, per class and zone.",
    file="scores.gpkg",
    layer="areas",
    needs="a map with a CRS",
)
AREAS_TABLE = Output(
    "AREAS_TABLE",
    label="Areas as CSV",
    help="The same hectares, for a spreadsheet.",
    file="areas.csv",
    wanted=False,
    needs="a map with a CRS",
)
CLASS_SCORES = Output(
    "CLASS_SCORES",
    label="Class scores",
    help="Precision, recall and F1, per class and partition.",
    file="scores.gpkg",
    layer="class_scores",
    wanted=False,
    needs="classes, not numbers",
)
ACCURACY = Output(
    "ACCURACY",
    label="Class accuracy",
    help="User's and producer's accuracy of each class, with intervals.",
    file="scores.gpkg",
    layer="accuracy",
    needs="classes, not numbers",
)
CONFUSION = Output(
    "CONFUSION",
    label="Confusion matrix",
    help="A row for each pair of mapped and true class.",
    file="scores.gpkg",
    layer="confusion",
    needs="classes, not numbers",
)
WORSE_SPOTS = Output(
    "WORSE_SPOTS",
    label="Where one map is worse",
    help="Regions in which one of two maps is significantly worse than the other.",
    file="scores.gpkg",
    layer="worse_spots",
    style=Outlines("#ff8c00"),
    needs="a second map to compare with",
    inputs=("base_map", "base_field"),
)
DETAILS = (
    ZONE_OUTLINES,
    HOT_SPOTS,
    REDRAWN,
    LOCAL_SCORE,
    AREAS,
    AREAS_TABLE,
    CLASS_SCORES,
    REPORT,
    REPORT_JSON,
)
AUDIT_DETAILS = (WORSE_SPOTS, ACCURACY, CONFUSION)

HEADLINES = {
    "overall": "Overall score",
    "worst": "Worst partition",
    "spread": "Spread",
    "noise_floor": "Noise floor",
    "p_value": "p-value",
    "zones.worst": "Worst zone",
    "base.overall": "Overall score of the base",
    "base.worst": "Worst partition of the base",
    "base.spread": "Spread of the base",
}
VERDICTS = {
    "signoff.passed": "Zones that pass",
    "signoff.failed": "Zones that fail",
    "signoff.undecided": "Zones undecided",
}
