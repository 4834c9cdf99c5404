"""The Processing providers: the algorithms, and the ready-made models that chain them."""

from __future__ import annotations

from processing.core.ProcessingConfig import ProcessingConfig, Setting
from qgis.core import QgsProcessingModelAlgorithm, QgsProcessingProvider
from qgis.PyQt.QtCore import pyqtSignal
from qgis.PyQt.QtGui import QIcon

from ..algorithms import ALGORITHMS
from .engine import SETTING
from .resources import RESOURCES, icon, icon_path, tr


class Provider(QgsProcessingProvider):
    """What the two share."""

    def icon(self) -> QIcon:
        return icon("fairspace")

    def svgIconPath(self) -> str:
        return icon_path("fairspace")

    def supportedOutputRasterLayerExtensions(self) -> list[str]:
        return ["tif", "tiff"]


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
        setting = Setting(self.name(), SETTING, tr("The engine's Python"), "", valuetype=Setting.FILE)
        ProcessingConfig.addSetting(setting)
        setting.read()
        self.refreshAlgorithms()
        return True

    def unload(self) -> None:
        ProcessingConfig.settings.pop(SETTING, None)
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
