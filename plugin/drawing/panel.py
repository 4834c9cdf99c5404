"""The panel for drawing a partitioning."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from qgis.core import (
    Qgis,
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransform,
    QgsGeometry,
    QgsMapLayer,
    QgsPointXY,
    QgsProject,
    QgsRectangle,
    QgsVectorLayer,
)
from qgis.gui import QgsRubberBand
from qgis.PyQt.QtGui import QColor
from qgis.PyQt.QtWidgets import QButtonGroup, QLabel, QSpinBox

from ...fairspace.errors import OutputError
from ..resources import tr
from ..widgets import Panel, push_button, side_by_side
from .saving import save_partitioning
from .sketch import Sketch
from .tool import DragTool

MOST_LINES = 50


class Dock(Panel):
    """Drag a rectangle or take a layer's outline, lay a grid over it, cut it, and keep the result as a layer."""

    def __init__(self, iface: Any) -> None:
        super().__init__(iface, title=tr("Draw a partitioning"), name="FairSpaceDrawing")
        self.history = [Sketch()]
        self.crs = self._map_crs()
        self.preview = self._band(Qgis.GeometryType.Polygon)
        self.stroke = self._band(Qgis.GeometryType.Line)
        self.tool = DragTool(self.canvas)
        self.tool.dragged.connect(self._on_drag)
        self.tool.undo_asked.connect(self.undo)
        self.spins: dict[str, QSpinBox] = {}
        self._add_modes()
        self._add_spin("rows", tr("Rows"), QSpinBox(minimum=1, maximum=MOST_LINES))
        self._add_spin("columns", tr("Columns"), QSpinBox(minimum=1, maximum=MOST_LINES))
        self._add_spin("angle", tr("Rotation"), QSpinBox(minimum=-180, maximum=180, suffix="°"))
        self._add_finish()
        self.visibilityChanged.connect(self._on_shown)
        self._show(self.sketch)

    @property
    def sketch(self) -> Sketch:
        return self.history[-1]

    def present(self, layer: QgsMapLayer | None) -> None:
        self._on_shown(True)

    def undo(self) -> None:
        if len(self.history) > 1:
            self.history.pop()
        self._show(self.sketch)

    def add_layer(self) -> None:
        try:
            layer = save_partitioning(self.sketch.partitions(), self.crs)
        except OutputError as error:
            self.status.setText(str(error))
            return
        project = QgsProject.instance()
        project.addMapLayer(layer, addToLegend=False)
        project.layerTreeRoot().insertLayer(0, layer)
        self._edit(area=None, cuts=())
        self.status.setText(tr("Added as the layer {}, and kept in {}.").format(layer.name(), layer.source()))

    def release(self) -> None:
        self.blockSignals(True)
        self.canvas.unsetMapTool(self.tool)
        self.tool.deleteLater()
        for band in (self.preview, self.stroke):
            self.canvas.scene().removeItem(band)

    def _band(self, kind: Qgis.GeometryType) -> QgsRubberBand:
        band = QgsRubberBand(self.canvas, kind)
        band.setStrokeColor(QColor(228, 50, 27))
        band.setFillColor(QColor(228, 50, 27, 25))
        band.setWidth(2)
        return band

    def _add_modes(self) -> None:
        self.rectangle = push_button(tr("Drag a rectangle"), self._take_tool)
        self.cut = push_button(tr("Cut freehand"), self._take_tool)
        modes = QButtonGroup(self)
        for button in (self.rectangle, self.cut):
            button.setCheckable(True)
            modes.addButton(button)
        self.rectangle.setChecked(True)
        self.from_layer = push_button(
            tr("Use the active layer as the area"),
            self._take_active_layer,
            tip=tr("A polygon layer's selected or all features, or any other layer's extent"),
        )
        self.form.addRow(side_by_side(self.rectangle, self.cut))
        self.form.addRow(self.from_layer)

    def _add_spin(self, name: str, label: str, spin: QSpinBox) -> None:
        spin.valueChanged.connect(lambda value: self._edit(**{name: value}))
        self.spins[name] = spin
        self.form.addRow(label, spin)

    def _add_finish(self) -> None:
        self.status = QLabel(wordWrap=True)
        self.undo_button = push_button(tr("Undo"), self.undo)
        self.keep = push_button(tr("Add as a layer"), self.add_layer)
        self.form.addRow(self.status)
        self.form.addRow(side_by_side(self.undo_button, self.keep))

    def _map_crs(self) -> QgsCoordinateReferenceSystem:
        return self.canvas.mapSettings().destinationCrs()

    def _take_tool(self) -> None:
        self.canvas.setMapTool(self.tool)

    def _on_shown(self, shown: bool) -> None:
        self.preview.setVisible(shown)
        if shown:
            self._take_tool()
        else:
            self.canvas.unsetMapTool(self.tool)

    def _on_drag(self, path: list[QgsPointXY], finished: bool) -> None:
        if self.cut.isChecked():
            self._drag_cut(QgsGeometry.fromPolylineXY(path), finished)
        else:
            self._drag_rectangle(QgsRectangle(path[0], path[-1]), finished)

    def _drag_cut(self, line: QgsGeometry, finished: bool) -> None:
        self.stroke.setToGeometry(QgsGeometry() if finished else line, self._map_crs())
        if finished and line.length() > 0:
            line.transform(QgsCoordinateTransform(self._map_crs(), self.crs, QgsProject.instance()))
            self._edit(cuts=(*self.sketch.cuts, line))

    def _drag_rectangle(self, box: QgsRectangle, finished: bool) -> None:
        if box.isEmpty():
            self._show(self.sketch)
            return
        changes: dict[str, Any] = {"area": QgsGeometry.fromRect(box), "turns_with_grid": True, "cuts": ()}
        if finished:
            self._adopt_map_crs()
            self._edit(**changes)
        else:
            self._show(replace(self.sketch, **changes), self._map_crs())

    def _take_active_layer(self) -> None:
        layer = self.iface.activeLayer()
        if layer is None or layer.extent().isEmpty():
            self.status.setText(tr("Choose a layer in the Layers panel first."))
            return
        area = _outline(layer)
        area.transform(QgsCoordinateTransform(layer.crs(), self._map_crs(), QgsProject.instance()))
        self._adopt_map_crs()
        self._edit(area=area, turns_with_grid=False, rows=1, columns=1, cuts=())
        self.cut.click()

    def _adopt_map_crs(self) -> None:
        """Earlier sketches are in the old CRS, so they cannot be gone back to."""
        if self._map_crs() != self.crs:
            self.crs = self._map_crs()
            self.history = [replace(self.sketch, area=None, cuts=())]

    def _edit(self, **changes: Any) -> None:
        self.history.append(replace(self.sketch, **changes))
        self._show(self.sketch)

    def _show(self, sketch: Sketch, crs: QgsCoordinateReferenceSystem | None = None) -> None:
        partitions = sketch.partitions()
        self.preview.setToGeometry(QgsGeometry.collectGeometry(partitions), self.crs if crs is None else crs)
        for name, spin in self.spins.items():
            spin.blockSignals(True)
            spin.setValue(getattr(sketch, name))
            spin.blockSignals(False)
        self.status.setText(_status(len(partitions)))
        self.keep.setEnabled(bool(partitions))
        self.undo_button.setEnabled(len(self.history) > 1)


def _status(partitions: int) -> str:
    if partitions == 0:
        return tr("Drag a rectangle on the map, or use a layer as the area.")
    if partitions == 1:
        return tr("One polygon. A cut must run from one line to another.")
    return tr("{} partitions. A cut must run from one line to another.").format(partitions)


def _outline(layer: QgsMapLayer) -> QgsGeometry:
    if isinstance(layer, QgsVectorLayer) and layer.geometryType() == Qgis.GeometryType.Polygon:
        features = layer.selectedFeatures() or layer.getFeatures()
        return QgsGeometry.unaryUnion([feature.geometry().makeValid() for feature in features])
    return QgsGeometry.fromRect(layer.extent()).densifyByCount(8)
