"""Copies of vector layers and tables."""

from __future__ import annotations

import re
from typing import Any

from qgis.core import (
    Qgis,
    QgsFeatureRequest,
    QgsProcessingContext,
    QgsProcessingFeatureSource,
    QgsProcessingFeatureSourceDefinition,
    QgsVectorFileWriter,
    QgsVectorLayer,
)

from ...fairspace.errors import OutputError
from ..resources import tr

PLAIN_VECTOR = re.compile(r"[^|]+\.(gpkg|shp)(\|layername=[^|]+)?", re.IGNORECASE)
# Named by its path, a KML file stands for all of its folders, where QGIS would take only the first.
WHOLE_KML = re.compile(r"[^|]+\.km[lz]", re.IGNORECASE)
PLAIN_TABLE = re.compile(r"[^|]+\.((csv|tsv|txt)(\.gz)?|xls[xmb]?|ods)", re.IGNORECASE)
GZIP = "/vsigzip/"  # What QGIS puts before the path of a gzipped table.


def is_whole_file(layer: QgsVectorLayer, value: Any) -> bool:
    """Whether the layer's file holds just what QGIS shows of it."""
    if layer.providerType() != "ogr" or _is_narrowed(layer, value) or _is_changed(layer):
        return False
    source = layer.source()
    if WHOLE_KML.fullmatch(source):
        return True
    is_plain = PLAIN_VECTOR.fullmatch(source) or (not layer.isSpatial() and PLAIN_TABLE.fullmatch(source))
    # With no layer named, QGIS takes a file's first, where the engine would ask which.
    is_named = "|" in source or len(layer.dataProvider().subLayers()) <= 1
    return bool(is_plain) and is_named


def copy_features(source: QgsProcessingFeatureSource, path: str, context: QgsProcessingContext) -> None:
    options = QgsVectorFileWriter.SaveVectorOptions()
    options.driverName = "GPKG"
    options.layerName = "features"
    options.fileEncoding = "UTF-8"
    # A field named fid need not be unique, so the file gets a key of its own.
    options.layerOptions = ["FID=fairspace_fid", "SPATIAL_INDEX=NO"]
    is_table = source.wkbType() == Qgis.WkbType.NoGeometry
    kind = Qgis.WkbType.NoGeometry if is_table else Qgis.WkbType.Unknown
    writer = QgsVectorFileWriter.create(
        path, source.fields(), kind, source.sourceCrs(), context.transformContext(), options
    )
    unchecked = Qgis.ProcessingFeatureSourceFlag.SkipGeometryValidityChecks
    for feature in source.getFeatures(QgsFeatureRequest(), unchecked):
        geometry = feature.geometry()
        shape = geometry.constGet()
        if shape and shape.hasCurvedSegments():
            feature.setGeometry(shape.segmentize())
        if not writer.addFeature(feature):
            raise OutputError(
                tr("Cannot copy the layer {}: {}").format(source.sourceName(), writer.errorMessage())
            )
    # The file is closed when its writer goes.
    del writer


def _is_narrowed(layer: QgsVectorLayer, value: Any) -> bool:
    if layer.subsetString():
        return True
    if not isinstance(value, QgsProcessingFeatureSourceDefinition):
        return False
    return bool(value.selectedFeaturesOnly or value.featureLimit >= 0 or value.filterExpression)


def _is_changed(layer: QgsVectorLayer) -> bool:
    """By unsaved edits, another CRS, a join or a virtual field."""
    provider = layer.dataProvider()
    has_more_fields = layer.fields().count() != provider.fields().count()
    return bool(layer.isModified() or layer.crs() != provider.crs() or has_more_fields)
