"""Writes docs/options.md from the options' own definitions: `python -m tools.reference`."""

from __future__ import annotations

from pathlib import Path

from fairspace.options import COMMANDS
from fairspace.options.spec import Kind, Spec, flag

PAGE = Path(__file__).parents[1] / "docs" / "options.md"
INTRODUCTION = """# Options

`python -m tools.reference` writes this page from `fairspace/options/`. [Reference](reference.md) gives the
names that these options have in Processing and in Python.
"""


def row(name: str, spec: Spec) -> str:
    default = (
        "required"
        if spec.required
        else ""
        if spec.default is None or spec.kind is Kind.FLAG
        else f"`{spec.default}`"
    )
    values = (
        f" One of {', '.join(spec.choices)}{', or a raster' * (spec.kind is Kind.CHOICE_OR_RASTER)}."
        * bool(spec.choices)
    )
    return f"| `{flag(name)}` | {default} | {spec.help}{values} |"


def render() -> str:
    """An option is described under the first command that has it in that form."""
    lines, described = [INTRODUCTION], {}
    for command, options in COMMANDS.items():
        specs = sorted(options.specs().items(), key=lambda item: item[1].advanced)
        own = [item for item in specs if described.setdefault(item, command) == command]
        lines += [f"## {command}\n\n{options.__doc__}\n"]
        lines += (
            ["| option | default | meaning |\n|---|---|---|", *(row(*item) for item in own), ""]
            if own
            else []
        )
        for earlier in dict.fromkeys(described[item] for item in specs if item not in own):
            shared = ", ".join(f"`{flag(item[0])}`" for item in specs if described[item] == earlier)
            lines += [f"As for [{earlier}](#{earlier}): {shared}.\n"]
    return "\n".join(lines)


if __name__ == "__main__":
    PAGE.write_text(render(), encoding="utf-8")
