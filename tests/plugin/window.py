"""A window for the plugin, and a user's hands."""

import gc
import time

from qgis.core import QgsApplication, QgsCoordinateReferenceSystem, QgsMapLayer, QgsRectangle
from qgis.gui import QgsMapCanvas, QgsMessageBar
from qgis.PyQt.QtCore import QEvent, QPoint, QPointF, Qt, pyqtSignal
from qgis.PyQt.QtGui import QMouseEvent
from qgis.PyQt.QtTest import QTest
from qgis.PyQt.QtWidgets import QDockWidget, QMainWindow, QPushButton, QToolBar

LEFT = Qt.MouseButton.LeftButton
NONE = Qt.KeyboardModifier.NoModifier
SCENE = QgsRectangle(440_000, 4_652_320, 447_680, 4_660_000)


class Window(QMainWindow):
    """As much of QGIS's window and `iface` as the plugin uses, around a real map canvas."""

    currentLayerChanged = pyqtSignal(QgsMapLayer)

    def __init__(self):
        super().__init__()
        self.canvas = QgsMapCanvas()
        self.bar = QgsMessageBar(self)
        self.menu = self.menuBar().addMenu("Plugins")
        self.active = None
        self.designed = []
        self.setCentralWidget(self.canvas)
        self.resize(1300, 800)
        self.canvas.setDestinationCrs(QgsCoordinateReferenceSystem("EPSG:32615"))
        self.show()

    def mainWindow(self):
        return self

    def mapCanvas(self):
        return self.canvas

    def messageBar(self):
        return self.bar

    def activeLayer(self):
        return self.active

    def addTabifiedDockWidget(self, area, dock, raiseTab):
        self.addDockWidget(area, dock)

    def addPluginToMenu(self, _, action):
        self.menu.addAction(action)

    def removePluginMenu(self, _, action):
        self.menu.removeAction(action)

    def openLayoutDesigner(self, layout):
        self.designed.append(layout)

    def action(self, text):
        return next(action for action in self.menu.actions() if action.text() == text)

    def press_on_toolbar(self, text):
        click(self.findChild(QToolBar).widgetForAction(self.action(text)))

    def choose_in_menu(self, text):
        self.menu.popup(QPoint(0, 0))
        QTest.mouseClick(self.menu, LEFT, NONE, self.menu.actionGeometry(self.action(text)).center())

    def open(self, text):
        """The panel that a toolbar button opens."""
        self.press_on_toolbar(text)
        QTest.qWait(50)
        self.canvas.setExtent(SCENE)
        return self.findChildren(QDockWidget)[-1]

    def drag(self, *points, release=True):
        viewport = self.canvas.viewport()
        points = [QPoint(*point) for point in points]
        QTest.mousePress(viewport, LEFT, NONE, points[0])
        for point in points[1:]:
            move = QMouseEvent(QEvent.Type.MouseMove, QPointF(point), Qt.MouseButton.NoButton, LEFT, NONE)
            QgsApplication.sendEvent(viewport, move)
        if release:
            QTest.mouseRelease(viewport, LEFT, NONE, points[-1])


def click(widget):
    QTest.mouseClick(widget, LEFT)


def button(parent, text):
    return next(one for one in parent.findChildren(QPushButton) if one.text() == text)


def dialog_titled(title):
    """Found on the screen after a collection, so that only the plugin can have kept it."""
    QTest.qWait(20)
    gc.collect()
    shown = [one for one in QgsApplication.topLevelWidgets() if one.isVisible()]
    [dialog] = [one for one in shown if title.lower() in one.windowTitle().lower()]
    return dialog


def wait_for(condition, seconds=300):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "It never happened."
        QTest.qWait(50)
        time.sleep(0.05)


def run(dialog):
    """Press Run, and wait until the dialog has finished. Gives the results."""
    finished = []
    dialog.algorithmFinished.connect(lambda ok, results: finished.append((ok, results)))
    click(button(dialog, "Run"))
    assert not button(dialog, "Run").isEnabled(), "Run did nothing."
    wait_for(lambda: finished)
    [(succeeded, results)] = finished
    assert succeeded
    return results
