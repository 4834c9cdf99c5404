"""Where the user wants each single output, and its delivery there from the engine's files."""

from __future__ import annotations

import re
import shutil
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from qgis.core import (
    QgsFeatureSink,
    QgsFields,
    QgsProcessing,
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProcessingOutputLayerDefinition,
    QgsProcessingUtils,
    QgsVectorLayer,
)

from ...fairspace.errors import InputError, OutputError
from ...fairspace.publish import refuse_overwriting, refuse_replacing_layer, staged
from ..resources import tr
from ..results.looks import store_look
from ..results.reports import REPORT_FILE
from .outputs import Output

PROVIDER_PREFIX = re.compile(r"\w\w+:")  # As in memory: and ogr:, but not C:.
GEOPACKAGE_TABLE = re.compile(r"""ogr:dbname='(?P<file>.+)' table="(?P<name>[^"]+)""")


class Destinations:
    """The single outputs that one run was asked for."""

    def __init__(
        self,
        algorithm: QgsProcessingAlgorithm,
        outputs: Sequence[Output],
        parameters: dict[str, Any],
        context: QgsProcessingContext,
    ) -> None:
        self.algorithm = algorithm
        self.parameters = parameters
        self.context = context
        files = {output: self._file(output) for output in outputs}
        self.files = {output: Path(file).absolute() for output, file in files.items() if file}
        self.outputs = [output for output in outputs if output in self.files or self._address(output)]
        self._staging: dict[Path, Path] = {}

    @property
    def report(self) -> Path | None:
        return next((path for output, path in self.files.items() if output.file == REPORT_FILE), None)

    def refuse_unmakeable(self, values: dict[str, Any]) -> None:
        """`values` are the command's options. Nobody will look for a temporary output, so that is only named later."""
        for output in self.outputs:
            lacks_input = output.inputs and not any(values.get(option) for option in output.inputs)
            if lacks_input and self._address(output) not in ("", QgsProcessing.TEMPORARY_OUTPUT):
                text = tr('"{}" cannot be made: it needs {}. Give that, or skip this output.')
                raise InputError(text.format(tr(output.label), tr(output.needs)))

    def reserve(self, stack: ExitStack) -> None:
        """Finds out before the work what may not be written. Files take their places as `stack` ends."""
        refuse_overwriting([], self.files.values())
        folders = {path.parent for path in self.files.values()}
        for output in self.outputs:
            if table := GEOPACKAGE_TABLE.match(self._address(output)):
                refuse_replacing_layer(Path(table["file"]), table["name"])
                folders.add(Path(table["file"]).absolute().parent)
        for folder in folders:
            self._staging[folder] = stack.enter_context(staged(folder))

    def deliver_all(self, folder: Path, feedback: QgsProcessingFeedback) -> dict[Output, str]:
        """The value that Processing returns for each output. One that the engine did not make is named."""
        delivered = {}
        for output in self.outputs:
            if source := output.source_in(folder):
                delivered[output] = self._deliver(output, source)
            else:
                feedback.pushWarning(_why_missing(output))
                self._do_not_load(output)
        return delivered

    def _do_not_load(self, output: Output) -> None:
        queued = self.context.layersToLoadOnCompletion()
        queued.pop(str(self.files.get(output)), None)
        self.context.setLayersToLoadOnCompletion(queued)

    def _deliver(self, output: Output, source: str) -> str:
        if output not in self.files:
            return self._fill_sink(output, source, self.parameters)
        path = self.files[output]
        draft = self._staging[path.parent] / path.name
        if output.layer:
            return self._write_layer(output, source, draft)
        _copy_with_sidecars(Path(source), draft)
        return str(path)

    def _address(self, output: Output) -> str:
        given: Any = self.parameters.get(output.name)
        if isinstance(given, QgsProcessingOutputLayerDefinition):
            given = given.sink
        if hasattr(given, "valueAsString"):
            given = given.valueAsString(self.context.expressionContext())[0]
        return str(given or "")

    def _file(self, output: Output) -> str:
        """Empty for an output that is skipped, a scratch layer, or a table in a database."""
        if output.layer:
            address = self._address(output)
            return address if Path(address).suffix and not PROVIDER_PREFIX.match(address) else ""
        if not output.is_raster:
            return str(self.algorithm.parameterAsFileOutput(self.parameters, output.name, self.context))
        file = str(self.algorithm.parameterAsOutputLayer(self.parameters, output.name, self.context))
        if file and not file.lower().endswith((".tif", ".tiff")):
            text = tr("{} is written as a GeoTIFF: end {} with .tif.")
            raise InputError(text.format(tr(output.label), file))
        return file

    def _write_layer(self, output: Output, source: str, draft: Path) -> str:
        """QGIS's own sink would replace the whole file at once, other layers and all."""
        given = self.parameters[output.name]
        unloaded = QgsProcessingOutputLayerDefinition(str(draft))
        is_definition = isinstance(given, QgsProcessingOutputLayerDefinition)
        if is_definition:
            unloaded.createOptions = given.createOptions
        written = self._fill_sink(output, source, {output.name: unloaded})
        path = self.files[output]
        final = written.replace(str(draft), str(path))
        if path.suffix.lower() == ".gpkg" and path.exists() and "|" not in final:
            final += f"|layername={path.stem}"
        if is_definition and given.destinationProject is not None:
            details = QgsProcessingContext.LayerDetails(
                given.destinationName,
                given.destinationProject,
                output.name,
                QgsProcessingUtils.LayerHint.Vector,
            )
            self.context.addLayerToLoadOnCompletion(final, details)
        return final

    def _fill_sink(self, output: Output, source: str, parameters: dict[str, Any]) -> str:
        # With no style, as a sink would warn of every field's alias.
        layer = QgsVectorLayer(source, "", "ogr", QgsVectorLayer.LayerOptions(loadDefaultStyle=False))
        fields = QgsFields(layer.fields())
        fields.remove(0)  # The GeoPackage's own key.
        sink, identifier = self.algorithm.parameterAsSink(
            parameters, output.name, self.context, fields, layer.wkbType(), layer.crs()
        )
        for feature in layer.getFeatures():
            attributes = feature.attributes()[1:]
            feature.setFields(fields)
            feature.setAttributes(attributes)
            if not sink.addFeature(feature, QgsFeatureSink.Flag.FastInsert):
                raise OutputError(tr("Cannot write {}: {}").format(identifier, sink.lastError()))
        sink.flushBuffer()
        del sink  # Closes the file.
        if output.style and not self.context.temporaryLayerStore().mapLayer(identifier):
            store_look(output.style, identifier, self.report)
        return str(identifier)


def _why_missing(output: Output) -> str:
    if output.needs:
        return tr('"{}" was not made: it needs {}.').format(tr(output.label), tr(output.needs))
    return tr('"{}" was not made: this run has nothing to put in it.').format(tr(output.label))


def _copy_with_sidecars(source: Path, target: Path) -> None:
    """Copied, as on Windows a move would keep the temporary folder's private permissions."""
    shutil.copyfile(source, target)
    sidecars = {
        Path(f"{source}.aux.xml"): Path(f"{target}.aux.xml"),
        source.with_suffix(".qml"): target.with_suffix(".qml"),
    }
    for sidecar, copy in sidecars.items():
        if sidecar.is_file():
            shutil.copyfile(sidecar, copy)
