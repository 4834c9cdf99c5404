"""The results folder, which keeps a whole run."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from qgis.core import (
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingParameterBoolean,
    QgsProcessingParameterFolderDestination,
    QgsVectorLayer,
)

from ...fairspace.errors import InputError
from ..resources import tr
from ..results.looks import Scores, Table
from .destinations import Destinations
from .outputs import Output
from .parameters import Flag, make_advanced, set_flag

FOLDER = "OUTPUT_FOLDER"
LOAD = "LOAD_RESULTS"
SHARE_SCALE = "SHARE_SCALE"


def add_parameters(algorithm: QgsProcessingAlgorithm, outputs: Sequence[Output]) -> None:
    load = QgsProcessingParameterBoolean(LOAD, tr("Add the results folder's layers to the project"), True)
    load.setHelp(tr("Untick it for a long batch whose results you only want on disk."))
    make_advanced(load)
    algorithm.addParameter(load)
    if any(isinstance(output.style, Scores) for output in outputs):
        share = QgsProcessingParameterBoolean(
            SHARE_SCALE, tr("Share one colour scale with other runs"), False
        )
        share.setHelp(tr("Runs that have this ticked, such as the rows of a batch, are coloured alike."))
        make_advanced(share)
        algorithm.addParameter(share)
    folder = QgsProcessingParameterFolderDestination(FOLDER, tr("Results folder"), optional=True)
    folder.setHelp(tr("It keeps the whole run: every output, and copies of any temporary inputs."))
    algorithm.addParameter(folder)


def hide_single_outputs(algorithm: QgsProcessingAlgorithm, outputs: Sequence[Output]) -> None:
    set_flag(algorithm.parameterDefinition(FOLDER), Flag.Optional, False)
    for output in outputs:
        set_flag(algorithm.parameterDefinition(output.name), Flag.Hidden)


def chosen(
    algorithm: QgsProcessingAlgorithm,
    parameters: dict[str, Any],
    context: QgsProcessingContext,
    destinations: Destinations,
) -> Path | None:
    if algorithm.parameterDefinition(FOLDER) is None or not parameters.get(FOLDER):
        return None
    folder = Path(algorithm.parameterAsFileOutput(parameters, FOLDER, context)).absolute()
    own_files = {folder / output.file for output in algorithm.OUTPUTS}
    for output, path in destinations.files.items():
        if path in own_files:
            text = tr('{} is one of the results folder\'s own files. Give "{}" another name, or skip it.')
            raise InputError(text.format(path, tr(output.label)))
    return folder


def inputs_home(folder: Path | None, report: Path | None) -> Path | None:
    """Where copies of the inputs stay, for as long as the report that names them."""
    if folder:
        return folder / "inputs"
    return report.with_name(f"{report.stem} inputs") if report else None


def contents(folder: Path, outputs: Sequence[Output]) -> dict[Output, str]:
    """The source of each of the usual outputs that the folder holds."""
    sources = {output: output.source_in(folder) for output in outputs if output.wanted}
    return {
        output: source for output, source in sources.items() if source and not _is_empty_table(output, source)
    }


def _is_empty_table(output: Output, source: str) -> bool:
    return isinstance(output.look, Table) and QgsVectorLayer(source, "", "ogr").featureCount() == 0
