"""Open a results folder."""

from __future__ import annotations

import json
from pathlib import Path

from qgis.core import (
    Qgis,
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProcessingParameterFile,
)

from ..fairspace.errors import InputError
from ..plugin.resources import tr
from ..plugin.results.reports import Origin, finding_in
from ..plugin.running.folder import contents
from ..plugin.running.presentation import Presentation, run_title
from .audit import Audit
from .base import Algorithm, Values
from .probe import Probe
from .train import Train
from .trainyield import TrainYield

WRITERS = {"train": Train, "audit": Audit, "probe": Probe, "yield": TrainYield}
# The options whose files say what a run was about, under the names of their parameters.
SUBJECTS = {"MAP": "map", "IMAGES": "image", "YIELDS": "yields", "ZONES": "zones"}


class OpenResults(Algorithm):
    """Adds an earlier run to the project: its layers, styled and in order, with its print layout and report.

    Give the folder that holds report.json, from QGIS or from the command line. It needs no engine.
    """

    TITLE = "Open a results folder"
    GROUP = "start"
    ICON = "panel"
    TAGS = "load,results,run,folder,report"
    FOLDER = "FOLDER"

    def initAlgorithm(self, config: Values | None = None) -> None:
        behaviour = Qgis.ProcessingFileParameterBehavior.Folder
        folder = QgsProcessingParameterFile(self.FOLDER, tr("Results folder"), behaviour)
        folder.setHelp(tr("Of a training run, an audit, a probe or a yield model."))
        self.addParameter(folder)

    def process(
        self, parameters: Values, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> Values:
        folder = Path(self.parameterAsFile(parameters, self.FOLDER, context)).absolute()
        try:
            report = json.loads((folder / "report.json").read_bytes())
            writer = WRITERS[report["command"]]()
        except (OSError, ValueError, KeyError, TypeError) as error:
            text = tr("{} holds no report.json of FairSpace's. Choose the folder of one run.")
            raise InputError(text.format(folder)) from error
        presentation = Presentation(
            title=run_title(writer.name(), _input_names(report.get("options", {})), folder),
            labels={output: writer.layer_label(output, report) for output in writer.OUTPUTS},
            origin=Origin(),
            finding=finding_in(report),
        )
        presentation.show(context, delivered={}, kept=contents(folder, writer.OUTPUTS))
        return {}


def _input_names(options: Values) -> dict[str, str]:
    names = {}
    for parameter, option in SUBJECTS.items():
        if given := options.get(option):
            file, _, layer = str(given[0] if isinstance(given, list) else given).partition("|layername=")
            names[parameter] = layer or Path(file).stem
    return names
