"""Audit a map."""

from __future__ import annotations

from .assessment import HEADLINES, REPORT, SCORES, details
from .command import CommandAlgorithm


class Audit(CommandAlgorithm):
    """Finds where an existing map is worse, and whether that is more than chance. Needs no training.

    Give the classified raster and reference labels. Or leave the map out, and name a prediction field of the
    labels, which may hold classes or numbers.

    You get each partition's score with its interval, hot spots that need no partitioning, a smooth local
    accuracy, each class's mapped and true area, and a report.
    """

    TITLE, GROUP, ICON = "Audit a map", "maps", "audit"
    TAGS = "accuracy,assessment,validation,bias,fairness,area,hot spot"
    FIRST = ("map", "labels", "class_field", "predicted_field", "zones", "grids")
    OUTPUTS = (SCORES, REPORT, *details(wanted=True))
    NUMBERS = HEADLINES
    WRITES_FOLDER = True
