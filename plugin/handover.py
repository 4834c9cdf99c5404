"""Turns QGIS layers into files that the engine can read, as QGIS shows them."""

from __future__ import annotations

import csv
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from qgis.core import (
    Qgis,
    QgsCategorizedSymbolRenderer,
    QgsFeatureRequest,
    QgsPalettedRasterRenderer,
    QgsProcessingContext,
    QgsProcessingFeatureSource,
    QgsProcessingFeatureSourceDefinition,
    QgsRasterFileWriter,
    QgsRasterLayer,
    QgsRasterPipe,
    QgsVectorFileWriter,
    QgsVectorLayer,
)

from ..fairspace.errors import InputError, OutputError
from .resources import tr

# Formats that every build of GDAL reads. Others, HDF4 among them, are copied by QGIS's GDAL.
PLAIN_RASTERS = (".tif", ".tiff", ".img", ".jp2", ".vrt")
PLAIN_VECTOR = re.compile(r"[^|]+\.(gpkg|shp)(\|layername=[^|]+)?", re.IGNORECASE)
PLAIN_TABLE = re.compile(r"[^|]+\.(csv|tsv|csv\.gz|xlsx)", re.IGNORECASE)
GZIP = "/vsigzip/"  # What QGIS puts before the path of a gzipped table.


@dataclass
class Handover:
    """Files made for one run, and the layer that each stands for."""

    folder: Path
    context: QgsProcessingContext
    names: dict[str, str] = field(default_factory=dict)

    def raster(self, layer: QgsRasterLayer) -> str:
        provider, source = layer.dataProvider(), str(layer.source())
        bands = range(1, layer.bandCount() + 1)
        if layer.providerType() != "gdal" or any(provider.userNoDataValues(band) for band in bands):
            return self._render(layer)
        from osgeo import gdal  # Late, as it would slow the start of QGIS.

        with gdal.ExceptionMgr():
            files = gdal.Open(source).GetFileList() or []
        plain = source.lower().endswith(PLAIN_RASTERS) and not any(".hdf" in name.lower() for name in files)
        if plain and layer.crs() == provider.crs():
            return source
        return self.translate(source, layer.name(), layer.crs().toWkt() or None, as_vrt=plain)

    def translate(self, source: str, name: str, crs: str | None = None, as_vrt: bool = False) -> str:
        from osgeo import gdal

        stem = Path(source).stem if Path(source).is_file() else name
        path = self._new_file(stem, ".vrt" if as_vrt else ".tif", name)
        try:
            with gdal.ExceptionMgr():
                gdal.Translate(path, source, outputSRS=crs, creationOptions=[] if as_vrt else ["TILED=YES"])
        except RuntimeError as error:
            raise InputError(
                tr("Cannot read the raster {}: {}. Check that the file is whole.").format(name, error)
            ) from error
        return path

    def features(self, source: QgsProcessingFeatureSource, layer: QgsVectorLayer | None, value: Any) -> str:
        if layer is not None and _is_whole_file(layer, value):
            return str(layer.source()).removeprefix(GZIP)
        name = source.sourceName()
        options = QgsVectorFileWriter.SaveVectorOptions()
        options.driverName, options.layerName, options.fileEncoding = "GPKG", "features", "UTF-8"
        # A field named fid need not be unique, so the file gets a key of its own.
        options.layerOptions = ["FID=fairspace_fid", "SPATIAL_INDEX=NO"]
        path = self._new_file(name, ".gpkg", name)
        kind = (
            Qgis.WkbType.NoGeometry if source.wkbType() == Qgis.WkbType.NoGeometry else Qgis.WkbType.Unknown
        )
        writer = QgsVectorFileWriter.create(
            path, source.fields(), kind, source.sourceCrs(), self.context.transformContext(), options
        )
        unchecked = Qgis.ProcessingFeatureSourceFlag.SkipGeometryValidityChecks
        for feature in source.getFeatures(QgsFeatureRequest(), unchecked):
            if feature.geometry().constGet() and feature.geometry().constGet().hasCurvedSegments():
                feature.setGeometry(feature.geometry().constGet().segmentize())
            if not writer.addFeature(feature):
                raise OutputError(tr("Cannot copy the layer {}: {}").format(name, writer.errorMessage()))
        del writer
        return path

    def legend(self, layer: QgsRasterLayer | QgsVectorLayer, class_field: str | None) -> str | None:
        """A table of the names and colours that the layer is drawn with, if it is drawn by class."""
        renderer, rows = layer.renderer(), []
        if isinstance(renderer, QgsPalettedRasterRenderer):
            rows = [(f"{one.value:.0f}", one.label, one.color.name()) for one in renderer.classes()]
        elif isinstance(renderer, QgsCategorizedSymbolRenderer) and renderer.classAttribute() == class_field:
            kept = [
                one
                for one in renderer.categories()
                if isinstance(one.value(), (int, float, str)) and one.value() != ""
            ]
            rows = [(str(one.value()), one.label(), one.symbol().color().name()) for one in kept]
        if not rows:
            return None
        if all(re.fullmatch(r"-?\d+(\.0*)?", value) for value, _, _ in rows):
            # QGIS labels a class that has no name with its number.
            table = [("code", "name", "colour"), *((v, n * any(map(str.isalpha, n)), c) for v, n, c in rows)]
        else:
            table = [("name", "colour"), *((value, colour) for value, _, colour in rows)]  # type: ignore[list-item]
        path = self._new_file("legend", ".csv", layer.name())
        with Path(path).open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows(table)
        return path

    def _render(self, layer: QgsRasterLayer) -> str:
        """For web services, virtual rasters, and nodata values set in the layer's properties."""
        provider, pipe = layer.dataProvider(), QgsRasterPipe()
        if not (provider.xSize() and provider.ySize()):
            raise InputError(
                tr("The layer {} has no pixel size of its own. Export it to a GeoTIFF first.").format(
                    layer.name()
                )
            )
        pipe.set(provider.clone())
        path = self._new_file(Path(layer.source()).stem[-80:], ".tif", layer.name())
        size = provider.xSize(), provider.ySize()
        status = QgsRasterFileWriter(path).writeRaster(
            pipe, *size, provider.extent(), layer.crs(), self.context.transformContext()
        )
        if status != Qgis.RasterFileWriterResult.Success:
            raise OutputError(
                tr("Cannot copy the raster {}. Check the free disk space.").format(layer.name())
            )
        if layer.providerType() == "gdal":
            from osgeo import gdal

            with gdal.ExceptionMgr():
                original, copy = gdal.Open(layer.source()), gdal.Open(path, gdal.GA_Update)
                for band in range(1, layer.bandCount() + 1):
                    copy.GetRasterBand(band).SetDescription(original.GetRasterBand(band).GetDescription())
        return path

    def _new_file(self, stem: str, suffix: str, name: str) -> str:
        """Named as the layer is, since the engine takes the names of bands and partitionings from files."""
        folder = self.folder / str(len(self.names))
        folder.mkdir(parents=True)
        path = str(folder / (re.sub(r'[\\/:*?"<>|\x00-\x1f]', "_", stem or "layer")[:100] + suffix))
        self.names[path] = name
        return path


def _is_whole_file(layer: QgsVectorLayer, value: Any) -> bool:
    """Whether the layer's file holds just what QGIS shows of it."""
    narrowed = isinstance(value, QgsProcessingFeatureSourceDefinition) and (
        value.selectedFeaturesOnly or value.featureLimit >= 0 or value.filterExpression
    )
    provider = layer.dataProvider()
    changed = (
        layer.isModified()
        or layer.crs() != provider.crs()
        or layer.fields().count() != provider.fields().count()
    )
    plain = PLAIN_VECTOR.fullmatch(layer.source()) or (
        not layer.isSpatial() and PLAIN_TABLE.fullmatch(layer.source())
    )
    # With no layer named, QGIS takes a file's first, where the engine would ask which.
    named = "|" in layer.source() or len(provider.subLayers()) <= 1
    return (
        layer.providerType() == "ogr"
        and bool(plain)
        and named
        and not (narrowed or changed or layer.subsetString())
    )
