"""Finds the engine and runs its command line, relaying progress to Processing."""

from __future__ import annotations

import json
import os
import re
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from qgis.core import QgsProcessingFeedback, QgsSettings

from ..fairspace.errors import EngineError
from ..fairspace.progress import describe
from .process import run_process
from .resources import ROOT, tr

SETTING = "FAIRSPACE_PYTHON"
SETTINGS_KEY = f"Processing/Configuration/{SETTING}"
SECONDS_BETWEEN_ESTIMATES = 10


def engine_python() -> str:
    """The engine's interpreter, from the environment variable or else the provider's setting."""
    python = os.environ.get(SETTING) or QgsSettings().value(SETTINGS_KEY, "", str)
    if python and Path(python).is_file():
        return str(python)
    problem = tr("FairSpace's engine is not set up yet.")
    if python:
        origin = tr("the variable {}").format(SETTING) if os.environ.get(SETTING) else tr("the settings")
        problem = tr("FairSpace's engine, {}, named by {}, does not exist.").format(python, origin)
    remedy = tr(
        'Run "Set up the engine" in the toolbox under FairSpace, or `qgis_process run fairspace:setupengine`.'
    )
    raise EngineError(f"{problem} {remedy}")


class _Relay:
    """Reads the engine's lines: JSON events, and whatever its libraries print."""

    def __init__(self, feedback: QgsProcessingFeedback, reword: Callable[[str], str]) -> None:
        self.feedback, self.reword = feedback, reword
        self.outcome: dict[str, Any] = {}
        self.other: list[str] = []
        self.step, self.told = "", 0.0

    def __call__(self, line: str) -> None:
        if not line.startswith('{"'):
            self.other.append(line)
            self.feedback.pushConsoleInfo(line)
            return
        event = json.loads(line)
        if "fraction" in event:
            self.feedback.setProgress(100 * event["fraction"])
            # Each text also goes to the log, so estimates come sparingly.
            waited = time.monotonic() - self.told
            if waited > SECONDS_BETWEEN_ESTIMATES or (event["step"] != self.step and waited > 1):
                self.feedback.setProgressText(describe(event))
                self.step, self.told = event["step"], time.monotonic()
        elif "message" in event:
            self.feedback.pushInfo(self.reword(event["message"]))
        else:
            self.outcome = event


def run_engine(
    python: str, arguments: Sequence[str], feedback: QgsProcessingFeedback, reword: Callable[[str], str] = str
) -> dict[str, Any]:
    """The command's result. `reword` puts the engine's messages in the dialog's terms."""
    relay = _Relay(feedback, reword)
    command = [python, "-I", "-X", "utf8", str(ROOT / "plugin" / "bootstrap.py"), *arguments, "--json"]
    try:
        status = run_process(command, relay, feedback.isCanceled)
    except OSError as error:
        raise EngineError(
            tr("Cannot start the engine {}: {}. Set it up again.").format(python, error.strerror)
        ) from error
    if "result" in relay.outcome:
        return dict(relay.outcome["result"])
    if "error" in relay.outcome:
        raise EngineError(reword(relay.outcome["error"]))
    last = relay.other[-1] if relay.other else ""
    if missing := re.match(r"ModuleNotFoundError: No module named '(\w+)", last):
        text = tr(
            'The Python {} lacks the package {}. Run "Set up the engine", or install there: pip install -r "{}"'
        )
        raise EngineError(text.format(python, missing[1], ROOT / "fairspace" / "requirements.txt"))
    if status < 0 or not last:
        text = tr(
            "The engine was killed (status {}), perhaps for lack of memory. Earlier outputs are unchanged."
        )
        raise EngineError(text.format(status))
    raise EngineError(tr("The engine failed: {}").format(last))
