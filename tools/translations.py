"""Writes build/fairspace.ts: every text of the plugin, for Qt Linguist."""

from __future__ import annotations

import ast
import html
from collections.abc import Iterator
from typing import Any

from start import ROOT, start_qgis


def texts_in_code() -> Iterator[str]:
    """Every literal that is given to `tr`."""
    for path in (*(ROOT / "plugin").rglob("*.py"), *(ROOT / "algorithms").rglob("*.py")):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            is_translated = isinstance(node, ast.Call) and getattr(node.func, "id", "") == "tr"
            if is_translated and isinstance(node.args[0], ast.Constant):
                yield node.args[0].value


def texts_of(algorithm: Any) -> Iterator[str]:
    """Labels and help come from the core's options, where pylupdate would not find them."""
    yield from (algorithm.displayName(), algorithm.group(), algorithm.TAGS)
    yield from algorithm.shortHelpString().split("\n")
    for parameter in algorithm.parameterDefinitions():
        yield parameter.description().partition(":")[0]
        yield parameter.help()
    for output in algorithm.outputDefinitions():
        yield output.description()
    for output in getattr(algorithm, "OUTPUTS", ()):
        yield output.needs


def main(plugin: Any) -> None:
    texts = set(texts_in_code())
    for algorithm in plugin.providers[0].algorithms():
        texts.update(filter(None, texts_of(algorithm)))
    messages = "".join(
        f'<message><source>{html.escape(text)}</source><translation type="unfinished"/></message>\n'
        for text in sorted(texts)
    )
    path = ROOT / "build" / "fairspace.ts"
    path.parent.mkdir(exist_ok=True)
    path.write_text(
        f'<TS version="2.1"><context><name>FairSpace</name>\n{messages}</context></TS>\n', encoding="utf-8"
    )
    print(f"Wrote {len(texts)} texts to {path}.")


if __name__ == "__main__":
    application, plugin = start_qgis()
    main(plugin)
