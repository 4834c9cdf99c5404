"""Starts QGIS with no window, with this checkout loaded as the plugin."""

from __future__ import annotations

import sys
from importlib import util
from pathlib import Path
from types import ModuleType
from typing import Any

from qgis.core import QgsApplication, QgsProcessingAlgorithm

ROOT = Path(__file__).parents[1]


def load_package() -> ModuleType:
    """The checkout as `qgis_fairspace`, whatever its folder is called."""
    spec = util.spec_from_file_location("qgis_fairspace", ROOT / "__init__.py")
    package = util.module_from_spec(spec)
    sys.modules["qgis_fairspace"] = package
    spec.loader.exec_module(package)
    return package


def start_qgis() -> tuple[QgsApplication, Any]:
    """The application and the plugin, which the caller must keep."""
    application = QgsApplication([], True)
    application.initQgis()
    sys.path.append(str(Path(QgsApplication.pkgDataPath(), "python", "plugins")))
    plugin = load_package().classFactory(None)
    plugin.initProcessing()
    return application, plugin


def algorithm(name: str) -> QgsProcessingAlgorithm:
    return QgsApplication.processingRegistry().algorithmById(f"fairspace:{name}")
