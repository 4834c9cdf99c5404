"""The Processing providers: the algorithms, and the ready-made models that chain them."""

from __future__ import annotations

from typing import Any

from processing.core.ProcessingConfig import ProcessingConfig, Setting
from qgis.core import QgsProcessingModelAlgorithm, QgsProcessingProvider
from qgis.PyQt.QtCore import pyqtSignal
from qgis.PyQt.QtGui import QIcon

from ..algorithms import ALGORITHMS
from .engine import CPU_ONLY, SETTING
from .resources import RESOURCES, icon, icon_path, tr

GEOTIFF = ("tif", "tiff")


class Provider(QgsProcessingProvider):
    """What the two share."""

    def icon(self) -> QIcon:
        return icon("fairspace")

    def svgIconPath(self) -> str:
        return icon_path("fairspace")

    def supportedOutputRasterLayerExtensions(self) -> list[str]:
        return list(GEOTIFF)

    def supportedOutputRasterLayerFormatAndExtensions(self) -> list[Any]:
        """QGIS 4 asks this instead. The type of a pair differs between its releases, so QGIS's own are kept."""
        pairs = super().supportedOutputRasterLayerFormatAndExtensions()
        return [pair for pair in pairs if (pair[1] if isinstance(pair, tuple) else pair.extension) in GEOTIFF]


class AlgorithmProvider(Provider):
    """The provider `fairspace`."""

    engine_missing = pyqtSignal()
    engine_ready = pyqtSignal()

    def id(self) -> str:
        return "fairspace"

    def name(self) -> str:
        return "FairSpace"

    def load(self) -> bool:
        ProcessingConfig.settingIcons[self.name()] = self.icon()
        python = Setting(self.name(), SETTING, tr("The engine's Python"), "", valuetype=Setting.FILE)
        cpu_only = Setting(self.name(), CPU_ONLY, tr("Use the CPU unless a run names another device"), False)
        for setting in (python, cpu_only):
            ProcessingConfig.addSetting(setting)
            setting.read()
        self.refreshAlgorithms()
        return True

    def unload(self) -> None:
        for name in (SETTING, CPU_ONLY):
            ProcessingConfig.settings.pop(name, None)
        ProcessingConfig.settingIcons.pop(self.name(), None)

    def loadAlgorithms(self) -> None:
        for algorithm in ALGORITHMS:
            self.addAlgorithm(algorithm())


class ModelProvider(Provider):
    """Apart from the algorithms, because a model can be read only once those are registered."""

    def id(self) -> str:
        return "fairspace_models"

    def name(self) -> str:
        return tr("FairSpace workflows")

    def loadAlgorithms(self) -> None:
        for path in sorted((RESOURCES / "models").glob("*.model3")):
            model = QgsProcessingModelAlgorithm()
            model.fromFile(str(path))
            model.setSourceFilePath(str(path))
            self.addAlgorithm(model)
