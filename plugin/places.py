"""Where results go unless the user says otherwise: somewhere that outlasts QGIS."""

from __future__ import annotations

from itertools import count
from pathlib import Path

from qgis.core import QgsProject
from qgis.PyQt.QtCore import QStandardPaths

RESULTS = "FairSpace results"


def results_home() -> Path:
    """Beside the project or, until that is saved, among the user's documents."""
    documents = QStandardPaths.writableLocation(QStandardPaths.StandardLocation.DocumentsLocation)
    return Path(QgsProject.instance().homePath() or documents, RESULTS)


def unused_path(stem: str, suffix: str = "") -> Path:
    """The first of "train 1", "train 2" and so on that does not exist."""
    home = results_home()
    numbered = (home / f"{stem} {number}{suffix}" for number in count(1))
    return next(path for path in numbered if not path.exists())
