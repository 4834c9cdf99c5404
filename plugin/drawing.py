"""The map tool and panel for drawing a partitioning."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from qgis.core import (
    Qgis,
    QgsCoordinateTransform,
    QgsFeature,
    QgsGeometry,
    QgsPointXY,
    QgsProject,
    QgsRectangle,
    QgsVectorLayer,
)
from qgis.gui import QgsDockWidget, QgsMapCanvas, QgsMapMouseEvent, QgsMapTool, QgsRubberBand
from qgis.PyQt.QtCore import Qt, pyqtSignal
from qgis.PyQt.QtGui import QColor, QKeyEvent, QKeySequence
from qgis.PyQt.QtWidgets import QButtonGroup, QFormLayout, QHBoxLayout, QLabel, QPushButton, QSpinBox, QWidget

from .resources import tr
from .sketch import Sketch
from .styling import show_outlines


class DragTool(QgsMapTool):
    """Reports the path of a drag as it grows, and when it ends."""

    dragged = pyqtSignal(list, bool)
    undo_asked = pyqtSignal()

    def __init__(self, canvas: QgsMapCanvas) -> None:
        super().__init__(canvas)
        self.setCursor(Qt.CursorShape.CrossCursor)
        self.path: list[QgsPointXY] = []

    def canvasPressEvent(self, event: QgsMapMouseEvent) -> None:
        self.path = [event.mapPoint()] if event.button() == Qt.MouseButton.LeftButton else []

    def canvasMoveEvent(self, event: QgsMapMouseEvent) -> None:
        if self.path:
            self.path.append(event.mapPoint())
            self.dragged.emit(self.path, False)

    def canvasReleaseEvent(self, event: QgsMapMouseEvent) -> None:
        if self.path:
            self.dragged.emit([*self.path, event.mapPoint()], True)
        self.path = []

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.matches(QKeySequence.StandardKey.Undo) or event.key() == Qt.Key.Key_Backspace:
            self.undo_asked.emit()


class Dock(QgsDockWidget):
    """Drag a rectangle or take a layer's outline, lay a grid over it, cut it, and keep the result as a layer."""

    def __init__(self, iface: Any) -> None:
        super().__init__(tr("Draw a partitioning"))
        self.setObjectName("FairSpaceDrawing")
        self.iface, self.canvas = iface, iface.mapCanvas()
        self.history = [Sketch()]
        self.crs = self.canvas.mapSettings().destinationCrs()
        self.preview = QgsRubberBand(self.canvas, Qgis.GeometryType.Polygon)
        self.stroke = QgsRubberBand(self.canvas, Qgis.GeometryType.Line)
        for band in (self.preview, self.stroke):
            band.setStrokeColor(QColor("#e4321b"))
            band.setFillColor(QColor(228, 50, 27, 25))
            band.setWidth(2)
        self.tool = DragTool(self.canvas)
        self.tool.dragged.connect(self._on_drag)
        self.tool.undo_asked.connect(self.undo)
        self._build_controls()
        self.openedStateChanged.connect(self._on_opened)
        self._show(self.history[-1])

    def _build_controls(self) -> None:
        self.rectangle, self.cut = QPushButton(tr("Drag a rectangle")), QPushButton(tr("Cut freehand"))
        modes = QButtonGroup(self)
        for button in (self.rectangle, self.cut):
            button.setCheckable(True)
            button.clicked.connect(lambda: self.canvas.setMapTool(self.tool))
            modes.addButton(button)
        self.rectangle.setChecked(True)
        self.from_layer = QPushButton(tr("Use the active layer as the area"))
        self.from_layer.setToolTip(
            tr("A polygon layer's selected or all features, or any other layer's extent")
        )
        self.from_layer.clicked.connect(self._take_active_layer)
        self.undo_button, self.keep = QPushButton(tr("Undo")), QPushButton(tr("Add as a layer"))
        self.undo_button.clicked.connect(self.undo)
        self.keep.clicked.connect(self.add_layer)
        self.status = QLabel(wordWrap=True)
        self.setWidget(QWidget())
        form = QFormLayout(self.widget())
        form.addRow(_side_by_side(self.rectangle, self.cut))
        form.addRow(self.from_layer)
        self.spins: dict[str, QSpinBox] = {}
        for name, label, low, high in (
            ("rows", tr("Rows"), 1, 50),
            ("columns", tr("Columns"), 1, 50),
            ("angle", tr("Rotation"), -180, 180),
        ):
            self.spins[name] = spin = QSpinBox(minimum=low, maximum=high, suffix="°" * (name == "angle"))
            spin.valueChanged.connect(lambda value, name=name: self._edit(**{name: value}))
            form.addRow(label, spin)
        form.addRow(self.status)
        form.addRow(_side_by_side(self.undo_button, self.keep))

    def undo(self) -> None:
        self.history = self.history[:-1] or self.history
        self._show(self.history[-1])

    def add_layer(self) -> QgsVectorLayer:
        layer = QgsVectorLayer(
            "Polygon?field=partitioning:string&field=partition:integer", tr("Drawn partitioning"), "memory"
        )
        layer.setCrs(self.crs)
        for number, shape in enumerate(self.history[-1].partitions(), 1):
            feature = QgsFeature(layer.fields())
            feature.setAttributes(["drawn", number])
            # Extra vertices keep the lines in place in another CRS.
            feature.setGeometry(shape.densifyByDistance(shape.length() / 32))
            layer.dataProvider().addFeature(feature)
        layer.updateExtents()
        show_outlines(layer)
        QgsProject.instance().addMapLayer(layer)
        self._edit(area=None, cuts=())
        return layer

    def release(self) -> None:
        self.canvas.unsetMapTool(self.tool)
        self.tool.deleteLater()
        for band in (self.preview, self.stroke):
            self.canvas.scene().removeItem(band)

    def _on_opened(self, opened: bool) -> None:
        (self.canvas.setMapTool if opened else self.canvas.unsetMapTool)(self.tool)
        self.preview.setVisible(opened)

    def _on_drag(self, path: list[QgsPointXY], finished: bool) -> None:
        crs = self.canvas.mapSettings().destinationCrs()
        if self.cut.isChecked():
            line = QgsGeometry.fromPolylineXY(path)
            self.stroke.setToGeometry(QgsGeometry() if finished else line, crs)
            if finished and line.length() > 0:
                line.transform(QgsCoordinateTransform(crs, self.crs, QgsProject.instance()))
                self._edit(cuts=(*self.history[-1].cuts, line))
            return
        box = QgsRectangle(path[0], path[-1])
        changes = (
            {} if box.isEmpty() else {"area": QgsGeometry.fromRect(box), "turns_with_grid": True, "cuts": ()}
        )
        if changes and finished:
            self._start(crs)
            self._edit(**changes)
        else:
            self._show(replace(self.history[-1], **changes), crs if changes else None)

    def _take_active_layer(self) -> None:
        layer, crs = self.iface.activeLayer(), self.canvas.mapSettings().destinationCrs()
        if layer is None or layer.extent().isEmpty():
            self.status.setText(tr("Choose a layer in the Layers panel first."))
            return
        area = QgsGeometry.fromRect(layer.extent()).densifyByCount(8)
        if isinstance(layer, QgsVectorLayer) and layer.geometryType() == Qgis.GeometryType.Polygon:
            features = layer.selectedFeatures() or layer.getFeatures()
            area = QgsGeometry.unaryUnion([feature.geometry().makeValid() for feature in features])
        area.transform(QgsCoordinateTransform(layer.crs(), crs, QgsProject.instance()))
        self._start(crs)
        self._edit(area=area, turns_with_grid=False, rows=1, columns=1, cuts=())
        self.cut.click()

    def _start(self, crs: Any) -> None:
        """Earlier sketches are in the old CRS, so they cannot be gone back to."""
        if crs != self.crs:
            self.crs, self.history = crs, [replace(self.history[-1], area=None, cuts=())]

    def _edit(self, **changes: Any) -> None:
        self.history.append(replace(self.history[-1], **changes))
        self._show(self.history[-1])

    def _show(self, sketch: Sketch, crs: Any = None) -> None:
        partitions = sketch.partitions()
        self.preview.setToGeometry(QgsGeometry.collectGeometry(partitions), self.crs if crs is None else crs)
        for name, spin in self.spins.items():
            spin.blockSignals(True)
            spin.setValue(getattr(sketch, name))
            spin.blockSignals(False)
        count = tr("{} partitions. A cut must run from one line to another.").format(len(partitions))
        self.status.setText(
            count if partitions else tr("Drag a rectangle on the map, or use a layer as the area.")
        )
        self.keep.setEnabled(bool(partitions))
        self.undo_button.setEnabled(len(self.history) > 1)


def _side_by_side(*widgets: QWidget) -> QHBoxLayout:
    row = QHBoxLayout()
    for widget in widgets:
        row.addWidget(widget)
    return row
