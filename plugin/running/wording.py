"""The engine's words, as a dialog shows them."""

from __future__ import annotations

import html
import re

from ...fairspace.options.spec import Spec, flag
from ..resources import tr

# The columns of a table are set apart by spaces.
COLUMNS = re.compile(r"\S {2,}\S")


def reword(text: str, *, specs: dict[str, Spec], layer_names: dict[str, str]) -> str:
    """With the dialog's labels in place of flags, and layers' names in place of their copies."""
    for path, name in layer_names.items():
        text = text.replace(path, name)
    for option, spec in specs.items():
        mention = rf"{flag(option)}(?![\w-])( \({re.escape(spec.label)}\))?"
        text = re.sub(mention, f'"{tr(spec.label)}"', text)
    return text


def summary_as_html(summary: str) -> str:
    paragraphs = html.escape(summary).split("\n\n")
    return "".join(
        f"<pre>{text}</pre>" if COLUMNS.search(text) else "<p>" + text.replace("\n", "<br>") + "</p>"
        for text in paragraphs
    )
