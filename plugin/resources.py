"""The plugin's own files and translated text."""

from __future__ import annotations

from pathlib import Path

from qgis.PyQt.QtCore import QCoreApplication
from qgis.PyQt.QtGui import QIcon

ROOT = Path(__file__).parents[1]
RESOURCES = ROOT / "resources"


def tr(text: str) -> str:
    return str(QCoreApplication.translate("FairSpace", text))


def icon_path(name: str) -> str:
    return str(RESOURCES / "icons" / f"{name}.svg")


def icon(name: str) -> QIcon:
    return QIcon(icon_path(name))
