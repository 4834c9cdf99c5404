"""An algorithm that runs one of the engine's commands: hand over files, run, deliver what comes back."""

from __future__ import annotations

import html
import re
import shutil
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path
from typing import Any, ClassVar

from qgis.core import (
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProcessingOutputNumber,
    QgsProcessingUtils,
)

from ..fairspace.errors import EngineError, FairSpaceError, InputError
from ..fairspace.options import COMMANDS
from ..fairspace.options.spec import Kind, Options, Spec, flag
from ..fairspace.publish import refuse_overwriting, staged
from ..plugin.arguments import Arguments
from ..plugin.engine import engine_python, run_engine
from ..plugin.handover import Handover
from ..plugin.outputs import Output, copy_to_sink, move_with_sidecars, sink_file
from ..plugin.parameters import parameters_for
from ..plugin.resources import tr
from ..plugin.styling import Look, Styler
from .base import Algorithm, Values


class CommandAlgorithm(Algorithm):
    """Its parameters are the command's options. The first output is required, and lands on top of the others."""

    COMMAND: ClassVar[str] = ""  # If it is not the algorithm's name.
    FIRST: ClassVar[tuple[str, ...]] = ()  # The options that lead the dialog.
    OUTPUTS: ClassVar[tuple[Output, ...]]
    NUMBERS: ClassVar[dict[str, str]] = {}  # Paths into the result, such as base.overall, with their labels.
    WRITES_FOLDER: ClassVar[bool] = False

    @property
    def command(self) -> str:
        return self.COMMAND or self.name()

    def specs(self) -> dict[str, Spec]:
        specs = {
            name: spec
            for name, spec in COMMANDS[self.command].specs().items()
            if spec.kind is not Kind.OUTPUT
        }
        return {name: specs[name] for name in (*self.FIRST, *specs)}

    def initAlgorithm(self, config: Values | None = None) -> None:
        for name in self.specs():
            self.add_parameters(name)
        for output in self.OUTPUTS:
            self.addParameter(output.parameter(required=output is self.OUTPUTS[0]))
        for path, label in self.NUMBERS.items():
            self.addOutput(QgsProcessingOutputNumber(_number_name(path), tr(label)))

    def add_parameters(self, name: str) -> None:
        for parameter in parameters_for(name, COMMANDS[self.command].specs()):
            self.addParameter(parameter)

    def read_values(self, arguments: Arguments) -> Values:
        return arguments.read(self.specs())

    def createCustomParametersWidget(self, parent: Any = None) -> None:
        """QGIS calls this as the dialog opens, which is the time to offer the set-up."""
        self._engine_problem()

    def checkParameterValues(self, parameters: Values, context: QgsProcessingContext) -> tuple[bool, str]:
        valid, problem = super().checkParameterValues(parameters, context)
        if valid:
            try:
                self._options(Arguments(self, parameters, context, None), Path("out"), {})
            except FairSpaceError as error:
                problem = self._reword(str(error), {})
        problem = problem or self._engine_problem()
        return not problem, problem

    def process(
        self, parameters: Values, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> Values:
        python, paths = engine_python(), self._destinations(parameters, context)
        with ExitStack() as stack:
            scratch = Path(tempfile.mkdtemp(dir=QgsProcessingUtils.tempFolder(context)))
            # On Windows QGIS may still hold a file there. It empties its temporary folder when it closes.
            stack.callback(shutil.rmtree, scratch, ignore_errors=True)
            handover, folder = Handover(scratch / "in", context), scratch / "out"
            arguments = Arguments(self, parameters, context, handover)
            options = self._options(arguments, folder, paths)
            refuse_overwriting([*options.inputs(), *arguments.sources], paths.values())
            # Staged first, so that a folder that cannot be written to is found before the work is done.
            staging = {
                parent: stack.enter_context(staged(parent))
                for parent in {path.parent for path in paths.values()}
            }
            result = run_engine(
                python,
                [self.command, *options.arguments()],
                feedback,
                lambda text: self._reword(text, handover.names),
            )
            feedback.pushFormattedMessage(_as_html(result["summary"]), result["summary"])
            values: Values = {}
            for output in self.OUTPUTS:
                if not output.layer and output.name in paths and (folder / output.file).is_file():
                    path = paths[output.name]
                    move_with_sidecars(folder / output.file, staging[path.parent] / path.name)
                    values[output.name] = str(path)
            for output in self.OUTPUTS:
                if output.layer and (sink := copy_to_sink(self, parameters, context, output, folder)):
                    values[output.name] = sink
        self._present(values, result, context)
        return values | {_number_name(path): _look_up(result, path) for path in self.NUMBERS}

    def layer_name(self, output: Output, result: Values) -> str:
        return tr(output.label)

    def _options(self, arguments: Arguments, folder: Path, paths: dict[str, Path]) -> Options:
        values = self.read_values(arguments)
        values["out"] = folder if self.WRITES_FOLDER else folder / self.OUTPUTS[0].file
        values |= {one.option: folder / one.file for one in self.OUTPUTS if one.option and one.name in paths}
        return COMMANDS[self.command](**values)

    def _destinations(self, parameters: Values, context: QgsProcessingContext) -> dict[str, Path]:
        """The file of each wanted output that has one."""
        paths = {}
        for output in self.OUTPUTS:
            is_raster = output.file.endswith(".tif")
            read = self.parameterAsOutputLayer if is_raster else self.parameterAsFileOutput
            if (
                path := sink_file(parameters.get(output.name))
                if output.layer
                else read(parameters, output.name, context)
            ):
                paths[output.name] = Path(path).absolute()
                if is_raster and not str(path).lower().endswith((".tif", ".tiff")):
                    raise InputError(
                        tr("{} is written as a GeoTIFF: end {} with .tif.").format(tr(output.label), path)
                    )
        if len(set(paths.values())) < len(paths):
            raise InputError(tr("Two outputs have the same file name. Give each its own."))
        return paths

    def _present(self, values: Values, result: Values, context: QgsProcessingContext) -> None:
        """Name, group, order and style each layer, whether a dialog, a batch or a model will load it."""
        # With the time, so that two runs' layers do not mix.
        group = f"FairSpace: {self.displayName()} ({time.strftime('%H:%M:%S')})"
        for rank, output in enumerate(self.OUTPUTS):
            identifier = values.get(output.name)
            if identifier is None:
                continue
            look = Look(output.style, values.get("REPORT", ""))
            if output.layer and output.style and not context.temporaryLayerStore().mapLayer(identifier):
                look.store(identifier)
            if context.willLoadLayerOnCompletion(identifier):
                details = context.layerToLoadOnCompletionDetails(identifier)
                details.name, details.forceName = self.layer_name(output, result), True
                details.layerSortKey = len(self.OUTPUTS) - rank
                if len(self.OUTPUTS) > 1:
                    details.groupName = group
                if output.style:
                    details.setPostProcessor(Styler(look))

    def _engine_problem(self) -> str:
        try:
            engine_python()
        except EngineError as error:
            if self.provider() is not None:
                self.provider().engine_missing.emit()
            return str(error)
        return ""

    def _reword(self, text: str, layer_names: dict[str, str]) -> str:
        """The engine's message, with the dialog's labels for its flags and layers' names for their copies."""
        for path, name in layer_names.items():
            text = text.replace(path, name)
        for name, spec in self.specs().items():
            text = re.sub(
                rf"{flag(name)}(?![\w-])( \({re.escape(spec.label)}\))?", f'"{tr(spec.label)}"', text
            )
        return text


def _number_name(path: str) -> str:
    return path.replace(".", "_").upper()


def _look_up(result: Any, path: str) -> Any:
    for key in path.split("."):
        result = (result or {}).get(key)
    return result


def _as_html(summary: str) -> str:
    table, _, finding = html.escape(summary).rpartition("\n\n")
    return f"<pre>{table}</pre>" * bool(table) + f"<p>{finding}</p>"
