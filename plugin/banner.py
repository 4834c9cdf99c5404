"""The banner that offers to set up or update the engine."""

from __future__ import annotations

from typing import Any

from qgis.core import Qgis
from qgis.gui import QgsMessageBar
from qgis.PyQt import sip
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtWidgets import QPushButton

from .dialogs import open_dialog
from .resources import tr


class Banner:
    """At most one offer stands in the message bar at a time."""

    def __init__(self, bar: QgsMessageBar) -> None:
        self.bar = bar
        self.item: Any = None

    def offer(self) -> None:
        self.withdraw()
        self.item = self.bar.createMessage(
            "FairSpace", tr("The engine must be set up once before any tool can run.")
        )
        button = QPushButton(tr("Set up the engine"))
        # Queued, since accepting deletes the button.
        button.clicked.connect(self._accept, Qt.ConnectionType.QueuedConnection)
        self.item.layout().addWidget(button)
        self.bar.pushWidget(self.item, Qgis.MessageLevel.Warning, 0)

    def withdraw(self) -> None:
        if self.item is not None and not sip.isdeleted(self.item):
            self.bar.popWidget(self.item)
        self.item = None

    def _accept(self) -> None:
        self.withdraw()
        open_dialog("setupengine")
