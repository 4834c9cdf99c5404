"""What a dialog does beyond QGIS's own: it suggests a lasting place and the imagery, and says what is needed."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from qgis.core import (
    QgsProcessingAlgorithm,
    QgsProcessingOutputLayerDefinition,
    QgsProject,
    QgsProperty,
    QgsRasterLayer,
)
from qgis.PyQt.QtCore import QTimer
from qgis.PyQt.QtWidgets import QApplication, QLabel

from ..places import unused_path

# Each is optional to QGIS only because another can stand in for it.
NEEDED = (
    "IMAGES",
    "LABEL_RASTER",
    "LABEL_FEATURES",
    "CLASS_FIELD",
    "AREA_RASTER",
    "AREA_FEATURES",
    "PRODUCT",
    "FOLDER",
    "SIZE",
)


@dataclass(frozen=True)
class Suggestion:
    """The path that a dialog's destination opens with."""

    parameter: str
    stem: str
    suffix: str
    shown: Path

    @classmethod
    def of(cls, algorithm: QgsProcessingAlgorithm, parameter: str, suffix: str = "") -> Suggestion:
        path = unused_path(algorithm.name(), suffix)
        algorithm.parameterDefinition(parameter).setGuiDefaultValueOverride(str(path))
        return cls(parameter, algorithm.name(), suffix, path)

    def unused(self, parameters: dict[str, Any]) -> dict[str, Any]:
        """A second run from the same dialog gets the next number, and so replaces nothing."""
        given: Any = parameters.get(self.parameter)
        is_layer = isinstance(given, QgsProcessingOutputLayerDefinition)
        path = given.sink.staticValue() if is_layer else given
        if not (isinstance(path, str) and Path(path) == self.shown and self.shown.exists()):
            return parameters
        fresh = str(unused_path(self.stem, self.suffix))
        if not is_layer:
            return parameters | {self.parameter: fresh}
        moved = QgsProcessingOutputLayerDefinition(given)
        moved.sink = QgsProperty.fromValue(fresh)
        return parameters | {self.parameter: moved}


def suggest_imagery(algorithm: QgsProcessingAlgorithm) -> None:
    """Only where there is no choice to make: the project has one raster of several bands."""
    layers = QgsProject.instance().mapLayers().values()
    stacks = [one for one in layers if isinstance(one, QgsRasterLayer) and one.bandCount() > 1]
    parameter = algorithm.parameterDefinition("IMAGES")
    if parameter is not None and len(stacks) == 1:
        parameter.setGuiDefaultValueOverride([stacks[0].id()])


def unmark_needed(algorithm: QgsProcessingAlgorithm) -> None:
    """QGIS adds "[optional]" to their labels as it builds the dialog, and has no setting for that."""
    parameters = filter(None, map(algorithm.parameterDefinition, NEEDED))
    by_tip = {parameter.toolTip(): parameter.description() for parameter in parameters}

    def relabel() -> None:
        for widget in QApplication.allWidgets():
            if isinstance(widget, QLabel) and widget.toolTip() in by_tip:
                widget.setText(by_tip[widget.toolTip()])

    QTimer.singleShot(0, relabel)
