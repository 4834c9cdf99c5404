"""A partitioning as it is being drawn: an area, a grid over it, and cuts through it."""

from __future__ import annotations

from dataclasses import dataclass

from qgis.core import Qgis, QgsGeometry, QgsPointXY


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
        left, top, width, height = box.xMinimum(), box.yMaximum(), box.width(), box.height()
        # The lines overshoot, so that rounding cannot leave one short of the area's edge.
        lines = [
            [QgsPointXY(left + width * step / self.columns, y) for y in (top + height, top - 2 * height)]
            for step in range(1, self.columns)
        ] + [
            [QgsPointXY(x, top - height * step / self.rows) for x in (left - width, left + 2 * width)]
            for step in range(1, self.rows)
        ]
        grid = [_turned(QgsGeometry.fromPolylineXY(line), self.angle, centre) for line in lines]
        network = QgsGeometry.unaryUnion(
            [area.convertToType(Qgis.GeometryType.Line, True), *grid, *self.cuts]
        )
        faces = QgsGeometry.polygonize([network]).asGeometryCollection()

        def order(face: QgsGeometry) -> tuple[float, ...]:
            point = _turned(face.pointOnSurface(), -self.angle, centre).asPoint()
            down, across = (top - point.y()) / height, (point.x() - left) / width
            return int(down * self.rows), int(across * self.columns), round(down, 1), across

        return sorted((face for face in faces if area.contains(face.pointOnSurface())), key=order)


def _turned(shape: QgsGeometry, angle: float, centre: QgsPointXY) -> QgsGeometry:
    turned = QgsGeometry(shape)
    turned.rotate(angle, centre)
    return turned
