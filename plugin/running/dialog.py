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
        is_main = parameter.startswith("OUTPUT")
        stem = algorithm.name() if is_main else algorithm.parameterDefinition(parameter).description().lower()
        path = unused_path(stem, suffix)
        algorithm.parameterDefinition(parameter).setGuiDefaultValueOverride(str(path))
        return cls(parameter, stem=stem, suffix=suffix, shown=path)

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


def suggest_rasters(algorithm: QgsProcessingAlgorithm) -> None:
    """Only where there is no choice to make: one raster of several bands is the imagery, one of one band the map."""
    rasters = [one for one in QgsProject.instance().mapLayers().values() if isinstance(one, QgsRasterLayer)]
    stacks = [one.id() for one in rasters if one.bandCount() > 1]
    maps = [one.id() for one in rasters if one.bandCount() == 1]
    if len(stacks) == 1 and (imagery := algorithm.parameterDefinition("IMAGES")):
        imagery.setGuiDefaultValueOverride(stacks)
    mapped = algorithm.parameterDefinition("MAP")
    if len(maps) == 1 and mapped and not mapped.isDestination():
        mapped.setGuiDefaultValueOverride(maps[0])


def unmark_needed(algorithm: QgsProcessingAlgorithm) -> None:
    """QGIS adds "[optional]" to their labels as it builds the dialog, and has no setting for that."""
    parameters = filter(None, map(algorithm.parameterDefinition, NEEDED))
    by_tip = {parameter.toolTip(): parameter.description() for parameter in parameters}

    def relabel() -> None:
        for widget in QApplication.allWidgets():
            if isinstance(widget, QLabel) and widget.toolTip() in by_tip:
                widget.setText(by_tip[widget.toolTip()])

    QTimer.singleShot(0, relabel)
