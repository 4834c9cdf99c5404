"""What QGIS loads: the providers and, in a window, the toolbar and its two panels."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

from qgis.core import QgsApplication, QgsSettings
from qgis.PyQt import sip
from qgis.PyQt.QtCore import QCoreApplication, QTranslator

from .banner import Banner
from .dialogs import close_dialogs, open_dialog
from .panels import DRAWING, LABELLING, RESULTS, Panels
from .provider import AlgorithmProvider, ModelProvider
from .resources import RESOURCES, icon, tr

MENU = "&FairSpace"


class FairSpacePlugin:
    """Works with no `iface` too, as under qgis_process."""

    def __init__(self, iface: Any) -> None:
        self.iface = iface
        self.providers: list[Any] = []
        self.toolbar: Any = None
        self.translator = QTranslator()
        locale = QgsSettings().value("locale/userLocale", "en")
        if self.translator.load(f"fairspace_{locale}", str(RESOURCES / "i18n")):
            QCoreApplication.installTranslator(self.translator)

    def initProcessing(self) -> None:
        if not self.providers:
            self.providers = [AlgorithmProvider(), ModelProvider()]
            for provider in self.providers:
                QgsApplication.processingRegistry().addProvider(provider)

    def initGui(self) -> None:
        self.initProcessing()
        self.panels = Panels(self.iface)
        self.banner = Banner(self.iface.messageBar())
        if self.iface.mainWindow().isVisible():
            self.banner.offer()  # The plugin has just been installed, so setting up is the next step.
        else:
            self.banner.offer_update()
        self.providers[0].engine_missing.connect(self.banner.offer)
        self.providers[0].engine_ready.connect(self.banner.withdraw)
        self.toolbar = self.iface.addToolBar("FairSpace")
        self.toolbar.setObjectName("FairSpaceToolbar")
        self._add_action("train", tr("Train fair classifier"), partial(open_dialog, "train"))
        self._add_action("sample", tr("Draw a reference sample"), partial(open_dialog, "sample"))
        self._add_action("label", tr("Label points"), partial(self.panels.show, LABELLING))
        self._add_action("audit", tr("Audit a map"), partial(open_dialog, "audit"))
        self._add_action("probe", tr("Probe for hidden bias"), partial(open_dialog, "probe"))
        self._add_action("draw", tr("Draw a partitioning"), partial(self.panels.show, DRAWING))
        self._add_action("panel", tr("Inspect results"), partial(self.panels.show, RESULTS))

    def unload(self) -> None:
        if self.toolbar is not None:
            self._remove_gui()
        for provider in reversed(self.providers):
            if not sip.isdeleted(provider):
                QgsApplication.processingRegistry().removeProvider(provider)
        self.providers = []
        QCoreApplication.removeTranslator(self.translator)

    def _add_action(self, icon_name: str, text: str, on_trigger: Callable[[], object]) -> None:
        action = self.toolbar.addAction(icon(icon_name), text)
        action.triggered.connect(lambda _checked: on_trigger())
        self.iface.addPluginToMenu(MENU, action)

    def _remove_gui(self) -> None:
        self.banner.withdraw()
        close_dialogs()
        self.panels.remove()
        for action in self.toolbar.actions():
            self.iface.removePluginMenu(MENU, action)
        self.toolbar.setParent(None)
        self.toolbar.deleteLater()
        self.toolbar = None
