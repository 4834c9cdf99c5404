"""Writes docs/options.md from the options' own definitions: `python -m tools.reference`."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from fairspace.options import COMMANDS
from fairspace.options.spec import Kind, Spec, flag

PAGE = Path(__file__).parents[1] / "docs" / "options.md"
INTRODUCTION = """# Options

`python -m tools.reference` writes this page from `fairspace/options/`. [Reference](reference.md) gives the
names that these options have in Processing and in Python.
"""


Option = tuple[str, Spec]


def _default(spec: Spec) -> str:
    if spec.required:
        return "required"
    if spec.default is None or spec.kind is Kind.FLAG:
        return ""
    return f"`{spec.default}`"


def _meaning(spec: Spec) -> str:
    if not spec.choices:
        return spec.help
    choices = list(spec.choices)
    if spec.kind is Kind.CHOICE_OR_RASTER:
        choices.append("or a raster")
    return f"{spec.help} One of {', '.join(choices)}."


def _table(options: list[Option]) -> Iterator[str]:
    yield "| option | default | meaning |"
    yield "|---|---|---|"
    for name, spec in options:
        yield f"| `{flag(name)}` | {_default(spec)} | {_meaning(spec)} |"
    yield ""


def _section(command: str, by_home: dict[str, list[Option]]) -> Iterator[str]:
    """`by_home` has the command's options, under the command that describes each."""
    yield f"## {command}\n\n{COMMANDS[command].__doc__}\n"
    if command in by_home:
        yield from _table(by_home[command])
    for home, options in by_home.items():
        if home != command:
            flags = ", ".join(f"`{flag(name)}`" for name, _ in options)
            yield f"As for [{home}](#{home}): {flags}.\n"


def render() -> str:
    """An option is described under the first command that has it in that form."""
    lines = [INTRODUCTION]
    homes: dict[Option, str] = {}
    for command, options in COMMANDS.items():
        by_home = defaultdict(list)
        for option in sorted(options.specs().items(), key=lambda item: item[1].advanced):
            home = homes.setdefault(option, command)
            by_home[home].append(option)
        lines += _section(command, by_home)
    return "\n".join(lines)


if __name__ == "__main__":
    PAGE.write_text(render(), encoding="utf-8")
