"""What a layer remembers of its run: the report, what that concluded, and the inputs."""

from __future__ import annotations

import html
import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from qgis.core import QgsMapLayer

REPORT_FILE = "report.html"
REPORT_PROPERTY = "fairspace/report"
FINDING_PROPERTY = "fairspace/finding"
ORIGIN_PROPERTY = "fairspace/origin"


def report_of(layer: QgsMapLayer) -> Path | None:
    """Where the algorithm put it or, in a results folder, beside the layer's file."""
    places = (Path(layer.customProperty(REPORT_PROPERTY, "")), folder_of(layer) / REPORT_FILE)
    return next((place for place in places if place.suffix == ".html" and place.is_file()), None)


def finding_in(report: dict[str, Any]) -> str:
    """A run's conclusions, and then what to do next, a line each. Release 0.2.0 has only a `finding`."""
    lines = [*report.get("conclusions", ()), *report.get("next_steps", ())]
    return "\n".join(lines) or str(report.get("finding", ""))


def finding_of(layer: QgsMapLayer) -> str:
    """Empty if it cannot be found."""
    if finding := layer.customProperty(FINDING_PROPERTY, ""):
        return str(finding)
    if not layer.source().partition("|")[0].endswith("scores.gpkg"):
        return ""
    try:
        return finding_in(json.loads((folder_of(layer) / "report.json").read_bytes()))
    except (OSError, ValueError, AttributeError):
        return ""


def as_html(finding: str) -> str:
    headline, *rest = html.escape(finding).split("\n")
    return (
        f"<p><b>{headline}</b></p>" + "".join(f"<p>{line}</p>" for line in rest)
        if rest
        else f"<p>{headline}</p>"
    )


def folder_of(layer: QgsMapLayer) -> Path:
    return Path(layer.source().partition("|")[0]).parent


@dataclass(frozen=True)
class Origin:
    """The algorithm that made a layer, and the parameters that its user set."""

    algorithm: str = ""
    inputs: dict[str, Any] = field(default_factory=dict)

    def store_in(self, layer: QgsMapLayer) -> None:
        layer.setCustomProperty(ORIGIN_PROPERTY, json.dumps([self.algorithm, self.inputs]))


def origin_of(layer: QgsMapLayer) -> Origin:
    return Origin(*json.loads(layer.customProperty(ORIGIN_PROPERTY, "") or "[]"))
