"""Keeps a drawn partitioning in a file, so that it is still there when the project is reopened."""

from __future__ import annotations

from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsFeature,
    QgsGeometry,
    QgsProject,
    QgsVectorFileWriter,
    QgsVectorLayer,
)

from ...fairspace.errors import OutputError
from ..places import unused_path
from ..resources import tr
from ..results.looks import Outlines, store_look

# Extra vertices keep the lines in place in another CRS.
VERTICES = 32


def save_partitioning(shapes: list[QgsGeometry], crs: QgsCoordinateReferenceSystem) -> QgsVectorLayer:
    path = unused_path("drawn", ".gpkg")
    draft = _scratch_layer(shapes, crs, name=path.stem)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise OutputError(_cannot_write(str(path), str(error.strerror))) from error
    failure, reason, *_ = QgsVectorFileWriter.writeAsVectorFormatV3(
        draft, str(path), QgsProject.instance().transformContext(), QgsVectorFileWriter.SaveVectorOptions()
    )
    if failure != QgsVectorFileWriter.WriterError.NoError:
        raise OutputError(_cannot_write(str(path), reason))
    store_look(Outlines(), str(path))
    return QgsVectorLayer(str(path), path.stem, "ogr")


def _scratch_layer(
    shapes: list[QgsGeometry], crs: QgsCoordinateReferenceSystem, *, name: str
) -> QgsVectorLayer:
    layer = QgsVectorLayer("Polygon?field=partitioning:string&field=partition:integer", name, "memory")
    layer.setCrs(crs)
    for number, shape in enumerate(shapes, start=1):
        feature = QgsFeature(layer.fields())
        feature.setAttributes([name, number])
        feature.setGeometry(shape.densifyByDistance(shape.length() / VERTICES))
        layer.dataProvider().addFeature(feature)
    return layer


def _cannot_write(path: str, reason: str) -> str:
    return tr("Cannot write {}: {}. Save the project in a folder that you can write to.").format(path, reason)
