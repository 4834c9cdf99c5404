"""How a sample is drawn: rings that leave each pixel in view, and say nothing of the map's class."""

from __future__ import annotations

from qgis.core import QgsMapLayer, QgsMarkerSymbol, QgsRuleBasedRenderer

from ...fairspace.options.samplefields import REFERENCE, UNSURE
from ..resources import tr
from ..results.looks import Look, Source


class SamplePoints(Look):
    """Coloured by how far the labelling has come."""

    GEOMETRY = Source.VectorPoint

    def apply(self, layer: QgsMapLayer) -> None:
        root = QgsRuleBasedRenderer.Rule(None)
        root.appendChild(_ring(tr("to label"), f'"{REFERENCE}" IS NULL AND "{UNSURE}" IS NULL', "#ffe000"))
        root.appendChild(_ring(tr("labelled"), f'"{REFERENCE}" IS NOT NULL', "#00e5ff"))
        root.appendChild(
            _ring(tr("cannot tell"), f'"{REFERENCE}" IS NULL AND "{UNSURE}" IS NOT NULL', "#ff4fd8")
        )
        layer.setRenderer(QgsRuleBasedRenderer(root))
        layer.triggerRepaint()


def _ring(label: str, condition: str, colour: str) -> QgsRuleBasedRenderer.Rule:
    ring = {"name": "circle", "color": "0,0,0,0", "size": "2.4"}
    symbol = QgsMarkerSymbol.createSimple(ring | {"outline_color": "#222222", "outline_width": "0.7"})
    inner = QgsMarkerSymbol.createSimple(ring | {"outline_color": colour, "outline_width": "0.35"})
    symbol.appendSymbolLayer(inner.takeSymbolLayer(0))
    return QgsRuleBasedRenderer.Rule(symbol, filterExp=condition, label=label)
