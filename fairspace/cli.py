"""The `fairspace` command."""

from __future__ import annotations

import argparse
import gc
import glob
import io
import json
import os
import signal
import sys
import tempfile
import traceback
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NoReturn

from . import __version__, api
from .errors import FairSpaceError
from .options import COMMANDS
from .options.spec import Kind, Spec, flag
from .progress import Listener, describe
from .runner import load_command

FAULT = 1
USER_MISTAKE = 2
CANCELLED = 130


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(USER_MISTAKE, f"{self.prog}: {message}. See `{self.prog} --help`.\n")


class _Terminal:
    """Messages on standard error, with a live progress line where that is a terminal."""

    def __init__(self) -> None:
        self.is_live = sys.stderr.isatty()
        self.shown = 0  # The length of the progress line.

    def __call__(self, event: dict[str, Any]) -> None:
        if "fraction" in event:
            self._show(f"{event['fraction']:4.0%} {describe(event)}")
            return
        self._show("")
        if "message" in event:
            print(event["message"], file=sys.stderr)
        elif "error" in event:
            print(f"fairspace: {event['error']}", file=sys.stderr)
        else:
            print(event["result"]["summary"])

    def _show(self, line: str) -> None:
        # Erased with spaces, since Windows' classic console prints escape codes as they are.
        if self.is_live:
            print(f"\r{' ' * self.shown}\r{line}", end="", file=sys.stderr, flush=True)
            self.shown = len(line)


def _json_line(event: dict[str, Any]) -> None:
    print(json.dumps(event), flush=True)


def build_parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="fairspace",
        description="Spatially fair crop and land-cover maps.",
        epilog="@FILE stands for the lines of that file, each one argument.",
    )
    parser.add_argument("--version", action="version", version=f"fairspace {__version__}")
    commands = parser.add_subparsers(dest="command", required=True)
    for command, options in COMMANDS.items():
        sub = commands.add_parser(
            command, help=options.__doc__, description=options.__doc__, allow_abbrev=False
        )
        for name, spec in sorted(options.specs().items(), key=lambda item: item[1].advanced):
            _add_option(sub, name, spec)
        sub.add_argument("--json", action="store_true", help="Print progress and the result as JSON lines.")
    return parser


def _add_option(parser: argparse.ArgumentParser, name: str, spec: Spec) -> None:
    text = spec.help
    if spec.kind is Kind.FLAG:
        parser.add_argument(flag(name), action="store_true", help=text.replace("%", "%%"))
        return
    if spec.default is not None:
        text += f" Default: {spec.default}."
    many: dict[str, Any] = {"nargs": "+", "action": "extend"} if spec.many else {}
    parser.add_argument(
        flag(name), required=spec.required, metavar=_placeholder(spec), help=text.replace("%", "%%"), **many
    )


def _placeholder(spec: Spec) -> str:
    if spec.kind is Kind.CHOICE_OR_RASTER:
        return "|".join([*spec.choices, "FILE"])
    if spec.choices:
        return "|".join(spec.choices)
    return "PATH" if spec.kind is Kind.OUTPUT else spec.kind.name


def _with_listed(arguments: Sequence[str]) -> list[str]:
    """Windows limits the length of a command line, so a long list of files comes in a file."""
    expanded = []
    for argument in arguments:
        if argument.startswith("@") and os.path.isfile(argument[1:]):  # noqa: PTH113
            from .io.encodings import decode  # Late, to keep every other start quick.

            lines = decode(Path(argument[1:]).read_bytes()).splitlines()
            expanded += [line.strip().strip('"') for line in lines if line.strip()]
        else:
            expanded.append(argument)
    return expanded


def _with_matches(options: dict[str, Any]) -> dict[str, Any]:
    """Windows' shells pass on a pattern such as *.tif as it is."""

    def matches(value: str) -> list[str]:
        is_pattern = "*" in value and not os.path.lexists(value)
        return (sorted(glob.glob(value)) if is_pattern else []) or [value]  # noqa: PTH207

    lists = {name: values for name, values in options.items() if isinstance(values, list)}
    return options | {
        name: [path for value in values for path in matches(value)] for name, values in lists.items()
    }


def _load(command: str) -> None:
    """The libraries' objects are never garbage, and searching them would add a fifth to every start and exit."""
    gc.disable()
    load_command(command)
    gc.freeze()
    gc.enable()


def _explain(error: Exception) -> tuple[str, int]:
    """The message and the exit status."""
    if isinstance(error, FairSpaceError):
        return str(error), USER_MISTAKE
    if isinstance(error, MemoryError) or any(
        words in str(error) for words in ("out of memory", "allocate memory")
    ):
        remedy = "Close other programs, or use a smaller area or fewer bands. On a GPU, try --device cpu."
        return f"The memory ran out. {remedy} Earlier outputs are unchanged.", USER_MISTAKE
    if isinstance(error, OSError) and error.filename:
        return (
            f"Cannot use {error.filename}: {error.strerror}. Check the path and its permissions.",
            USER_MISTAKE,
        )
    if isinstance(error, ModuleNotFoundError):
        requirements = Path(__file__).with_name("requirements.txt")
        remedy = f'Run "Set up the engine" in QGIS, or: "{sys.executable}" -m pip install -r "{requirements}"'
        return f"The Python {sys.executable} lacks the package {error.name}. {remedy}", USER_MISTAKE
    return _unforeseen(error), FAULT


def _unforeseen(error: Exception) -> str:
    cause = traceback.format_exception_only(error)[-1].strip()
    message = (
        f"The run failed in a way that FairSpace did not foresee ({cause}). Earlier outputs are unchanged."
    )
    try:
        descriptor, path = tempfile.mkstemp(prefix="fairspace-fault-", suffix=".txt")
        with os.fdopen(descriptor, "w", encoding="utf-8", errors="replace") as file:
            traceback.print_exception(error, file=file)
    except OSError:
        return message
    return f"{message} Please report it, with the details in {path}"


def _run(options: dict[str, Any], listener: Listener) -> int:
    try:
        _load(options["command"])
        listener({"result": api.run(listener=listener, **options)})
    except KeyboardInterrupt:
        listener({"error": "Cancelled. Earlier outputs are unchanged."})
        return CANCELLED
    except BrokenPipeError:
        return CANCELLED  # Whoever read our output has gone.
    except Exception as error:
        message, status = _explain(error)
        listener({"error": message})
        return status
    return 0


def main(arguments: Sequence[str] | None = None) -> int:
    # Redirected on Windows, the streams have a code page that lacks most of the world's names.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    given = sys.argv[1:] if arguments is None else arguments
    options = _with_matches(vars(build_parser().parse_args(_with_listed(given))))
    listener = _json_line if options.pop("json") else _Terminal()
    # A terminated run unwinds as an interrupted one does, and so removes its unfinished files.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    return _run(options, listener)
