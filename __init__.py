"""The FairSpace plugin for QGIS."""

from typing import Any


def classFactory(iface: Any) -> Any:
    from .plugin.plugin import FairSpacePlugin

    return FairSpacePlugin(iface)
