"""An algorithm's outputs, and their parameters."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from qgis.core import (
    QgsProcessingDestinationParameter,
    QgsProcessingParameterFeatureSink,
    QgsProcessingParameterFileDestination,
    QgsProcessingParameterRasterDestination,
    QgsProviderRegistry,
)

from ..resources import tr
from ..results.looks import Look, Raster, Table
from .parameters import make_advanced

FILTERS = {
    ".html": "HTML files (*.html)",
    ".json": "JSON files (*.json)",
    ".csv": "CSV files (*.csv)",
    ".safetensors": "FairSpace models (*.safetensors)",
}


@dataclass(frozen=True)
class Output:
    """A file that the engine writes, or a layer of one."""

    name: str
    label: str
    help: str
    file: str
    layer: str = ""  # Of a GeoPackage.
    style: Look | None = None  # For a layer with geometry.
    wanted: bool = True  # Part of the usual job: made by default, and loaded from a results folder.
    option: str = ""  # The engine's option that asks for it, if it is not always written.
    needs: str = ""  # What a run must have for the engine to make it, such as "zones".
    inputs: tuple[str, ...] = ()  # The options of which one must be given for that, where the options tell.

    @property
    def is_raster(self) -> bool:
        return self.file.endswith(".tif")

    @property
    def look(self) -> Look | None:
        """None for a file that is no layer."""
        if self.is_raster:
            return Raster()
        return self.style or (Table() if self.layer else None)

    def source_in(self, folder: Path) -> str | None:
        """As QGIS opens it; None if the engine did not make it."""
        path = folder / self.file
        if not path.is_file():
            return None
        if not self.layer:
            return str(path)
        layers = QgsProviderRegistry.instance().providerMetadata("ogr").querySublayers(str(path))
        return f"{path}|layername={self.layer}" if self.layer in {one.name() for one in layers} else None

    def parameter(self, *, required: bool, by_default: bool) -> QgsProcessingDestinationParameter:
        label = tr(self.label)
        details = {"optional": not required, "createByDefault": by_default}
        if self.is_raster:
            made = QgsProcessingParameterRasterDestination(self.name, label, **details)
        elif self.look:
            made = QgsProcessingParameterFeatureSink(self.name, label, self.look.GEOMETRY, **details)
        else:
            file_filter = FILTERS[Path(self.file).suffix]
            made = QgsProcessingParameterFileDestination(self.name, label, file_filter, **details)
        made.setHelp(tr(self.help))
        if not self.wanted:
            make_advanced(made)
        return made
