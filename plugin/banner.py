"""The banner that offers to set up or update the engine."""

from __future__ import annotations

from typing import Any

from qgis.core import Qgis
from qgis.gui import QgsMessageBar
from qgis.PyQt import sip
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtWidgets import QPushButton

from .dialogs import open_dialog
from .engine import engine_offer


class Banner:
    """At most one offer stands in the message bar at a time."""

    def __init__(self, bar: QgsMessageBar) -> None:
        self.bar = bar
        self.item: Any = None

    def offer_update(self) -> None:
        """As QGIS starts. Someone who has no engine is not asked until they open a tool."""
        offer = engine_offer()
        if offer is not None and offer.is_update:
            self.offer()

    def offer(self) -> None:
        self.withdraw()
        offer = engine_offer()
        if offer is None:
            return
        self.item = self.bar.createMessage("FairSpace", offer.text)
        button = QPushButton(offer.button)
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
