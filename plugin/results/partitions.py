"""The panel's list of partitions, and the map tool that picks one."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from qgis.core import QgsPointXY
from qgis.gui import QgsMapMouseEvent, QgsMapToolPan
from qgis.PyQt.QtCore import Qt, pyqtSignal
from qgis.PyQt.QtWidgets import QHeaderView, QTreeWidget, QTreeWidgetItem

from ...fairspace.styles.fields import FLAGGED
from ...fairspace.styles.layers import FLAG_MARK
from ..resources import tr
from .details import percent
from .scores import Row


@dataclass(frozen=True)
class Column:
    """A field of the score layer, as the list shows it."""

    field: str
    heading: str
    form: Callable[[Any], str] = str

    def text(self, row: Row) -> str:
        value = row.get(self.field)
        return "" if value is None else self.form(value)


def columns() -> tuple[Column, ...]:
    return (
        Column("label", tr("Partition")),
        Column("score", tr("Score"), "{:.3f}".format),
        Column("verdict", tr("Verdict")),
        Column("change", tr("Change"), "{:+.3f}".format),
        Column("coverage", tr("Assessed"), percent),
    )


class PartitionItem(QTreeWidgetItem):
    """A partition in the list, sorted by value rather than by text."""

    def __init__(self, row: Row, shown: tuple[Column, ...]) -> None:
        super().__init__([column.text(row) for column in shown])
        self.row = row
        self.values = [row.get(column.field) for column in shown]
        if row.get("status") == FLAGGED:
            self.setText(0, f"{FLAG_MARK} {self.text(0)}")

    def __lt__(self, other: PartitionItem) -> bool:
        column = self.treeWidget().sortColumn()
        own = self.values[column]
        theirs = other.values[column]
        if own is None or theirs is None:
            # Blanks stay at the bottom in either order.
            ascending = self.treeWidget().header().sortIndicatorOrder() == Qt.SortOrder.AscendingOrder
            return (own is not None) if ascending else (theirs is not None)
        return bool(own < theirs)


class PartitionList(QTreeWidget):
    """The partitions of one partitioning, the worst first."""

    def __init__(self) -> None:
        super().__init__(rootIsDecorated=False, sortingEnabled=True)
        self.columns = columns()
        self.setHeaderLabels([column.heading for column in self.columns])
        self.header().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.setToolTip(
            tr("{} significantly worse than the whole. Click a row to zoom to it.").format(FLAG_MARK)
        )

    def fill(self, rows: list[Row]) -> None:
        self.clear()
        self.addTopLevelItems([PartitionItem(row, self.columns) for row in rows if row.get("samples") != 0])
        for number, column in enumerate(self.columns):
            is_blank = not any(column.text(row) for row in rows)
            self.setColumnHidden(number, is_blank and number > 1)
        lower_is_better = any(row["score_name"] == "RMSE" for row in rows)
        self.sortByColumn(1, Qt.SortOrder.DescendingOrder if lower_is_better else Qt.SortOrder.AscendingOrder)

    def point_at(self, row: Row) -> None:
        """Marks the row with no signal, since choosing one zooms the map."""
        items = (self.topLevelItem(number) for number in range(self.topLevelItemCount()))
        self.blockSignals(True)
        self.setCurrentItem(next((item for item in items if item.row is row), None))
        self.blockSignals(False)


class PickTool(QgsMapToolPan):
    """Reports clicks, and still pans the map when dragged."""

    picked = pyqtSignal(QgsPointXY)

    def canvasReleaseEvent(self, event: QgsMapMouseEvent) -> None:
        if self.isDragging():
            super().canvasReleaseEvent(event)
        elif event.button() == Qt.MouseButton.LeftButton:
            self.picked.emit(event.mapPoint())
