"""The results panel. All that it shows comes from the score layer, so it works on any, at any time."""

from __future__ import annotations

from typing import Any

from qgis.core import QgsFeatureRequest, QgsGeometry, QgsMapLayer, QgsPointXY, QgsProject, QgsVectorLayer
from qgis.PyQt.QtCore import Qt, QTimer, QUrl
from qgis.PyQt.QtGui import QDesktopServices
from qgis.PyQt.QtWidgets import QCheckBox, QComboBox, QPushButton, QSplitter, QTextBrowser

from ..nextsteps import NextStep, after_scores
from ..resources import tr
from ..widgets import LayerChooser, Panel, push_button, side_by_side
from .details import FIELDS, describe_partition
from .layout import layout_for
from .partitions import PartitionItem, PartitionList, PickTool
from .reports import as_html, finding_of, report_of
from .scores import (
    SHOWN_PROPERTY,
    Row,
    borders_of,
    is_score_layer,
    partitionings_of,
    rows_of,
    share_scale,
    shares_scale,
    show_scores,
    view_of,
)
from .tree import bring_into_view


class Dock(Panel):
    """Switches a score layer between partitionings and views, and lists and describes its partitions."""

    def __init__(self, iface: Any) -> None:
        super().__init__(iface, title=tr("FairSpace results"), name="FairSpaceResults")
        self.rows: list[Row] = []
        self.next_step: NextStep | None = None
        self._soon = QTimer(self, singleShot=True)
        self._soon.timeout.connect(lambda: self._take_clicks(self.isUserVisible()))
        self.tool = PickTool(self.canvas)
        self.tool.picked.connect(self._on_map_click)
        self._add_choices()
        self._add_partitions()
        self._add_buttons()
        self.layers.offer(iface.activeLayer())
        self.layers.layerChanged.connect(self._load)
        self.openedStateChanged.connect(self._take_clicks)
        self.visibilityChanged.connect(self._take_clicks)
        iface.currentLayerChanged.connect(self.layers.offer)
        self._load()

    @property
    def layer(self) -> QgsVectorLayer | None:
        return self.layers.chosen()

    def present(self, layer: QgsMapLayer | None) -> None:
        self.layers.offer(layer)
        self._load()
        self._take_clicks(True)

    def retake_clicks(self) -> None:
        """In a moment, when whoever is changing the map tool has done so."""
        self._soon.start(0)

    def release(self) -> None:
        self.iface.currentLayerChanged.disconnect(self.layers.offer)
        self._soon.stop()
        self.blockSignals(True)
        self.layers.release()
        self.canvas.unsetMapTool(self.tool)
        self.tool.deleteLater()

    def _add_choices(self) -> None:
        self.layers = LayerChooser(is_score_layer)
        self.layers.activated.connect(self._bring_into_view)
        self.partitioning = QComboBox()
        self.partitioning.activated.connect(self._on_partitioning)
        self.view = QComboBox()
        self.view.activated.connect(self._restyle)
        self.shared = QCheckBox(tr("Shared colours"))
        self.shared.setToolTip(tr("Every score layer that has this ticked is coloured on one scale."))
        self.shared.clicked.connect(lambda ticked: share_scale([self.layer], ticked))
        self.form.addRow(tr("Layer"), self.layers)
        self.form.addRow(tr("Partitioning"), self.partitioning)
        self.form.addRow(tr("Show"), side_by_side(self.view, self.shared))

    def _add_partitions(self) -> None:
        self.list = PartitionList()
        self.list.itemClicked.connect(self._on_row_chosen)
        self.list.itemActivated.connect(self._on_row_chosen)
        self.details = QTextBrowser(placeholderText=tr("Train or audit a map, and its scores appear here."))
        splitter = QSplitter(Qt.Orientation.Vertical)
        splitter.addWidget(self.list)
        splitter.addWidget(self.details)
        splitter.setSizes([400, 600])
        splitter.setSizePolicy(self.details.sizePolicy())
        self.form.addRow(splitter)

    def _add_buttons(self) -> None:
        self.report = push_button(tr("Open the report"), self._open_report)
        self.printing = push_button(tr("Print layout"), self._open_layout)
        self.pick = QPushButton(tr("Pick on the map"), checkable=True)
        self.pick.clicked.connect(self._take_clicks)
        self.tool.setButton(self.pick)
        self.onward = push_button("", self._go_onward)
        self.form.addRow(self.onward)
        self.form.addRow(side_by_side(self.report, self.printing, self.pick))

    def _take_clicks(self, on: bool) -> None:
        if on and self.layer is not None:
            self.canvas.setMapTool(self.tool)
        elif not on:
            self.canvas.unsetMapTool(self.tool)

    def _load(self) -> None:
        layer = self.layer
        self.rows = [] if layer is None else rows_of(layer, FIELDS)
        self.partitioning.clear()
        self.partitioning.addItems(partitionings_of(self.rows))
        self.partitioning.setEnabled(self.partitioning.count() > 1)
        self._offer_views()
        self._offer_actions(layer)
        if layer is not None:
            self.partitioning.setCurrentText(layer.customProperty(SHOWN_PROPERTY, ""))
            self.view.setCurrentIndex(max(self.view.findData(view_of(layer)), 0))
            self.shared.setChecked(shares_scale(layer))
        self._fill()

    def _offer_actions(self, layer: QgsVectorLayer | None) -> None:
        self.report.setEnabled(layer is not None and report_of(layer) is not None)
        self.printing.setEnabled(self.partitioning.count() == 1)
        self.shared.setEnabled(layer is not None)
        self.pick.setEnabled(layer is not None)
        self.next_step = None if layer is None else after_scores(layer)
        self.onward.setVisible(self.next_step is not None)
        self.onward.setText(self.next_step.text if self.next_step else "")

    def _offer_views(self) -> None:
        views = {
            "verdict": tr("Verdict"),
            "score": tr("Score"),
            "base_score": tr("Base score"),
            "change": tr("Change"),
        }
        self.view.clear()
        for view, text in views.items():
            if any(row.get(view) not in (None, "") for row in self.rows):
                self.view.addItem(text, view)

    def _shown(self) -> list[Row]:
        return [row for row in self.rows if row["partitioning"] == self.partitioning.currentText()]

    def _fill(self) -> None:
        self.list.fill(self._shown())
        self._conclude()

    def _conclude(self) -> None:
        self.details.clear()
        if self.layer is not None:
            hint = tr("Click a partition, in the list or on the map.")
            self.details.setHtml(f"<p><i>{hint}</i></p>{as_html(finding_of(self.layer))}")

    def _on_partitioning(self) -> None:
        self._restyle()
        self._fill()

    def _restyle(self) -> None:
        show_scores(self.layer, self.view.currentData() or "score", self.partitioning.currentText())
        self._bring_into_view()

    def _bring_into_view(self) -> None:
        if self.layer is not None:
            bring_into_view(self.layer, QgsProject.instance().layerTreeRoot())

    def _on_row_chosen(self, item: PartitionItem) -> None:
        self.canvas.zoomToFeatureIds(self.layer, [item.row["feature"]])
        self.canvas.zoomByFactor(2)  # With its neighbours.
        self._describe(item.row)

    def _on_map_click(self, point: QgsPointXY) -> None:
        row = None if self.layer is None else self._row_at(self.layer, point)
        if row is None:
            self.list.clearSelection()
            self._conclude()
            return
        self.list.point_at(row)
        self._describe(row)

    def _row_at(self, layer: QgsVectorLayer, point: QgsPointXY) -> Row | None:
        """A zone is drawn only where it was assessed, but a click anywhere within its border means it."""
        spot = QgsGeometry.fromPointXY(self.tool.toLayerCoordinates(layer, point))
        request = QgsFeatureRequest().setDistanceWithin(spot, 0)
        features = {feature.id() for feature in layer.getFeatures(request)}
        hits = [row for row in self._shown() if row["feature"] in features]
        labels = {
            feature["label"] for borders in borders_of(layer) for feature in borders.getFeatures(request)
        }
        hits += [row for row in self._shown() if row["label"] in labels]
        return hits[0] if hits else None

    def _describe(self, row: Row) -> None:
        self.details.setHtml(describe_partition(row))
        self.canvas.flashFeatureIds(self.layer, [row["feature"]], flashes=2)

    def _go_onward(self) -> None:
        if self.next_step:
            self.next_step.take()

    def _open_report(self) -> None:
        report = report_of(self.layer)
        if not (report and QDesktopServices.openUrl(QUrl.fromLocalFile(str(report)))):
            text = tr("No browser opened {}.").format(report) if report else tr("The report has been moved.")
            self.iface.messageBar().pushWarning("FairSpace", text)

    def _open_layout(self) -> None:
        self.iface.openLayoutDesigner(layout_for(self.layer, QgsProject.instance()))
