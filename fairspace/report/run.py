"""What was run, and the command line that runs it again."""

from __future__ import annotations

import os
import shlex
import subprocess  # nosec B404: only its quoting is used
import sys
from copy import copy
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..options.spec import Kind, Options

PLUGIN_LAUNCHER = "bootstrap.py"
NAME_NO_FILE = (Kind.FIELD, Kind.TEXT, Kind.INTEGER, Kind.NUMBER, Kind.FLAG)


@dataclass(frozen=True)
class Run:
    """A command, its options as they were given, and the files that it reads and writes."""

    command: str
    options: dict[str, Any]
    inputs: list[str]
    out: Path
    repeat: str

    @classmethod
    def of(cls, command: str, options: Options) -> Run:
        given = dict(vars(options))
        return cls(
            command=command,
            options=given,
            inputs=options.inputs(),
            out=Path(given["out"]),
            repeat=_command_line(command, options),
        )


def _command_line(command: str, options: Options) -> str:
    """With whole paths, so that it runs from any folder, and quoted for this system's shell.

    In QGIS `fairspace` is not on the PATH, and the output folder may be open or temporary.
    """
    from_qgis = Path(sys.argv[0]).name == PLUGIN_LAUNCHER
    anywhere = copy(options)
    for name, spec in options.specs().items():
        value = getattr(options, name)
        if not value or spec.kind in NAME_NO_FILE or value in spec.choices:
            continue
        if spec.kind is Kind.OUTPUT:
            value = f"{command}-again" if from_qgis else str(Path(value).absolute())
        else:
            value = tuple(map(_whole_path, value)) if spec.many else _whole_path(value)
        setattr(anywhere, name, value)
    program = [sys.executable, "-I", _whole_path(sys.argv[0])] if from_qgis else ["fairspace"]
    words = [*program, command, *anywhere.arguments()]
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)


def _whole_path(source: str) -> str:
    """A source that is no file, such as a grid's name or one of GDAL's addresses, stays as it is."""
    file, bar, layer = source.partition("|")
    return f"{Path(file).absolute()}{bar}{layer}" if os.path.exists(file) else source  # noqa: PTH110
