"""Reads and colours score layers: today's, and those of earlier releases, in any format."""

from __future__ import annotations

from typing import Any

from qgis.core import Qgis, QgsFeatureRequest, QgsMapLayer, QgsProject, QgsVectorLayer
from qgis.PyQt.QtXml import QDomDocument

from ...fairspace.styles import ROW_FIELDS, Scale, score_style, zone_style

Row = dict[str, Any]

VIEW_PROPERTY = "fairspace/view"
SHOWN_PROPERTY = "fairspace/partitioning"
SHARED_PROPERTY = "fairspace/shared scale"
SHAPEFILE_LETTERS = 10


def stored_name(layer: QgsVectorLayer, name: str) -> str | None:
    """A Shapefile cuts the names of its fields short."""
    present = layer.fields().names()
    return next((one for one in (name, name[:SHAPEFILE_LETTERS]) if one in present), None)


def is_score_layer(layer: QgsMapLayer | None) -> bool:
    needed = ("partitioning", "score_name", "score")
    return isinstance(layer, QgsVectorLayer) and all(stored_name(layer, name) for name in needed)


def plain(value: Any) -> Any:
    """None for NULL, which is an object of its own before Qt 6."""
    return value if isinstance(value, (int, float, str)) else None


def rows_of(layer: QgsVectorLayer, names: tuple[str, ...]) -> list[Row]:
    """The fields that the layer has of those named, and each feature's id as `feature`."""
    fields = {name: stored for name in names if (stored := stored_name(layer, name))}
    request = QgsFeatureRequest().setSubsetOfAttributes(list(fields.values()), layer.fields())
    request.setFlags(request.flags() | Qgis.FeatureRequestFlag.NoGeometry)
    rows = []
    for feature in layer.getFeatures(request):
        row = {name: plain(feature[stored]) for name, stored in fields.items()}
        rows.append({"feature": feature.id(), **row})
    return rows


def partitionings_of(rows: list[Row]) -> list[str]:
    return list(dict.fromkeys(row["partitioning"] for row in rows if row.get("partitioning")))


def first_view(layer: QgsVectorLayer) -> str:
    """Verdicts where a threshold was given, since they answer the question that was asked."""
    has_verdicts = any(row.get("verdict") for row in rows_of(layer, ("verdict",)))
    return "verdict" if has_verdicts else "score"


def is_partly_assessed(layer: QgsVectorLayer) -> bool:
    return any(0 < (row.get("coverage") or 1) < 1 for row in rows_of(layer, ("coverage",)))


def view_of(layer: QgsVectorLayer) -> str:
    return str(layer.customProperty(VIEW_PROPERTY, "") or first_view(layer))


def show_scores(layer: QgsVectorLayer, view: str, partitioning: str = "") -> None:
    rows = rows_of(layer, ROW_FIELDS)
    scale = Scale.of(_comparable_rows(layer, rows), view) if shares_scale(layer) else None
    if len(partitionings_of(rows)) > 1:
        apply_style(layer, score_style(rows, view, shown=partitioning or None, scale=scale))
    else:
        apply_style(layer, zone_style(rows, view, scale=scale))
    layer.setCustomProperty(VIEW_PROPERTY, view)
    layer.setCustomProperty(SHOWN_PROPERTY, partitioning)


def apply_style(layer: QgsVectorLayer, qml: str) -> None:
    stored = stored_name(layer, "partitioning")
    document = QDomDocument()
    document.setContent(qml.replace("&quot;partitioning&quot;", f"&quot;{stored}&quot;"))
    parts = QgsMapLayer.StyleCategory
    layer.importNamedStyle(
        document, parts.Symbology | parts.Labeling | parts.Fields | parts.MapTips | parts.LayerConfiguration
    )
    layer.triggerRepaint()
    layer.emitStyleChanged()


def shares_scale(layer: QgsVectorLayer) -> bool:
    return bool(layer.customProperty(SHARED_PROPERTY, ""))


def score_layers() -> list[QgsVectorLayer]:
    return [layer for layer in QgsProject.instance().mapLayers().values() if is_score_layer(layer)]


def borders_of(layer: QgsVectorLayer) -> list[QgsVectorLayer]:
    """The whole outlines of a layer of zones, if the project has them from the same results folder."""
    source = layer.source().replace("|layername=zones", "|layername=zone_outlines")
    others = [other for other in QgsProject.instance().mapLayers().values() if other is not layer]
    return [other for other in others if other.source() == source and source != layer.source()][:1]


def share_scale(layers: list[QgsVectorLayer], shared: bool = True) -> None:
    """Adds the layers to those that have one colour scale, or takes them out, and recolours all concerned."""
    for layer in layers:
        layer.setCustomProperty(SHARED_PROPERTY, "yes" if shared else "")
    for layer in score_layers():
        if layer in layers or shares_scale(layer):
            show_scores(layer, view_of(layer), layer.customProperty(SHOWN_PROPERTY, ""))


def _comparable_rows(layer: QgsVectorLayer, rows: list[Row]) -> list[Row]:
    """The layer's own, and those with the same kind of score in the other layers that share their scale."""
    kinds = {row.get("score_name") for row in rows}
    others = [other for other in score_layers() if other is not layer and shares_scale(other)]
    theirs = [row for other in others for row in rows_of(other, ROW_FIELDS)]
    return rows + [row for row in theirs if row["score_name"] in kinds]
