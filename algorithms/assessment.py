"""The outputs that every algorithm which scores partitions has."""

from __future__ import annotations

from ..plugin.outputs import Output

SCORES = Output(
    "OUTPUT",
    "Scores",
    "Each partition's held-out score. Tick another partitioning in the legend to see it.",
    "scores.gpkg",
    "scores",
    "score",
)
BASE_SCORES = Output(
    "BASE_SCORES",
    "Base scores",
    "The same layer, coloured by the base model's score on the same scale.",
    "scores.gpkg",
    "scores",
    "base_score",
)
REPORT = Output("REPORT", "Report", "The findings, as a page.", "report.html")
REPORT_JSON = Output(
    "REPORT_JSON", "Report as JSON", "Every figure of the report.", "report.json", wanted=False
)


def details(wanted: bool) -> tuple[Output, ...]:
    """`wanted` says whether the layers among them are made by default."""
    return (
        Output(
            "HOT_SPOTS",
            "Hot spots",
            "Significantly poor regions, found with no partitioning.",
            "scores.gpkg",
            "hot_spots",
            "#cc3311",
            wanted,
        ),
        Output(
            "REDRAWN",
            "Fairest and least fair grid",
            "The shifted and rotated grids that disagree most.",
            "scores.gpkg",
            "redrawn",
            "score",
            False,
        ),
        Output(
            "LOCAL_SCORE",
            "Local accuracy",
            "A smooth raster of accuracy, or of RMSE.",
            "local_score.tif",
            style=".qml",
            wanted=wanted,
        ),
        Output(
            "AREAS",
            "Areas",
            "Mapped against true hectares, per class and zone.",
            "scores.gpkg",
            "areas",
            wanted=wanted,
        ),
        Output(
            "CLASS_SCORES",
            "Class scores",
            "Precision, recall and F1, per class and partition.",
            "scores.gpkg",
            "class_scores",
            wanted=False,
        ),
        REPORT_JSON,
    )


_MEASURES = {
    "overall": "Overall score",
    "worst": "Worst partition",
    "spread": "Spread",
    "noise_floor": "Noise floor",
    "p_value": "p-value",
}
HEADLINES = _MEASURES | {
    f"base.{key}": f"{_MEASURES[key]} of the base" for key in ("overall", "worst", "spread")
}
