"""The keyboard, while labelling."""

from __future__ import annotations

from collections.abc import Callable
from string import ascii_lowercase

from qgis.PyQt.QtCore import QEvent, QObject, Qt
from qgis.PyQt.QtGui import QKeyEvent, QKeySequence
from qgis.PyQt.QtWidgets import QWidget

Action = Callable[[], None]

# One for each class, in order. Any further class is clicked.
CLASS_KEYS = "1234567890" + ascii_lowercase
CANNOT_TELL_KEY = "?"
UNDO = "Backspace"
PREVIOUS = "Left"
NEXT = "Right"
NAMED_KEYS = {Qt.Key.Key_Backspace: UNDO, Qt.Key.Key_Left: PREVIOUS, Qt.Key.Key_Right: NEXT}
COMMAND_KEYS = (
    Qt.KeyboardModifier.ControlModifier | Qt.KeyboardModifier.AltModifier | Qt.KeyboardModifier.MetaModifier
)


class Keys(QObject):
    """Takes its keys from some widgets, ahead of QGIS's own one-letter shortcuts."""

    def __init__(self, widgets: list[QWidget], parent: QObject) -> None:
        super().__init__(parent)
        self.actions: dict[str, Action] = {}
        for widget in widgets:
            widget.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() not in (QEvent.Type.ShortcutOverride, QEvent.Type.KeyPress):
            return False
        name = _name(event)
        if name not in self.actions:
            return False
        event.accept()
        # A key that is held down must not label a run of points unseen.
        is_wanted = not event.isAutoRepeat() or name in (PREVIOUS, NEXT)
        if event.type() == QEvent.Type.KeyPress and is_wanted:
            self.actions[name]()
        return True


def _name(event: QKeyEvent) -> str:
    """By the character typed, so that it holds for any keyboard layout and with Caps Lock on."""
    if event.matches(QKeySequence.StandardKey.Undo):
        return UNDO
    if event.modifiers() & COMMAND_KEYS:
        return ""
    return NAMED_KEYS.get(event.key()) or str(event.text()).lower()
