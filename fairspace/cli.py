"""The `fairspace` command."""

from __future__ import annotations

import argparse
import gc
import json
import signal
import sys
from collections.abc import Sequence
from typing import Any, NoReturn

from . import __version__, api
from .errors import FairSpaceError
from .options import COMMANDS
from .options.spec import Kind, Spec, flag
from .progress import describe

USER_MISTAKE = 2
CANCELLED = 130


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(USER_MISTAKE, f"{self.prog}: {message}. See `{self.prog} --help`.\n")


class _Terminal:
    """Messages on standard error, with a live progress line where that is a terminal."""

    def __init__(self) -> None:
        self.clear = "\r\033[K" if sys.stderr.isatty() else ""

    def __call__(self, event: dict[str, Any]) -> None:
        if "fraction" not in event:
            print(self.clear, end="", file=sys.stderr, flush=True)
        if "message" in event:
            print(event["message"], file=sys.stderr)
        elif "error" in event:
            print(f"fairspace: {event['error']}", file=sys.stderr)
        elif "result" in event:
            print(event["result"]["summary"])
        elif self.clear:
            print(
                f"{self.clear}{event['fraction']:4.0%} {describe(event)}", end="", file=sys.stderr, flush=True
            )


def _json_line(event: dict[str, Any]) -> None:
    print(json.dumps(event), flush=True)


def _add_option(parser: argparse.ArgumentParser, name: str, spec: Spec) -> None:
    text = spec.help.replace("%", "%%")
    if spec.kind is Kind.FLAG:
        parser.add_argument(flag(name), action="store_true", help=text)
        return
    if spec.default is not None:
        text += f" Default: {spec.default}."
    value = "|".join(spec.choices) or ("PATH" if spec.kind is Kind.OUTPUT else spec.kind.name)
    value += "|FILE" * (spec.kind is Kind.CHOICE_OR_RASTER)
    many: dict[str, Any] = {"nargs": "+", "action": "extend"} if spec.many else {}
    parser.add_argument(flag(name), required=spec.required, metavar=value, help=text, **many)


def build_parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="fairspace", description="Spatially fair crop and land-cover maps.")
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


def _load(command: str) -> None:
    """The libraries' objects are never garbage, and searching them would add a fifth to every start and exit."""
    gc.disable()
    api.load_command(command)
    gc.freeze()
    gc.enable()


def main(arguments: Sequence[str] | None = None) -> int:
    options = vars(build_parser().parse_args(arguments))
    listener = _json_line if options.pop("json") else _Terminal()
    # A terminated run unwinds as an interrupted one does, and so removes its unfinished files.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        _load(options["command"])
        listener({"result": api.run(listener=listener, **options)})
    except FairSpaceError as error:
        listener({"error": str(error)})
        return USER_MISTAKE
    except KeyboardInterrupt:
        listener({"error": "Cancelled. Earlier outputs are unchanged."})
        return CANCELLED
    return 0
