"""What QGIS loads: the providers and, in a window, the toolbar and its two panels."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import Any

from qgis.core import Qgis, QgsApplication, QgsSettings
from qgis.PyQt import sip
from qgis.PyQt.QtCore import QCoreApplication, Qt, QTranslator
from qgis.PyQt.QtWidgets import QDockWidget, QPushButton

from .dialogs import close_dialogs, open_dialog
from .provider import AlgorithmProvider, ModelProvider
from .resources import RESOURCES, icon, tr
from .styling import Styler

MENU = "&FairSpace"


class FairSpacePlugin:
    """Works with no `iface` too, as under qgis_process."""

    def __init__(self, iface: Any) -> None:
        self.iface = iface
        self.providers: list[Any] = []
        self.docks: dict[str, QDockWidget] = {}
        self.toolbar: Any = None
        self.offer: Any = None
        self.translator = QTranslator()
        if self.translator.load(
            f"fairspace_{QgsSettings().value('locale/userLocale', 'en')}", str(RESOURCES / "i18n")
        ):
            QCoreApplication.installTranslator(self.translator)

    def initProcessing(self) -> None:
        if not self.providers:
            self.providers = [AlgorithmProvider(), ModelProvider()]
            for provider in self.providers:
                QgsApplication.processingRegistry().addProvider(provider)

    def initGui(self) -> None:
        self.initProcessing()
        self.providers[0].engine_missing.connect(self.offer_setup)
        self.providers[0].engine_ready.connect(self._withdraw_offer)
        self.toolbar = self.iface.addToolBar("FairSpace")
        self.toolbar.setObjectName("FairSpaceToolbar")
        actions: list[tuple[str, str, Callable[[], object]]] = [
            ("train", tr("Train fair classifier"), partial(open_dialog, "train")),
            ("audit", tr("Audit a map"), partial(open_dialog, "audit")),
            ("draw", tr("Draw a partitioning"), partial(self.show_dock, "drawing")),
            ("panel", tr("Inspect results"), partial(self.show_dock, "panel")),
        ]
        for name, text, slot in actions:
            action = self.toolbar.addAction(icon(name), text)
            action.triggered.connect(lambda _checked, slot=slot: slot())
            self.iface.addPluginToMenu(MENU, action)

    def unload(self) -> None:
        self._withdraw_offer()
        close_dialogs()
        for dock in self.docks.values():
            dock.release()
            self.iface.removeDockWidget(dock)
            dock.deleteLater()
        if self.toolbar is not None:
            for action in self.toolbar.actions():
                self.iface.removePluginMenu(MENU, action)
            self.toolbar.setParent(None)
            self.toolbar.deleteLater()
        for provider in reversed(self.providers):
            if not sip.isdeleted(provider):
                QgsApplication.processingRegistry().removeProvider(provider)
        self.providers, self.docks, self.toolbar = [], {}, None
        Styler.waiting.clear()
        QCoreApplication.removeTranslator(self.translator)

    def show_dock(self, module: str) -> QDockWidget:
        if module not in self.docks:
            # Imported on first use, to keep the start of QGIS quick.
            self.docks[module] = import_module(f".{module}", __package__).Dock(self.iface)
            self.iface.addTabifiedDockWidget(
                Qt.DockWidgetArea.RightDockWidgetArea, self.docks[module], raiseTab=True
            )
        self.docks[module].setUserVisible(True)
        return self.docks[module]

    def offer_setup(self) -> None:
        self._withdraw_offer()
        bar = self.iface.messageBar()
        self.offer = bar.createMessage(
            "FairSpace", tr("The engine must be set up once before any tool can run.")
        )
        button = QPushButton(tr("Set up the engine"))
        button.clicked.connect(self._accept_offer, Qt.ConnectionType.QueuedConnection)
        self.offer.layout().addWidget(button)
        bar.pushWidget(self.offer, Qgis.MessageLevel.Warning, 0)

    def _accept_offer(self) -> None:
        self._withdraw_offer()
        open_dialog("setupengine")

    def _withdraw_offer(self) -> None:
        if self.offer is not None and not sip.isdeleted(self.offer):
            self.iface.messageBar().popWidget(self.offer)
        self.offer = None
