"""An algorithm's outputs: their parameters, and their delivery from the engine's files."""

from __future__ import annotations

import re
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from qgis.core import (
    Qgis,
    QgsFeatureSink,
    QgsFields,
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingDestinationParameter,
    QgsProcessingOutputLayerDefinition,
    QgsProcessingParameterFeatureSink,
    QgsProcessingParameterFileDestination,
    QgsProcessingParameterRasterDestination,
    QgsVectorLayer,
)

from ..fairspace.errors import OutputError
from .parameters import make_advanced
from .resources import tr

FILTERS = {
    ".html": "HTML files (*.html)",
    ".json": "JSON files (*.json)",
    ".csv": "CSV files (*.csv)",
    ".safetensors": "FairSpace models (*.safetensors)",
}


@dataclass(frozen=True)
class Output:
    """A file that the engine writes, or a layer of one."""

    name: str
    label: str
    help: str
    file: str
    layer: str = ""  # Of a GeoPackage.
    style: str = ""  # As `styling.Look` takes it; none for a table.
    wanted: bool = True  # Made unless the user skips it.
    option: str = ""  # The engine's option that asks for it, if it is not always written.

    def parameter(self, required: bool) -> QgsProcessingDestinationParameter:
        details = {"optional": not required, "createByDefault": self.wanted}
        if self.layer:
            kind = Qgis.ProcessingSourceType.VectorPolygon if self.style else Qgis.ProcessingSourceType.Vector
            made = QgsProcessingParameterFeatureSink(self.name, tr(self.label), kind, **details)
        elif self.file.endswith(".tif"):
            made = QgsProcessingParameterRasterDestination(self.name, tr(self.label), **details)
        else:
            made = QgsProcessingParameterFileDestination(
                self.name, tr(self.label), FILTERS[Path(self.file).suffix], **details
            )
        made.setHelp(tr(self.help))
        if not self.wanted:
            make_advanced(made)
        return made


def sink_file(value: Any) -> Path | None:
    """The file that a sink would replace whole; None for a scratch layer or a table in a database."""
    if isinstance(value, QgsProcessingOutputLayerDefinition):
        value = value.sink.staticValue()
    return (
        Path(value)
        if isinstance(value, str) and Path(value).suffix and not re.match(r"\w\w+:", value)
        else None
    )


def move_with_sidecars(source: Path, target: Path) -> None:
    shutil.move(source, target)
    for old, new in (
        (Path(f"{source}.aux.xml"), Path(f"{target}.aux.xml")),
        (source.with_suffix(".qml"), target.with_suffix(".qml")),
    ):
        if old.is_file():
            shutil.move(old, new)


def copy_to_sink(
    algorithm: QgsProcessingAlgorithm,
    parameters: dict[str, Any],
    context: QgsProcessingContext,
    output: Output,
    folder: Path,
) -> str | None:
    """The sink's identifier; None if the engine made no such layer, or the user skipped it."""
    layer = QgsVectorLayer(f"{folder / output.file}|layername={output.layer}", "", "ogr")
    if not layer.isValid():
        return None
    # The first field is the GeoPackage's own key.
    fields = QgsFields(layer.fields())
    fields.remove(0)
    sink, identifier = algorithm.parameterAsSink(
        parameters, output.name, context, fields, layer.wkbType(), layer.crs()
    )
    if sink is None:
        return None
    for feature in layer.getFeatures():
        attributes = feature.attributes()[1:]
        feature.setFields(fields)
        feature.setAttributes(attributes)
        if not sink.addFeature(feature, QgsFeatureSink.Flag.FastInsert):
            raise OutputError(tr("Cannot write {}: {}").format(identifier, sink.lastError()))
    sink.flushBuffer()
    return str(identifier)
