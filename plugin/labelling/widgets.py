"""The labelling panel's list of classes, and its choice of imagery with the pixel's profile."""

from __future__ import annotations

from qgis.core import QgsCoordinateReferenceSystem, QgsPointXY, QgsProject, QgsRasterLayer
from qgis.gui import QgsCheckableComboBox
from qgis.PyQt.QtCore import Qt, pyqtSignal
from qgis.PyQt.QtGui import QColor, QIcon, QPixmap
from qgis.PyQt.QtWidgets import QComboBox, QFormLayout, QListWidget, QListWidgetItem, QWidget

from ..resources import tr
from ..widgets import side_by_side
from .keys import CANNOT_TELL_KEY, CLASS_KEYS
from .plot import Plot
from .points import CANNOT_TELL, Answer, LandClass
from .profile import Band, Curve, bands_of, curves_at, is_imagery, is_raster_file


class ClassList(QListWidget):
    """Each possible answer with its key."""

    chosen = pyqtSignal(object)

    def __init__(self) -> None:
        super().__init__()
        self.answers: list[Answer] = []
        self.by_key: dict[str, Answer] = {}
        self.setWrapping(True)
        self.setResizeMode(self.ResizeMode.Adjust)
        self.itemClicked.connect(self._on_chosen)

    def fill(self, classes: list[LandClass]) -> None:
        self.clear()
        self.answers = []
        self.by_key = {}
        self._add(CANNOT_TELL, CANNOT_TELL_KEY, tr("cannot tell"), "#00000000")
        for number, one in enumerate(classes):
            self._add(Answer(one.code), CLASS_KEYS[number : number + 1], one.name, one.colour)

    def mark(self, answer: Answer) -> None:
        self.setCurrentRow(self.answers.index(answer) if answer in self.answers else -1)

    def _add(self, answer: Answer, key: str, name: str, colour: str) -> None:
        swatch = QPixmap(12, 12)
        swatch.fill(QColor(colour))
        self.addItem(QListWidgetItem(QIcon(swatch), f"[{key.upper()}] {name}" if key else name))
        self.answers.append(answer)
        if key:
            self.by_key[key] = answer

    def _on_chosen(self, item: QListWidgetItem) -> None:
        self.chosen.emit(self.answers[self.row(item)])


class PixelProfile(QWidget):
    """Layers are held by their ids, as the project may remove one at any time."""

    changed = pyqtSignal()

    def __init__(self) -> None:
        super().__init__()
        self.bands: list[Band] = []
        self.curves: list[Curve] = []
        self.imagery = QgsCheckableComboBox()
        self.imagery.setDefaultText(tr("none"))
        self.imagery.setMinimumContentsLength(10)
        self.imagery.checkedItemsChanged.connect(self._read_bands)
        self.variable = QComboBox(focusPolicy=Qt.FocusPolicy.NoFocus)
        self.variable.activated.connect(self._plot)
        self.plot = Plot()
        form = QFormLayout(self)
        form.setContentsMargins(0, 0, 0, 0)
        form.addRow(tr("Imagery"), side_by_side(self.imagery, self.variable))
        form.addRow(self.plot)
        self._seen: set[str] = set()

    def layers(self) -> list[QgsRasterLayer]:
        found = (QgsProject.instance().mapLayer(layer_id) for layer_id in self.imagery.checkedItemsData())
        return [layer for layer in found if layer is not None]

    def list_layers(self) -> None:
        """A new layer is ticked if it looks like imagery. The others stay as the analyst left them."""
        ticked = set(self.imagery.checkedItemsData())
        self.imagery.blockSignals(True)
        self.imagery.clear()
        for layer in filter(is_raster_file, QgsProject.instance().mapLayers().values()):
            is_ticked = layer.id() in ticked if layer.id() in self._seen else is_imagery(layer)
            state = Qt.CheckState.Checked if is_ticked else Qt.CheckState.Unchecked
            self.imagery.addItemWithCheckState(layer.name(), state, layer.id())
            self._seen.add(layer.id())
        self.imagery.blockSignals(False)
        self._read_bands()

    def show_plot(self, shown: bool) -> None:
        self.plot.setVisible(shown)
        self.variable.setVisible(shown and len(self.curves) > 1)

    def show_pixel(self, point: QgsPointXY, crs: QgsCoordinateReferenceSystem) -> None:
        self.curves = curves_at(point, crs, self.bands)
        names = [curve.name for curve in self.curves]
        wanted = self.variable.currentText()
        self.variable.clear()
        self.variable.addItems(names)
        self.variable.setCurrentText(wanted)
        self.show_plot(True)
        self._plot()

    def _read_bands(self) -> None:
        self.bands = bands_of(self.layers())
        self.changed.emit()

    def _plot(self) -> None:
        self.plot.show_curve(self.curves[self.variable.currentIndex()] if self.curves else None)
