"""An algorithm that runs one of the engine's commands: hand over files, run, deliver what comes back."""

from __future__ import annotations

from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, ClassVar

from qgis.core import QgsProcessingContext, QgsProcessingFeedback, QgsProcessingOutputNumber

from ..fairspace.errors import FairSpaceError
from ..fairspace.options import COMMANDS
from ..fairspace.options.spec import Kind, Options, Spec
from ..fairspace.publish import publishing, refuse_unwritable
from ..plugin.engine import engine_offer, engine_python, run_engine
from ..plugin.handover import Handover
from ..plugin.resources import tr
from ..plugin.results.reports import Origin, finding_in
from ..plugin.running import folder as results_folder
from ..plugin.running.arguments import Arguments
from ..plugin.running.destinations import Destinations
from ..plugin.running.dialog import Suggestion, suggest_rasters, unmark_needed
from ..plugin.running.inputs import inputs_folder, made_to_last, scratch_folder
from ..plugin.running.outputs import Output
from ..plugin.running.parameters import Flag, parameters_for, set_flag
from ..plugin.running.presentation import Presentation, run_title
from ..plugin.running.wording import reword, summary_as_html
from .base import Algorithm, Values


class CommandAlgorithm(Algorithm):
    """Its parameters are the command's options. Its first output is the main one."""

    COMMAND: ClassVar[str] = ""  # If it is not the algorithm's name.
    FIRST: ClassVar[tuple[str, ...]] = ()  # The options that lead the dialog.
    ADVANCED: ClassVar[tuple[str, ...]] = ()  # Options that the usual job in QGIS does without.
    OMITTED: ClassVar[tuple[str, ...]] = ()  # Options that are another algorithm's.
    REQUIRED: ClassVar[tuple[str, ...]] = ()  # Options that only an omitted one could stand in for.
    OUTPUTS: ClassVar[tuple[Output, ...]]
    NUMBERS: ClassVar[dict[str, str]] = {}  # Paths into the result, such as base.overall, with their labels.
    WRITES_FOLDER: ClassVar[bool] = False

    suggestions: tuple[Suggestion, ...] = ()  # Only in a dialog.

    @property
    def command(self) -> str:
        return self.COMMAND or self.name()

    def specs(self) -> dict[str, Spec]:
        specs = COMMANDS[self.command].specs()
        ordered = {option: specs[option] for option in (*self.FIRST, *specs)}
        return {
            option: replace(spec, required=True) if option in self.REQUIRED else spec
            for option, spec in ordered.items()
            if spec.kind is not Kind.OUTPUT and option not in self.OMITTED
        }

    def initAlgorithm(self, config: Values | None = None) -> None:
        for option in self.specs():
            self.add_parameters(option)
        if self.WRITES_FOLDER:
            results_folder.add_parameters(self, self.OUTPUTS)
        for output in self.OUTPUTS:
            stands_alone = not self.WRITES_FOLDER
            is_required = stands_alone and output is self.OUTPUTS[0]
            self.addParameter(
                output.parameter(required=is_required, by_default=stands_alone and output.wanted)
            )
        for path, label in self.NUMBERS.items():
            self.addOutput(QgsProcessingOutputNumber(_number_name(path), tr(label)))

    def add_parameters(self, option: str) -> None:
        specs = self.specs()
        is_advanced = option in self.ADVANCED or (specs[option].advanced and option not in self.FIRST)
        for parameter in parameters_for(option, specs):
            set_flag(parameter, Flag.Advanced, is_advanced)
            self.addParameter(parameter)

    def read_values(self, arguments: Arguments) -> Values:
        return arguments.read(self.specs())

    def layer_label(self, output: Output, result: Values) -> str:
        return tr(output.label)

    def prepare_dialog(self) -> None:
        """Changes this copy of the algorithm alone. Scripts, batches and models see every parameter."""
        suggest_rasters(self)
        unmark_needed(self)
        if self.WRITES_FOLDER:
            results_folder.hide_single_outputs(self, self.OUTPUTS)
            self.suggestions = (Suggestion.of(self, results_folder.FOLDER),)
        else:
            wanted = [output for output in self.OUTPUTS if output.wanted]
            self.suggestions = tuple(Suggestion.of(self, one.name, Path(one.file).suffix) for one in wanted)

    def createCustomParametersWidget(self, parent: Any = None) -> None:
        """QGIS calls this as the dialog opens, which is also the time to offer the set-up."""
        self.prepare_dialog()
        self._offer_engine()

    def preprocessParameters(self, parameters: Values) -> Values:
        for suggestion in self.suggestions:
            parameters = suggestion.unused(parameters)
        return parameters

    def validateInputCrs(self, parameters: Values, context: QgsProcessingContext) -> bool:
        """The engine reprojects."""
        return True

    def checkParameterValues(self, parameters: Values, context: QgsProcessingContext) -> tuple[bool, str]:
        valid, problem = super().checkParameterValues(parameters, context)
        if not valid:
            return False, problem
        try:
            values = self.read_values(Arguments(self, parameters, context))
            self._options(values, Path("out"), asked=[])
            self._offer_engine()
            engine_python()
        except FairSpaceError as error:
            return False, reword(str(error), specs=self.specs(), layer_names={})
        return True, ""

    def process(
        self, parameters: Values, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> Values:
        destinations = Destinations(self, self.OUTPUTS, parameters, context)
        folder = results_folder.chosen(self, parameters, context, destinations)
        arguments = Arguments(self, parameters, context)
        result, delivered = self._compute(arguments, destinations, folder, feedback)
        self._present(arguments, result, delivered, place=folder or destinations.files.get(self.OUTPUTS[0]))
        values = {output.name: source for output, source in delivered.items()}
        if folder:
            values[results_folder.FOLDER] = str(folder)
        return values | {_number_name(path): _look_up(result, path) for path in self.NUMBERS}

    def _present(
        self, arguments: Arguments, result: Values, delivered: dict[Output, str], *, place: Path | None
    ) -> None:
        """`place` is the results folder, or else the main output's file."""
        presentation = Presentation(
            title=run_title(self.name(), arguments.names, place),
            labels={output: self.layer_label(output, result) for output in self.OUTPUTS},
            origin=Origin(self.name(), arguments.chosen),
            finding=finding_in(result),
            shares_scale=bool(arguments.get("Boolean", results_folder.SHARE_SCALE)),
        )
        kept = {}
        if place and place.is_dir() and arguments.get("Boolean", results_folder.LOAD):
            kept = results_folder.contents(place, self.OUTPUTS)
        presentation.show(arguments.context, delivered=delivered, kept=kept)

    def _compute(
        self,
        arguments: Arguments,
        destinations: Destinations,
        folder: Path | None,
        feedback: QgsProcessingFeedback,
    ) -> tuple[Values, dict[Output, str]]:
        """The engine's result, and where each single output went."""
        context = arguments.context
        inputs_home = results_folder.inputs_home(folder, destinations.report)
        if inputs_home:
            refuse_unwritable(inputs_home.parent)
        with ExitStack() as stack:
            scratch = stack.enter_context(scratch_folder(context))
            copies = stack.enter_context(inputs_folder(inputs_home or scratch))
            handover = Handover(copies, context)
            arguments.handover = handover
            values = self.read_values(arguments)
            destinations.refuse_unmakeable(values)
            values = {option: made_to_last(value, copies, context) for option, value in values.items()}
            out = folder or scratch / "out"
            options = self._options(values, out, asked=destinations.outputs)
            stack.enter_context(publishing(self.command, [*options.inputs(), *arguments.sources], named=True))
            destinations.reserve(stack)
            result = self._run(options, handover, feedback)
            return result, destinations.deliver_all(out, feedback)

    def _options(self, values: Values, out: Path, *, asked: list[Output]) -> Options:
        files = {output.option: out / output.file for output in asked if output.option}
        files["out"] = out if self.WRITES_FOLDER else out / self.OUTPUTS[0].file
        return COMMANDS[self.command](**values, **files)

    def _run(self, options: Options, handover: Handover, feedback: QgsProcessingFeedback) -> Values:
        in_our_words = partial(reword, specs=self.specs(), layer_names=handover.names)
        result = run_engine(engine_python(), [self.command, *options.arguments()], feedback, in_our_words)
        summary = in_our_words(result["summary"])
        feedback.pushFormattedMessage(summary_as_html(summary), summary)
        return result

    def _offer_engine(self) -> None:
        if self.provider() is not None and engine_offer() is not None:
            self.provider().engine_missing.emit()


def _number_name(path: str) -> str:
    return path.replace(".", "_").upper()


def _look_up(result: Any, path: str) -> Any:
    for key in path.split("."):
        result = (result or {}).get(key)
    return result
