"""Writes build/fairspace.ts: every text of the plugin, for Qt Linguist."""

from __future__ import annotations

import ast
import html

from start import ROOT, start_qgis


def main(plugin: object) -> None:
    texts = set()
    for path in (*(ROOT / "plugin").rglob("*.py"), *(ROOT / "algorithms").glob("*.py")):
        calls = [node for node in ast.walk(ast.parse(path.read_text())) if isinstance(node, ast.Call)]
        firsts = [call.args[0] for call in calls if getattr(call.func, "id", "") == "tr"]
        texts |= {first.value for first in firsts if isinstance(first, ast.Constant)}
    # Labels and help come from the core's options, where pylupdate would not find them.
    for algorithm in plugin.providers[0].algorithms():
        texts |= {
            algorithm.displayName(),
            algorithm.group(),
            algorithm.TAGS,
            *algorithm.shortHelpString().split("\n"),
        }
        texts |= {
            text
            for one in algorithm.parameterDefinitions()
            for text in (one.description().partition(":")[0], one.help())
        }
        texts |= {output.description() for output in algorithm.outputDefinitions()}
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
