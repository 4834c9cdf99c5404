"""A print layout of a run's zones: a title, the map, a short legend and what the run concluded."""

from __future__ import annotations

from itertools import accumulate

from qgis.core import (
    QgsCoordinateTransform,
    QgsLayoutItem,
    QgsLayoutItemLabel,
    QgsLayoutItemLegend,
    QgsLayoutItemMap,
    QgsLayoutItemScaleBar,
    QgsLegendRenderer,
    QgsLegendStyle,
    QgsPrintLayout,
    QgsProject,
    QgsTextFormat,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import QRectF

from ...fairspace.styles import legend_title
from ..resources import tr
from .reports import finding_of
from .scores import borders_of, is_partly_assessed, rows_of

LAYOUT_PROPERTY = "fairspace/layout"
# In millimetres, on QGIS's default page: A4 across.
TITLE = QRectF(12, 9, 273, 10)
SUBTITLE = QRectF(12, 19, 273, 7)
MAP = QRectF(12, 28, 180, 170)
LEGEND = QRectF(197, 26, 88, 72)
FINDING = QRectF(199, 102, 86, 96)
NOTE = QRectF(12, 199, 180, 6)
SCALE_BAR = QRectF(14, 185, 60, 12)
MARGIN = 1.04
LETTERS_IN_FINDING = 1150
LETTERS_IN_A_GAP = 75


def layout_for(layer: QgsVectorLayer, project: QgsProject, *, renew: bool = False) -> QgsPrintLayout:
    """The layer's layout, made if the project has none. `renew` puts a new run's words in an old one."""
    manager = project.layoutManager()
    for layout in manager.printLayouts():
        if layout.customProperty(LAYOUT_PROPERTY) == layer.id():
            if renew and (finding := layout.itemById("finding")):
                finding.setText(_literal(_finding(layer)))
            return layout
    layout = _compose(layer, project)
    layout.setCustomProperty(LAYOUT_PROPERTY, layer.id())
    is_taken = manager.layoutByName(layer.name()) is not None
    layout.setName(f"{layer.name()}, {manager.generateUniqueTitle()}" if is_taken else layer.name())
    manager.addLayout(layout)
    return layout


def _compose(layer: QgsVectorLayer, project: QgsProject) -> QgsPrintLayout:
    layout = QgsPrintLayout(project)
    layout.initializeDefaults()
    _add_text(layout, "title", _title(layer), TITLE, size=20)
    _add_text(layout, "subtitle", layer.name(), SUBTITLE, size=10)
    _add_text(layout, "finding", _finding(layer), FINDING, size=9)
    if is_partly_assessed(layer):
        _add_text(
            layout, "note", tr("White: not assessed, for lack of a map or of test labels."), NOTE, size=8
        )
    map_item = _add_map(layout, layer, project)
    _add_legend(layout, map_item, layer)
    _add_scale_bar(layout, map_item)
    return layout


def _title(layer: QgsVectorLayer) -> str:
    """It holds for every view of the layer. The legend says which is drawn."""
    return tr("{}, zone by zone").format(legend_title(rows_of(layer, ("score_name",))))


def _finding(layer: QgsVectorLayer) -> str:
    """As many of the conclusions as fit beside the map. The most important come first."""
    paragraphs = finding_of(layer).split("\n")
    ends = accumulate(len(paragraph) + LETTERS_IN_A_GAP for paragraph in paragraphs)
    fitting = [paragraph for paragraph, end in zip(paragraphs, ends) if end <= LETTERS_IN_FINDING]
    return "\n\n".join(fitting or paragraphs[:1])


def _add_map(layout: QgsPrintLayout, layer: QgsVectorLayer, project: QgsProject) -> QgsLayoutItemMap:
    item = QgsLayoutItemMap(layout)
    _place(layout, item, "map", MAP)
    item.setLayers([*borders_of(layer), layer])
    item.setKeepLayerSet(True)
    # Zones often come in degrees, which would stretch the map.
    candidates = (project.crs(), *(one.crs() for one in project.mapLayers().values()))
    flat = next((crs for crs in candidates if crs.isValid() and not crs.isGeographic()), layer.crs())
    item.setCrs(flat)
    widest = item.layers()[0]
    extent = QgsCoordinateTransform(widest.crs(), flat, project).transformBoundingBox(widest.extent())
    item.zoomToExtent(extent.scaled(MARGIN))
    item.setFrameEnabled(True)
    return item


def _add_legend(layout: QgsPrintLayout, map_item: QgsLayoutItemMap, layer: QgsVectorLayer) -> None:
    legend = QgsLayoutItemLegend(layout)
    legend.setLinkedMap(map_item)
    legend.setAutoUpdateModel(False)
    root = legend.model().rootGroup()
    root.removeAllChildren()
    QgsLegendRenderer.setNodeLegendStyle(root.addLayer(layer), QgsLegendStyle.Style.Hidden)
    legend.rstyle(QgsLegendStyle.Style.SymbolLabel).setTextFormat(_font(10))
    _place(layout, legend, "legend", LEGEND)


def _add_scale_bar(layout: QgsPrintLayout, map_item: QgsLayoutItemMap) -> None:
    bar = QgsLayoutItemScaleBar(layout)
    _place(layout, bar, "scale", SCALE_BAR)
    bar.setLinkedMap(map_item)
    bar.setStyle("Line Ticks Up")
    bar.setTextFormat(_font(8))
    bar.applyDefaultSize(bar.guessUnits())


def _add_text(layout: QgsPrintLayout, name: str, text: str, box: QRectF, *, size: float) -> None:
    label = QgsLayoutItemLabel(layout)
    label.setText(_literal(text))
    label.setTextFormat(_font(size))
    _place(layout, label, name, box)


def _literal(text: str) -> str:
    """A label evaluates whatever stands between [% and %], and zones' names are the user's text."""
    return text.replace("[%", "[\u2060%")


def _font(size: float) -> QgsTextFormat:
    font = QgsTextFormat()
    font.setSize(size)
    return font


def _place(layout: QgsPrintLayout, item: QgsLayoutItem, name: str, box: QRectF) -> None:
    item.setId(name)
    layout.addLayoutItem(item)
    item.attemptSetSceneRect(box)
