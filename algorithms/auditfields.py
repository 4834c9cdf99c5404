"""Audit predictions in a field."""

from __future__ import annotations

from ..plugin.resources import tr
from ..plugin.running.parameters import Flag, set_flag
from .assessment import AUDIT_DETAILS, DETAILS, HEADLINES, SCORES, VERDICTS, ZONE_SCORES
from .command import CommandAlgorithm


class AuditFields(CommandAlgorithm):
    """Finds where predictions are worse, from points or polygons that hold both the truth and the prediction.

    The two fields may hold classes or numbers. You get each zone's score with its interval, hot spots that need
    no zones, a print layout and a report.
    """

    TITLE = "Audit predictions in a field"
    GROUP = "maps"
    ICON = "audit"
    TAGS = "accuracy,assessment,validation,rmse,regression,table"
    COMMAND = "audit"
    FIRST = ("labels", "class_field", "predicted_field", "legend", "zones", "threshold")
    ADVANCED = ("grids",)
    OMITTED = ("map", "base_map", "split", "scheduler")
    REQUIRED = ("class_field", "predicted_field")
    OUTPUTS = (ZONE_SCORES, SCORES, *DETAILS, *AUDIT_DETAILS)
    NUMBERS = HEADLINES | VERDICTS
    WRITES_FOLDER = True

    def add_parameters(self, option: str) -> None:
        super().add_parameters(option)
        if option == "labels":
            self.removeParameter("LABEL_RASTER")
            features = self.parameterDefinition("LABEL_FEATURES")
            features.setDescription(tr("Points or polygons"))
            set_flag(features, Flag.Optional, False)
