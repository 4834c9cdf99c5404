"""The lasting place that a dialog suggests for its results, in place of a temporary one."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from qgis.core import QgsProcessingAlgorithm, QgsProcessingOutputLayerDefinition, QgsProperty

from ..places import unused_path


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
        given = parameters.get(self.parameter)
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
