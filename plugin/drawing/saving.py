"""Keeps a drawn partitioning in a file, so that it is still there when the project is reopened."""

from __future__ import annotations

from qgis.core import QgsCoordinateReferenceSystem, QgsFeature, QgsGeometry, QgsVectorLayer

from ..places import make_lasting, unused_path
from ..results.looks import Outlines

STEM = "drawn"
# Extra vertices keep the lines in place in another CRS.
VERTICES = 32


def save_partitioning(shapes: list[QgsGeometry], crs: QgsCoordinateReferenceSystem) -> QgsVectorLayer:
    name = unused_path(STEM, ".gpkg").stem
    layer = QgsVectorLayer("Polygon?field=partitioning:string&field=partition:integer", name, "memory")
    layer.setCrs(crs)
    for number, shape in enumerate(shapes, start=1):
        feature = QgsFeature(layer.fields())
        feature.setAttributes([name, number])
        feature.setGeometry(shape.densifyByDistance(shape.length() / VERTICES))
        layer.dataProvider().addFeature(feature)
    make_lasting(layer, STEM, Outlines())
    Outlines().apply(layer)
    return layer
