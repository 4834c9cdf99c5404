"""Audit a map."""

from __future__ import annotations

from ..plugin.running.arguments import Arguments
from ..plugin.running.parameters import Flag, set_flag
from ..plugin.running.presentation import short_name
from .assessment import AUDIT_DETAILS, DETAILS, HEADLINES, SCORES, VERDICTS, ZONE_SCORES
from .base import Values
from .command import CommandAlgorithm


class Audit(CommandAlgorithm):
    """Finds where an existing map is worse, and whether it is good enough in each zone. Needs no training.

    Give the classified raster, reference labels (a raster, or polygons or points with their class field) and
    your zones. A sample from "Draw a reference sample" needs no class field. With a threshold, each zone gets a
    verdict: pass, fail or undecided.

    You get each zone's score with its interval, hot spots that need no zones, each class's mapped and true
    hectares, a print layout and a report.
    """

    TITLE = "Audit a map"
    GROUP = "maps"
    ICON = "audit"
    TAGS = "accuracy,assessment,validation,bias,fairness,area,hot spot,verdict,sign-off"
    FIRST = ("map", "labels", "class_field", "legend", "zones", "threshold")
    ADVANCED = ("grids", "predicted_field")
    OUTPUTS = (ZONE_SCORES, SCORES, *DETAILS, *AUDIT_DETAILS)
    NUMBERS = HEADLINES | VERDICTS
    WRITES_FOLDER = True

    def prepare_dialog(self) -> None:
        """Predictions in a field have a dialog of their own, so here the map is required."""
        super().prepare_dialog()
        set_flag(self.parameterDefinition("MAP"), Flag.Optional, False)
        for name in ("PREDICTED_FIELD", "BASE_FIELD"):
            set_flag(self.parameterDefinition(name), Flag.Hidden)

    def read_values(self, arguments: Arguments) -> Values:
        """The report calls the maps what the project calls them."""
        values = super().read_values(arguments)
        for option, parameter in {"map_name": "MAP", "base_name": "BASE_MAP"}.items():
            values[option] = values[option] or short_name(arguments.names.get(parameter, ""))
        return values
