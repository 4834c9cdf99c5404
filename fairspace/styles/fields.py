"""What the fields of a score layer are called where a person reads them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

Rows = Sequence[Mapping[str, Any]]

# The numeric fields that a layer can be coloured by.
FORECASTS = ("predicted", "departure_percent")
VIEWS = ("score", "base_score", "change", *FORECASTS)
DIFFERENCES = ("change", "departure_percent")
# The fields that a style reads from a layer's rows. Any but the first may be absent.
ROW_FIELDS = ("partitioning", "score_name", "status", "verdict", "coverage", "why", "unit", "as_of", *VIEWS)
FLAGGED = "significantly worse"
ALIASES = {
    "partitioning": "Partitioning",
    "partition": "Partition",
    "label": "Name",
    "score_name": "Kind of score",
    "samples": "Test samples",
    "units": "Independent test units",
    "coverage": "Share of the zone assessed",
    "score": "Score",
    "score_low": "Score, 95% interval from",
    "score_high": "Score, 95% interval to",
    "verdict": "Verdict",
    "more_points": "More points needed to decide",
    "sharp_score": "Sharper estimate of the score",
    "sharp_low": "Sharper estimate, 95% interval from",
    "sharp_high": "Sharper estimate, 95% interval to",
    "base_score": "Base score",
    "change": "Change from base",
    "change_low": "Change, 95% interval from",
    "change_high": "Change, 95% interval to",
    "status": "Status",
    "p_below": "p, worse than the whole",
    "detectable_gap": "Smallest gap the data could show",
    "class_mix_gap": "Accuracy gap from class mix",
    "adjusted_gap": "Accuracy gap on the same classes",
    "cause": "Cause of the gap",
    "why": "Why",
    "bias": "Mean signed error",
    "low": "90% interval from",
    "high": "90% interval to",
    "pooled_trend": "Trend with pooled slope",
    "departure": "Departure from trend",
    "departure_percent": "Departure from trend, %",
    "as_of": "As of",
    "unit": "Unit of yield",
    "novelty": "How unusual the season is",
    "beyond_experience": "Outside all experience",
    "details": "Classes and confusions (JSON)",
}


def score_name(rows: Rows) -> str:
    return (rows[0].get("score_name") or "") if rows else ""


def legend_title(rows: Rows, view: str = "score") -> str:
    """What the colours mean, such as "Weighted F1"."""
    name = score_name(rows) or "score"
    as_of = _stated(" as of", rows, "as_of")
    titles = {
        "score": name,
        "base_score": f"{name} of the base",
        "change": f"change in {name}",
        "verdict": f"verdict on {name}",
        "predicted": f"predicted yield{_stated(' in', rows, 'unit')}{as_of}",
        "departure_percent": f"departure from trend in %{as_of}",
    }
    title = titles[view]
    return title[0].upper() + title[1:]


def _stated(lead: str, rows: Rows, field: str) -> str:
    value = rows[0].get(field) if rows else None
    return f"{lead} {value}" if value else ""
