"""The map tool for drawing."""

from __future__ import annotations

from qgis.core import QgsPointXY
from qgis.gui import QgsMapCanvas, QgsMapMouseEvent, QgsMapTool
from qgis.PyQt.QtCore import Qt, pyqtSignal
from qgis.PyQt.QtGui import QKeyEvent, QKeySequence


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
