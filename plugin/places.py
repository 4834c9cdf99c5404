"""Where results go unless the user says otherwise: somewhere that outlasts QGIS."""

from __future__ import annotations

from itertools import count
from pathlib import Path

from qgis.core import QgsProcessingUtils, QgsProject, QgsVectorFileWriter, QgsVectorLayer
from qgis.PyQt.QtCore import QStandardPaths

from ..fairspace.errors import OutputError
from .resources import tr
from .results.looks import Look, store_look

RESULTS = "FairSpace results"


def results_home() -> Path:
    """Beside the project or, until that is saved, among the user's documents."""
    documents = QStandardPaths.writableLocation(QStandardPaths.StandardLocation.DocumentsLocation)
    return Path(QgsProject.instance().homePath() or documents, RESULTS)


def unused_path(stem: str, suffix: str = "") -> Path:
    """The first of "train 1", "train 2" and so on that does not exist."""
    home = results_home()
    numbered = (home / f"{stem} {number}{suffix}" for number in count(1))
    return next(path for path in numbered if not path.exists())


def make_lasting(layer: QgsVectorLayer, stem: str, look: Look) -> None:
    """A scratch or temporary layer becomes a GeoPackage among the results. Any other stays as it is."""
    is_temporary = Path(layer.source()).is_relative_to(QgsProcessingUtils.tempFolder())
    if layer.providerType() != "memory" and not is_temporary:
        return
    path = unused_path(stem, ".gpkg")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise _cannot_write(path, str(error.strerror)) from error
    failure, reason, *_ = QgsVectorFileWriter.writeAsVectorFormatV3(
        layer, str(path), QgsProject.instance().transformContext(), QgsVectorFileWriter.SaveVectorOptions()
    )
    if failure != QgsVectorFileWriter.WriterError.NoError:
        raise _cannot_write(path, reason)
    store_look(look, str(path))  # Before the layer holds the file open.
    layer.setDataSource(str(path), layer.name(), "ogr")


def _cannot_write(path: Path, reason: str) -> OutputError:
    text = tr("Cannot write {}: {}. Save the project in a folder that you can write to.")
    return OutputError(text.format(path, reason))
