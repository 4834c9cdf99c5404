"""Styles the layers that an algorithm returns, on the map and in their files."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, ClassVar

from qgis.core import (
    Qgis,
    QgsFeatureRequest,
    QgsMapLayer,
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProcessingLayerPostProcessorInterface,
    QgsVectorLayer,
)
from qgis.PyQt.QtXml import QDomDocument

from ..fairspace.styles import VIEWS, outline_style, score_style

REPORT_PROPERTY = "fairspace/report"
VIEW_PROPERTY = "fairspace/view"
SHOWN_PROPERTY = "fairspace/partitioning"


def stored_name(layer: QgsVectorLayer, name: str) -> str | None:
    """A Shapefile cuts names at ten letters."""
    return next((one for one in (name, name[:10]) if one in layer.fields().names()), None)


def is_score_layer(layer: QgsMapLayer) -> bool:
    return isinstance(layer, QgsVectorLayer) and all(
        stored_name(layer, name) for name in ("partitioning", "score_name", "score")
    )


def rows_of(layer: QgsVectorLayer, names: list[str]) -> list[dict[str, Any]]:
    """The fields that the layer has of those named, with None for NULL, and each feature's `id`."""
    fields = {name: stored for name in names if (stored := stored_name(layer, name))}
    request = QgsFeatureRequest().setSubsetOfAttributes(list(fields.values()), layer.fields())
    request.setFlags(request.flags() | Qgis.FeatureRequestFlag.NoGeometry)

    def plain(value: Any) -> Any:
        return value if isinstance(value, (int, float, str)) else None

    return [
        {"id": one.id(), **{name: plain(one[stored]) for name, stored in fields.items()}}
        for one in layer.getFeatures(request)
    ]


def show_scores(layer: QgsVectorLayer, view: str, partitioning: str | None = None) -> None:
    _apply(layer, score_style(rows_of(layer, ["partitioning", "score_name", *VIEWS]), view, partitioning))
    layer.setCustomProperty(VIEW_PROPERTY, view)
    layer.setCustomProperty(SHOWN_PROPERTY, partitioning or "")


def show_outlines(layer: QgsVectorLayer, colour: str = "#222222") -> None:
    names = [row["partitioning"] for row in rows_of(layer, ["partitioning"]) if row.get("partitioning")]
    _apply(layer, outline_style(list(dict.fromkeys(names)), colour))


def _apply(layer: QgsVectorLayer, qml: str) -> None:
    document, category = QDomDocument(), QgsMapLayer.StyleCategory
    document.setContent(
        qml.replace("&quot;partitioning&quot;", f"&quot;{stored_name(layer, 'partitioning')}&quot;")
    )
    layer.importNamedStyle(
        document, category.Symbology | category.Fields | category.MapTips | category.LayerConfiguration
    )
    layer.triggerRepaint()
    layer.emitStyleChanged()


@dataclass(frozen=True)
class Look:
    """How an output is drawn: a view of its scores, outlines of a colour, or a raster's own style file."""

    style: str
    report: str = ""

    def apply(self, layer: QgsMapLayer) -> None:
        if self.style == ".qml":
            layer.loadDefaultStyle()  # Processing loads its results without.
        elif self.style.startswith("#"):
            show_outlines(layer, self.style)
        else:
            show_scores(layer, self.style)
            layer.setCustomProperty(REPORT_PROPERTY, self.report)

    def store(self, source: str) -> None:
        """Keep the style with the file, so that it opens styled however it was made."""
        layer = QgsVectorLayer(source, "", "ogr")
        if not (layer.isValid() and layer.isSpatial()):
            return
        self.apply(layer)
        if ".gpkg" in source.lower():
            save = getattr(layer, "saveStyleToDatabaseV2", layer.saveStyleToDatabase)  # New in QGIS 3.44.
            save("FairSpace", "", True, "")
        else:
            layer.saveNamedStyle(layer.styleURI())


class Styler(QgsProcessingLayerPostProcessorInterface):
    """Applies a look once QGIS has loaded the layer."""

    # QGIS keeps only the C++ half, so each waits here until it has run.
    waiting: ClassVar[list[Styler]] = []

    def __init__(self, look: Look) -> None:
        super().__init__()
        self.look = look
        Styler.waiting.append(self)

    def postProcessLayer(
        self, layer: QgsMapLayer, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> None:
        self.look.apply(layer)
        node = context.project().layerTreeRoot().findLayer(layer) if context.project() else None
        if node is not None and self.look.style == "score":
            # The legend of the partitioning that is drawn, with the others folded under it.
            node.setCustomProperty(
                "expandedLegendNodes", [layer.renderer().rootRule().children()[0].ruleKey()]
            )
            node.setExpanded(True)
        if self in Styler.waiting:
            Styler.waiting.remove(self)
