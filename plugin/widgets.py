"""What the plugin's panels have in common."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from qgis.core import QgsMapLayer, QgsProject
from qgis.gui import QgsDockWidget, QgsMapLayerComboBox
from qgis.PyQt.QtWidgets import QFormLayout, QHBoxLayout, QPushButton, QWidget


class Panel(QgsDockWidget):
    """A docked form beside the map."""

    def __init__(self, iface: Any, *, title: str, name: str) -> None:
        super().__init__(title)
        self.setObjectName(name)
        self.iface = iface
        self.canvas = iface.mapCanvas()
        self.setWidget(QWidget())
        self.form = QFormLayout(self.widget())

    def present(self, layer: QgsMapLayer | None) -> None:
        """Get ready for use, with the layer if it is one that the panel works on."""
        raise NotImplementedError

    def release(self) -> None:
        """Let go of the map and the project, as the plugin unloads."""
        raise NotImplementedError


class LayerChooser(QgsMapLayerComboBox):
    """Offers those of the project's layers that pass a test."""

    def __init__(self, suits: Callable[[QgsMapLayer], bool]) -> None:
        super().__init__()
        self.suits = suits
        self.setMinimumContentsLength(12)
        self.setSizeAdjustPolicy(self.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        QgsProject.instance().layersAdded.connect(self._sift)
        self._sift()

    def chosen(self) -> Any:
        """A layer that has just been added is current for a moment before it is sifted out."""
        layer = self.currentLayer()
        return layer if layer is not None and self.suits(layer) else None

    def offer(self, layer: QgsMapLayer | None) -> None:
        if layer is not None and self.suits(layer):
            self.setLayer(layer)

    def release(self) -> None:
        QgsProject.instance().layersAdded.disconnect(self._sift)
        self.blockSignals(True)

    def _sift(self) -> None:
        layers = QgsProject.instance().mapLayers().values()
        self.setExceptedLayerList([layer for layer in layers if not self.suits(layer)])


def push_button(text: str, on_click: Callable[[], object], *, tip: str = "") -> QPushButton:
    button = QPushButton(text)
    button.setToolTip(tip)
    button.clicked.connect(lambda _checked: on_click())
    return button


def side_by_side(*widgets: QWidget) -> QHBoxLayout:
    row = QHBoxLayout()
    for widget in widgets:
        row.addWidget(widget)
    return row
