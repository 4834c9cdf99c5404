"""A small plot of one curve."""

from __future__ import annotations

from qgis.PyQt.QtCore import QPointF, QRectF, Qt
from qgis.PyQt.QtGui import QColor, QPainter, QPaintEvent, QPen, QPolygonF
from qgis.PyQt.QtWidgets import QWidget

from ..resources import tr
from .profile import NDVI, Curve

Align = Qt.AlignmentFlag
LINE = QColor("#21918c")
GUTTER = 48  # For the values, in pixels.


class Plot(QWidget):
    """NDVI keeps one scale from point to point, so that heights can be compared as well as shapes."""

    def __init__(self) -> None:
        super().__init__()
        self.curve: Curve | None = None
        self.setFixedHeight(150)

    def show_curve(self, curve: Curve | None) -> None:
        self.curve = curve
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        painter = QPainter(self)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.fillRect(self.rect(), self.palette().base())
        if self.curve is not None and any(value is not None for value in self.curve.values):
            self._draw(painter, self.curve)
        else:
            painter.drawText(self.rect(), Align.AlignCenter, tr("No imagery at this point"))
        painter.end()

    def _draw(self, painter: QPainter, curve: Curve) -> None:
        line_height = self.fontMetrics().height()
        area = QRectF(self.rect()).adjusted(GUTTER, line_height / 2 + 2, -12, -line_height - 8)
        known = [(x, y) for x, y in zip(curve.positions, curve.values) if y is not None]
        low, high = _range([y for _, y in known], is_ndvi=curve.name.upper() == NDVI)
        first = curve.positions[0]
        span = curve.positions[-1] - first or 1

        def across(position: float) -> float:
            return area.left() + area.width() * (position - first) / span

        def up(value: float) -> float:
            return area.bottom() - area.height() * (value - low) / (high - low)

        for value in (low, (low + high) / 2, high):
            self._draw_level(painter, value, QRectF(area.left(), up(value), area.width(), 0))
        self._draw_ticks(painter, {across(x): tick for x, tick in zip(curve.positions, curve.ticks)})
        points = [QPointF(across(x), up(y)) for x, y in known]
        painter.setPen(QPen(LINE, 1.5))
        painter.drawPolyline(QPolygonF(points))
        painter.setBrush(LINE)
        for point in points:
            painter.drawEllipse(point, 1.8, 1.8)

    def _draw_level(self, painter: QPainter, value: float, level: QRectF) -> None:
        painter.setPen(self.palette().midlight().color())
        painter.drawLine(level.topLeft(), level.topRight())
        painter.setPen(self.palette().text().color())
        box = QRectF(0, level.top() - 10, GUTTER - 4, 20)
        text = f"{value:.0f}" if abs(value) >= 100 else f"{value:.2g}"
        painter.drawText(box, Align.AlignRight | Align.AlignVCenter, text)

    def _draw_ticks(self, painter: QPainter, ticks: dict[float, str]) -> None:
        """As many as fit without touching."""
        free_from = 0.0
        for x, text in ticks.items():
            text = self.fontMetrics().elidedText(text, Qt.TextElideMode.ElideLeft, 90)
            width = self.fontMetrics().horizontalAdvance(text)
            left = min(x - width / 2, self.width() - width - 2)
            if left >= free_from:
                painter.drawText(QPointF(left, self.height() - 5), text)
                free_from = left + width + 8


def _range(values: list[float], *, is_ndvi: bool) -> tuple[float, float]:
    low = min(0.0, *values)
    high = max(1.0, *values) if is_ndvi else max(values)
    return (low, high) if high > low else (low, low + 1)
