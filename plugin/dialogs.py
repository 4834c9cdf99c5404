"""Opens algorithms' dialogs from the plugin's own buttons."""

from __future__ import annotations

from typing import Any

from qgis import processing
from qgis.PyQt import sip
from qgis.PyQt.QtWidgets import QWidget

# Run is handled by a dialog's Python half, which Qt does not keep alive.
_kept: list[QWidget] = []


def open_dialog(name: str, parameters: dict[str, Any] | None = None) -> QWidget:
    """A dialog up to QGIS 4.0 and a docked widget after, so only what every widget has is used."""
    _kept[:] = [dialog for dialog in _kept if not sip.isdeleted(dialog)]
    dialog = processing.createAlgorithmDialog(f"fairspace:{name}", parameters or {})
    _kept.append(dialog)
    dialog.show()
    return dialog


def close_dialogs() -> None:
    for dialog in _kept:
        if not sip.isdeleted(dialog):
            dialog.close()
    _kept.clear()
