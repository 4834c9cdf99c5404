"""A partitioning as it is being drawn: an area, a grid over it, and cuts through it."""

from __future__ import annotations

from dataclasses import dataclass

from qgis.core import Qgis, QgsGeometry, QgsPointXY, QgsRectangle


@dataclass(frozen=True)
class Sketch:
    """Each edit makes a new one, so undoing is going back to the last."""

    area: QgsGeometry | None = None
    turns_with_grid: bool = True  # A dragged rectangle does; a study area stays where it is.
    rows: int = 3
    columns: int = 3
    angle: float = 0  # Degrees clockwise.
    cuts: tuple[QgsGeometry, ...] = ()

    def partitions(self) -> list[QgsGeometry]:
        """Row by row from the north-west of the grid."""
        if self.area is None:
            return []
        centre = self.area.boundingBox().center()
        area = _turned(self.area, self.angle if self.turns_with_grid else 0, centre)
        box = _turned(area, -self.angle, centre).boundingBox()
        grid = [_turned(line, self.angle, centre) for line in self._grid_lines(box)]
        border = area.convertToType(Qgis.GeometryType.Line, True)
        network = QgsGeometry.unaryUnion([border, *grid, *self.cuts])
        faces = QgsGeometry.polygonize([network]).asGeometryCollection()

        def reading_order(face: QgsGeometry) -> tuple[float, ...]:
            point = _turned(face.pointOnSurface(), -self.angle, centre).asPoint()
            down = (box.yMaximum() - point.y()) / box.height()
            across = (point.x() - box.xMinimum()) / box.width()
            return int(down * self.rows), int(across * self.columns), round(down, 1), across

        inside = [face for face in faces if area.contains(face.pointOnSurface())]
        return sorted(inside, key=reading_order)

    def _grid_lines(self, box: QgsRectangle) -> list[QgsGeometry]:
        """They overshoot, so that rounding cannot leave one short of the area's edge."""
        wide = box.scaled(3)
        lines = []
        for column in range(1, self.columns):
            x = box.xMinimum() + box.width() * column / self.columns
            lines.append([QgsPointXY(x, wide.yMaximum()), QgsPointXY(x, wide.yMinimum())])
        for row in range(1, self.rows):
            y = box.yMaximum() - box.height() * row / self.rows
            lines.append([QgsPointXY(wide.xMinimum(), y), QgsPointXY(wide.xMaximum(), y)])
        return [QgsGeometry.fromPolylineXY(line) for line in lines]


def _turned(shape: QgsGeometry, angle: float, centre: QgsPointXY) -> QgsGeometry:
    turned = QgsGeometry(shape)
    turned.rotate(angle, centre)
    return turned
