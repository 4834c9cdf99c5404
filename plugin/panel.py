"""The results panel. All that it shows comes from the score layer, so it works on any, at any time."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from qgis.core import QgsFeatureRequest, QgsGeometry, QgsPointXY, QgsProject, QgsVectorLayer
from qgis.gui import QgsDockWidget, QgsMapLayerComboBox, QgsMapToolEmitPoint
from qgis.PyQt.QtCore import Qt, QUrl
from qgis.PyQt.QtGui import QDesktopServices
from qgis.PyQt.QtWidgets import (
    QComboBox,
    QFormLayout,
    QHeaderView,
    QPushButton,
    QSplitter,
    QTextBrowser,
    QTreeWidget,
    QTreeWidgetItem,
    QWidget,
)

from .details import FIELDS, describe_partition
from .resources import tr
from .styling import REPORT_PROPERTY, SHOWN_PROPERTY, VIEW_PROPERTY, is_score_layer, rows_of, show_scores

COLUMNS = ("label", "score", "base_score", "change", "samples")
FORMATS = ("{}", "{:.3f}", "{:.3f}", "{:+.3f}", "{:,}")


class _Item(QTreeWidgetItem):
    """A partition in the list, sorted by value rather than by text."""

    def __init__(self, row: dict[str, Any]) -> None:
        super().__init__(
            ["" if row.get(name) is None else form.format(row[name]) for name, form in zip(COLUMNS, FORMATS)]
        )
        self.row = row
        if row.get("status") == "significantly worse":
            font = self.font(0)
            font.setBold(True)
            self.setFont(0, font)

    def __lt__(self, other: _Item) -> bool:
        own, theirs = (item.row.get(COLUMNS[self.treeWidget().sortColumn()]) for item in (self, other))
        return own is not None and theirs is not None and bool(own < theirs)


class Dock(QgsDockWidget):
    """Switches a score layer between partitionings and views, and lists and describes its partitions."""

    def __init__(self, iface: Any) -> None:
        super().__init__(tr("FairSpace results"))
        self.setObjectName("FairSpaceResults")
        self.canvas = iface.mapCanvas()
        self.rows: dict[int, dict[str, Any]] = {}
        self.tool = QgsMapToolEmitPoint(self.canvas)
        self.tool.canvasClicked.connect(self._on_map_click)
        self._build_controls()
        QgsProject.instance().layersAdded.connect(self._find_layers)
        self._find_layers()
        if iface.activeLayer() is not None and is_score_layer(iface.activeLayer()):
            self.layers.setLayer(iface.activeLayer())
        self.layers.layerChanged.connect(self._load)
        self._load()

    def _build_controls(self) -> None:
        self.layers, self.partitioning, self.view = QgsMapLayerComboBox(), QComboBox(), QComboBox()
        self.partitioning.activated.connect(self._restyle)
        self.view.activated.connect(self._restyle)
        self.list = QTreeWidget(rootIsDecorated=False, sortingEnabled=True)
        self.list.setHeaderLabels([tr("Partition"), tr("Score"), tr("Base"), tr("Change"), tr("Samples")])
        self.list.header().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.list.setToolTip(tr("Bold: significantly worse than the whole. Click a row to zoom to it."))
        self.list.itemClicked.connect(self._on_row_click)
        self.list.itemActivated.connect(self._on_row_click)
        self.details = QTextBrowser(placeholderText=tr("Click a partition, in the list or on the map."))
        self.pick, self.report = (
            QPushButton(tr("Click a partition on the map")),
            QPushButton(tr("Open the report")),
        )
        self.pick.setCheckable(True)
        self.tool.setButton(self.pick)
        self.pick.clicked.connect(
            lambda on: (self.canvas.setMapTool if on else self.canvas.unsetMapTool)(self.tool)
        )
        self.report.clicked.connect(lambda: QDesktopServices.openUrl(QUrl.fromLocalFile(self._report_path())))
        splitter = QSplitter(Qt.Orientation.Vertical)
        splitter.addWidget(self.list)
        splitter.addWidget(self.details)
        splitter.setSizePolicy(self.details.sizePolicy())
        self.setWidget(QWidget())
        form = QFormLayout(self.widget())
        form.addRow(tr("Layer"), self.layers)
        form.addRow(tr("Partitioning"), self.partitioning)
        form.addRow(tr("Show"), self.view)
        form.addRow(splitter)
        form.addRow(self.report, self.pick)

    @property
    def layer(self) -> QgsVectorLayer | None:
        layer = self.layers.currentLayer()
        return layer if layer is not None and is_score_layer(layer) else None

    def release(self) -> None:
        QgsProject.instance().layersAdded.disconnect(self._find_layers)
        self.layers.layerChanged.disconnect(self._load)
        self.canvas.unsetMapTool(self.tool)
        self.tool.deleteLater()

    def _find_layers(self) -> None:
        others = [layer for layer in QgsProject.instance().mapLayers().values() if not is_score_layer(layer)]
        self.layers.setExceptedLayerList(others)

    def _load(self) -> None:
        layer = self.layer
        self.rows = {} if layer is None else {row["id"]: row for row in rows_of(layer, FIELDS)}
        self.partitioning.clear()
        self.view.clear()
        if layer is not None:
            self.partitioning.addItems(list(dict.fromkeys(row["partitioning"] for row in self.rows.values())))
            self.partitioning.setCurrentText(layer.customProperty(SHOWN_PROPERTY, ""))
            for view, text in (
                ("score", tr("Score")),
                ("base_score", tr("Base score")),
                ("change", tr("Change")),
            ):
                if view in layer.fields().names():
                    self.view.addItem(text, view)
            self.view.setCurrentIndex(
                max(self.view.findData(layer.customProperty(VIEW_PROPERTY, "score")), 0)
            )
        self.report.setEnabled(bool(self._report_path()))
        lower_is_better = any(row["score_name"] == "RMSE" for row in self.rows.values())
        self.list.sortByColumn(
            1, Qt.SortOrder.DescendingOrder if lower_is_better else Qt.SortOrder.AscendingOrder
        )
        self._fill_list()

    def _restyle(self) -> None:
        show_scores(self.layer, self.view.currentData(), self.partitioning.currentText())
        self._fill_list()

    def _shown(self) -> list[dict[str, Any]]:
        return [row for row in self.rows.values() if row["partitioning"] == self.partitioning.currentText()]

    def _fill_list(self) -> None:
        self.details.clear()
        self.list.clear()
        self.list.addTopLevelItems([_Item(row) for row in self._shown() if row["score"] is not None])
        for column, name in enumerate(COLUMNS):
            self.list.setColumnHidden(column, bool(self.rows) and name not in next(iter(self.rows.values())))

    def _on_row_click(self, item: _Item) -> None:
        self.canvas.zoomToFeatureIds(self.layer, [item.row["id"]])
        self._describe(item.row)

    def _on_map_click(self, point: QgsPointXY) -> None:
        layer = self.layer
        if layer is None:
            return
        spot = QgsGeometry.fromPointXY(self.tool.toLayerCoordinates(layer, point))
        request = QgsFeatureRequest().setFilterFids([row["id"] for row in self._shown()])
        for feature in layer.getFeatures(request):
            if feature.geometry().intersects(spot):
                items = (self.list.topLevelItem(index) for index in range(self.list.topLevelItemCount()))
                self.list.setCurrentItem(
                    next((item for item in items if item.row["id"] == feature.id()), None)
                )
                self._describe(self.rows[feature.id()])

    def _describe(self, row: dict[str, Any]) -> None:
        self.details.setHtml(describe_partition(row))
        self.canvas.flashFeatureIds(self.layer, [row["id"]], flashes=2)

    def _report_path(self) -> str:
        """Where the algorithm put it, or beside the layer's file, where the command line does."""
        layer = self.layer
        if layer is None:
            return ""
        places = (
            Path(layer.customProperty(REPORT_PROPERTY, "")),
            Path(layer.source().partition("|")[0]).parent / "report.html",
        )
        return next((str(place) for place in places if place.suffix == ".html" and place.is_file()), "")
