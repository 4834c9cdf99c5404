"""The plugin's docked panels: made on first use, opened by a run's results, and reopened with a project."""

from __future__ import annotations

from functools import partial
from importlib import import_module
from typing import Any

from qgis.core import QgsMapLayer, QgsProject
from qgis.PyQt.QtCore import Qt, QTimer
from qgis.PyQt.QtWidgets import QApplication, QDialog

from .labelling.points import is_sample
from .results.loading import ARRIVALS
from .results.scores import is_score_layer

RESULTS = "results"
DRAWING = "drawing"
LABELLING = "labelling"
# The project's entry that says which panel was in front, and on which layer.
SCOPE = "FairSpace"
KEY = "panel"
MARGIN = 1.1
SMALL = 0.25  # Of the map's area.


class Panels:
    """Each is the class `Dock` of the module `panel` in the folder of its name."""

    def __init__(self, iface: Any) -> None:
        self.iface = iface
        self.docks: dict[str, Any] = {}
        self.project = QgsProject.instance()
        self.project.writeProject.connect(self._remember)
        self.project.readProject.connect(self._restore)
        ARRIVALS.loaded.connect(self._on_arrival)

    def show(self, name: str, layer: QgsMapLayer | None = None) -> None:
        if name not in self.docks:
            # Imported on first use, to keep the start of QGIS quick.
            self.docks[name] = import_module(f".{name}.panel", __package__).Dock(self.iface)
            area = Qt.DockWidgetArea.RightDockWidgetArea
            self.iface.addTabifiedDockWidget(area, self.docks[name], raiseTab=True)
        self.docks[name].setUserVisible(True)
        self.docks[name].present(layer)

    def remove(self) -> None:
        self.project.writeProject.disconnect(self._remember)
        self.project.readProject.disconnect(self._restore)
        ARRIVALS.loaded.disconnect(self._on_arrival)
        for dock in self.docks.values():
            dock.release()
            self.iface.removeDockWidget(dock)
            dock.deleteLater()
        self.docks.clear()

    def _on_arrival(self, layer: QgsMapLayer) -> None:
        if is_score_layer(layer):
            self.show(RESULTS, layer)
            # After QGIS has zoomed a new project to everything in it.
            QTimer.singleShot(0, partial(self._bring_onto_map, layer.id()))
            self._retake_clicks_after_dialogs()
        elif is_sample(layer):
            self.show(LABELLING, layer)

    def _retake_clicks_after_dialogs(self) -> None:
        """As one of its dialogs closes, the toolbox puts back the map tool that was in use before."""
        dock = self.docks[RESULTS]
        for widget in QApplication.topLevelWidgets():
            if isinstance(widget, QDialog) and widget.isVisible() and hasattr(widget, "algorithmFinished"):
                widget.rejected.connect(dock.retake_clicks)

    def _bring_onto_map(self, layer_id: str) -> None:
        """The weakest zone must not lie off the screen, or be too small to click."""
        layer = self.project.mapLayer(layer_id)
        if layer is None or not self.docks:
            return
        canvas = self.iface.mapCanvas()
        extent = canvas.mapSettings().layerExtentToOutputExtent(layer, layer.extent())
        is_in_view = canvas.extent().contains(extent) and extent.area() > SMALL * canvas.extent().area()
        if not (is_in_view or extent.isEmpty()):
            canvas.setExtent(extent.scaled(MARGIN))
            canvas.refresh()

    def _remember(self) -> None:
        """Open panels and their layers, in pairs, with the one in front last."""
        at_work = {name: dock for name, dock in self.docks.items() if name != DRAWING and not dock.isHidden()}
        entry = []
        for name, dock in sorted(at_work.items(), key=lambda item: item[1].isUserVisible()):
            if dock.layer is not None:
                entry += [name, dock.layer.id()]
        if entry:
            self.project.writeEntry(SCOPE, KEY, entry)
        else:
            self.project.removeEntry(SCOPE, KEY)

    def _restore(self) -> None:
        entry, _ = self.project.readListEntry(SCOPE, KEY)
        for name, layer_id in zip(entry[::2], entry[1::2]):
            if name in (RESULTS, LABELLING):
                self.show(name, self.project.mapLayer(layer_id))
