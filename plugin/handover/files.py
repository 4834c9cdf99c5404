"""The files that one run hands to the engine."""

from __future__ import annotations

import csv
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from qgis.core import (
    QgsMapLayer,
    QgsProcessingContext,
    QgsProcessingFeatureSource,
    QgsRasterLayer,
    QgsVectorLayer,
)

from . import rasters
from .features import GZIP, copy_features, is_whole_file
from .legends import legend_table

LONGEST_NAME = 100


@dataclass
class Handover:
    """A layer goes as its own file where that holds just what QGIS shows, and else as a copy."""

    folder: Path
    context: QgsProcessingContext
    names: dict[str, str] = field(default_factory=dict)  # The layer that each copy stands for.

    def raster(self, layer: QgsMapLayer) -> str:
        if not isinstance(layer, QgsRasterLayer):
            # In a list of layers, QGIS opens a NetCDF or GRIB file as a vector layer or a mesh.
            path = rasters.file_of(layer)
            return path if rasters.is_netcdf(path) else self.raster(rasters.reopen(path, layer.name()))
        source = str(layer.source())
        if layer.providerType() != "gdal" or rasters.has_user_nodata(layer):
            copy = self._new_raster(rasters.file_of(layer), suffix=".tif", name=layer.name())
            rasters.render(layer, copy, self.context)
            return copy
        is_readable = rasters.engine_reads(source)
        if is_readable and not rasters.has_own_crs(layer):
            return source
        suffix = ".vrt" if is_readable else ".tif"
        copy = self._new_raster(rasters.file_of(layer), suffix=suffix, name=layer.name())
        rasters.translate(source, copy, name=layer.name(), crs=layer.crs().toWkt() or None)
        return copy

    def translate(self, source: str, name: str) -> str:
        """A GeoTIFF copy, under this name, of a raster that only QGIS's GDAL reads."""
        copy = self._new_file(name, suffix=".tif", name=name)
        rasters.translate(source, copy, name=name, crs=None)
        return copy

    def features(self, source: QgsProcessingFeatureSource, layer: QgsVectorLayer | None, value: Any) -> str:
        if layer is not None and is_whole_file(layer, value):
            return str(layer.source()).removeprefix(GZIP)
        name = source.sourceName()
        copy = self._new_file(name, suffix=".gpkg", name=name)
        copy_features(source, copy, self.context)
        return copy

    def legend(self, layer: QgsRasterLayer | QgsVectorLayer, class_field: str | None) -> str | None:
        """A table of the names and colours that the layer is drawn with, if they add to its file's own."""
        table = legend_table(layer, class_field)
        if not table:
            return None
        path = self._new_file("legend", suffix=".csv", name=layer.name())
        with Path(path).open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows(table)
        return path

    def _new_raster(self, original: str, suffix: str, name: str) -> str:
        """The engine reads dates and the names of bands from a file's name and its folder's."""
        file = Path(original)
        if not original or not (original.startswith("/vsi") or file.is_file()):
            return self._new_file(name, suffix=suffix, name=name)
        return self._new_file(file.stem, suffix=suffix, name=name, within=file.parent.name)

    def _new_file(self, stem: str, suffix: str, name: str, within: str = "") -> str:
        folder = self.folder / str(len(self.names)) / _safe(within)
        folder.mkdir(parents=True)
        path = str(folder / (_safe(stem or "layer") + suffix))
        self.names[path] = name
        return path


def _safe(name: str) -> str:
    return re.sub(r'[\\/:*?"<>|\x00-\x1f]', "_", name)[:LONGEST_NAME].strip(". ")
