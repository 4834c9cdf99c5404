"""How each kind of output is drawn, on the map and in its file."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from qgis.core import (
    Qgis,
    QgsCategorizedSymbolRenderer,
    QgsMapLayer,
    QgsRandomColorRamp,
    QgsRendererCategory,
    QgsSymbol,
    QgsVectorLayer,
)

from ...fairspace.styles import outline_style
from .reports import REPORT_PROPERTY
from .scores import apply_style, first_view, partitionings_of, rows_of, show_scores

Source = Qgis.ProcessingSourceType


class Look:
    """The way that an output is drawn."""

    GEOMETRY: ClassVar[Qgis.ProcessingSourceType] = Source.VectorPolygon
    OPAQUE: ClassVar[bool] = False  # It hides whatever lies beneath it.

    def apply(self, layer: QgsMapLayer) -> None:
        raise NotImplementedError


class Table(Look):
    """Rows with no geometry."""

    GEOMETRY = Source.Vector

    def apply(self, layer: QgsMapLayer) -> None:
        """There is nothing to draw."""


class Raster(Look):
    """A raster's own colours or style file."""

    OPAQUE = True

    def apply(self, layer: QgsMapLayer) -> None:
        layer.loadDefaultStyle()  # Processing loads its results without.


@dataclass(frozen=True)
class Outlines(Look):
    """Borders alone, of one partitioning at a time."""

    colour: str = "#222222"
    width: float = 0.6

    def apply(self, layer: QgsMapLayer) -> None:
        names = partitionings_of(rows_of(layer, ("partitioning",)))
        apply_style(layer, outline_style(names, colour=self.colour, width=self.width))


@dataclass(frozen=True)
class Scores(Look):
    """Partitions coloured by a field: by default their verdict, or else their score."""

    view: str = ""

    OPAQUE = True

    def apply(self, layer: QgsMapLayer) -> None:
        show_scores(layer, self.view or first_view(layer))


@dataclass(frozen=True)
class Classes(Look):
    """Features of any geometry or none, coloured by a field."""

    field: str

    GEOMETRY = Source.Vector

    def apply(self, layer: QgsMapLayer) -> None:
        if not layer.isSpatial():
            return
        names = sorted({row[self.field] for row in rows_of(layer, (self.field,)) if row.get(self.field)})
        symbol = QgsSymbol.defaultSymbol(layer.geometryType())
        categories = [QgsRendererCategory(name, symbol.clone(), str(name)) for name in names]
        renderer = QgsCategorizedSymbolRenderer(self.field, categories)
        renderer.updateColorRamp(QgsRandomColorRamp())
        layer.setRenderer(renderer)


def store_look(look: Look, source: str, report: Path | None = None) -> None:
    """Keep the style with the file, so that it opens styled however it was made."""
    layer = QgsVectorLayer(source, "", "ogr")
    if not (layer.isValid() and layer.isSpatial()):
        return
    look.apply(layer)
    if report:
        layer.setCustomProperty(REPORT_PROPERTY, str(report))
    if ".gpkg" in source.lower():
        save = getattr(layer, "saveStyleToDatabaseV2", layer.saveStyleToDatabase)  # New in QGIS 3.44.
        save("FairSpace", "", True, "")
    else:
        layer.saveNamedStyle(layer.styleURI())
