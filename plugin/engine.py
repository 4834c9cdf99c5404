"""Finds the engine and runs its command line, relaying progress to Processing."""

from __future__ import annotations

import json
import os
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from qgis.core import QgsProcessingFeedback, QgsSettings

from ..fairspace.errors import EngineError
from ..fairspace.options import COMMANDS
from ..fairspace.progress import describe
from .process import environment_for, run_process
from .resources import ROOT, tr
from .setup.libraries import lacking_libraries

SETTING = "FAIRSPACE_PYTHON"
CPU_ONLY = "FAIRSPACE_CPU_ONLY"
SETTINGS = "Processing/Configuration"
SETTINGS_KEY = f"{SETTINGS}/{SETTING}"
SECONDS_BETWEEN_ESTIMATES = 10
SECONDS_BETWEEN_STEPS = 1
LOWEST_WINDOWS_CRASH = 0xC0000000


@dataclass(frozen=True)
class Offer:
    """What the banner says. Its button opens "Set up the engine", which also updates one."""

    text: str
    button: str
    is_update: bool = False


def named_python() -> str:
    """The engine's interpreter, from the environment variable or else the provider's setting. It may not exist."""
    return str(os.environ.get(SETTING) or QgsSettings().value(SETTINGS_KEY, "", str))


def engine_python() -> str:
    """The engine's interpreter, or an error that shows the way to one."""
    python = named_python()
    if python and Path(python).is_file():
        return python
    problem = tr("FairSpace's engine is not set up yet.")
    if python:
        origin = tr("the variable {}").format(SETTING) if os.environ.get(SETTING) else tr("the settings")
        problem = tr("FairSpace's engine, {}, named by {}, does not exist.").format(python, origin)
    remedy = tr(
        'Run "Set up the engine" in the toolbox under FairSpace, or `qgis_process run fairspace:setupengine`.'
    )
    raise EngineError(f"{problem} {remedy}")


def engine_offer() -> Offer | None:
    """None if the engine has all that this release needs. It starts no process, and so is quick."""
    python = Path(named_python())
    if not python.is_file():
        return Offer(
            text=tr("The engine must be set up once before any tool can run."), button=tr("Set up the engine")
        )
    lacking = lacking_libraries(python)
    if not lacking:
        return None
    text = tr("This release needs libraries that the engine lacks: {}.").format(", ".join(lacking))
    return Offer(text=text, button=tr("Update the engine"), is_update=True)


class _Relay:
    """Reads the engine's lines: JSON events, and whatever its libraries print."""

    def __init__(self, feedback: QgsProcessingFeedback, reword: Callable[[str], str]) -> None:
        self.feedback = feedback
        self.reword = reword
        self.outcome: dict[str, Any] = {}
        self.last_other_line = ""
        self.step = ""
        self.last_told = 0.0

    def __call__(self, line: str) -> None:
        event = _event_in(line)
        if "fraction" in event:
            self._show_progress(event)
        elif "message" in event:
            self.feedback.pushInfo(self.reword(event["message"]))
        elif event.keys() & {"result", "error"}:
            self.outcome = event
        elif line:
            self.last_other_line = line
            self.feedback.pushConsoleInfo(line)

    def _show_progress(self, event: dict[str, Any]) -> None:
        self.feedback.setProgress(100 * event["fraction"])
        # Each text also goes to the log, so estimates come sparingly.
        pause = SECONDS_BETWEEN_ESTIMATES if event["step"] == self.step else SECONDS_BETWEEN_STEPS
        if time.monotonic() - self.last_told > pause:
            self.feedback.setProgressText(describe(event))
            self.step = event["step"]
            self.last_told = time.monotonic()


def _event_in(line: str) -> dict[str, Any]:
    """A library may have begun the line, and left it unfinished."""
    _, brace, rest = line.partition('{"')
    with suppress(ValueError):
        return dict(json.loads(brace + rest))
    return {}


def run_engine(
    python: str, arguments: Sequence[str], feedback: QgsProcessingFeedback, reword: Callable[[str], str] = str
) -> dict[str, Any]:
    """The command's result. `reword` puts the engine's messages in the dialog's terms."""
    command, *options = arguments
    if _keeps_to_cpu(command, options):
        feedback.pushInfo(tr("The GPU is not used, as chosen in Processing's settings for FairSpace."))
        options += ["--device", "cpu"]
    relay = _Relay(feedback, reword)
    try:
        status = run_process(
            [python, "-I", "-X", "utf8", str(ROOT / "plugin" / "bootstrap.py"), command, "-"],
            on_line=relay,
            is_cancelled=feedback.isCanceled,
            environment=environment_for(Path(python)),
            first_line=json.dumps([*options, "--json"]),
        )
    except OSError as error:
        text = tr("Cannot start the engine {}: {}. Set it up again.")
        raise EngineError(text.format(python, error.strerror)) from error
    if "result" in relay.outcome:
        return dict(relay.outcome["result"])
    if "error" in relay.outcome:
        raise EngineError(reword(relay.outcome["error"]))
    raise EngineError(_death(status, relay.last_other_line))


def _keeps_to_cpu(command: str, options: list[str]) -> bool:
    """After a GPU has failed its check, the device `auto` means the CPU."""
    is_automatic = "device" in COMMANDS[command].specs() and "--device" not in options
    return is_automatic and bool(QgsSettings().value(f"{SETTINGS}/{CPU_ONLY}", False, bool))


def _death(status: int, last_line: str) -> str:
    if status >= LOWEST_WINDOWS_CRASH:
        text = tr(
            "The engine crashed (status {:#x}), perhaps for lack of memory. Earlier outputs are unchanged."
        )
        return text.format(status)
    if status < 0 or not last_line:
        text = tr(
            "The engine was killed (status {}), perhaps for lack of memory. Earlier outputs are unchanged."
        )
        return text.format(status)
    return tr("The engine failed: {}").format(last_line)
