"""These tests run on a Windows Python, which has no QGIS. The plugin's launcher gets the little of it that it needs."""

import sys
from importlib import util
from pathlib import Path
from unittest.mock import MagicMock

ROOT = Path(__file__).parents[2]

if sys.platform != "win32":
    collect_ignore_glob = ["*"]
else:
    qgis = MagicMock()
    qgis.QgsSettings().value = lambda key, default, kind: default
    qgis.QCoreApplication.translate = lambda context, text: text
    for name in ("qgis", "qgis.core", "qgis.PyQt", "qgis.PyQt.QtCore", "qgis.PyQt.QtGui"):
        sys.modules[name] = qgis
    spec = util.spec_from_file_location("qgis_fairspace", ROOT / "__init__.py")
    sys.modules["qgis_fairspace"] = util.module_from_spec(spec)
