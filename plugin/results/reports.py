"""Finds the report that a score layer belongs to, and what it concluded."""

from __future__ import annotations

import json
from pathlib import Path

from qgis.core import QgsMapLayer

REPORT_FILE = "report.html"
REPORT_PROPERTY = "fairspace/report"
FINDING_PROPERTY = "fairspace/finding"


def report_of(layer: QgsMapLayer) -> Path | None:
    """Where the algorithm put it or, in a results folder, beside the layer's file."""
    places = (Path(layer.customProperty(REPORT_PROPERTY, "")), _folder(layer) / REPORT_FILE)
    return next((place for place in places if place.suffix == ".html" and place.is_file()), None)


def finding_of(layer: QgsMapLayer) -> str:
    """The run's conclusion in a few sentences; empty if it cannot be found."""
    if finding := layer.customProperty(FINDING_PROPERTY, ""):
        return str(finding)
    if not layer.source().partition("|")[0].endswith("scores.gpkg"):
        return ""
    try:
        return str(json.loads((_folder(layer) / "report.json").read_bytes())["finding"])
    except (OSError, ValueError, KeyError):
        return ""


def _folder(layer: QgsMapLayer) -> Path:
    return Path(layer.source().partition("|")[0]).parent
