"""Runs the programs of a set-up, and names the real cause when one fails."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from qgis.core import QgsProcessingFeedback

from ...fairspace.errors import EngineError
from ..process import environment_for, run_process
from ..resources import tr

DOWNLOAD_PROGRESS = re.compile(r"Progress (\d+) of (\d+)")
# The engine is no virtual environment, and never the user's own site.
PIP_SETTINGS = {"PIP_USER": "0", "PIP_REQUIRE_VIRTUALENV": "0", "PIP_DISABLE_PIP_VERSION_CHECK": "1"}
LONGEST_QUOTE = 300


def causes() -> list[tuple[str, str]]:
    """Signs in the output, and what they mean. The order matters: with no network, pip too finds "no version"."""
    proxy = tr("Check Settings > Options > Network.")
    return [
        (
            r"No space left|not enough space|Disk quota",
            tr("The disk is full. Make room, or choose another folder."),
        ),
        (
            r"WinError 206|Long Path|name too long",
            tr("A path is too long. Choose a shorter folder, such as C:\\fs."),
        ),
        (r"SOCKS support", tr("pip cannot use a SOCKS proxy, only an HTTP one.") + f" {proxy}"),
        (r"\b407 |proxy authentication", tr("The proxy refuses the user name or password.") + f" {proxy}"),
        (
            r"ProxyError|connect to proxy|tunnel",
            tr("The proxy does not let the download through.") + f" {proxy}",
        ),
        (
            r"CERTIFICATE_VERIFY|invalid peer certificate|certificate verif",
            tr(
                "The server's certificate is not trusted, as happens behind a firewall that inspects traffic. Have "
                "your organisation's certificate added to the system's own."
            ),
        ),
        (
            r"WinError (5|32)\]|Permission denied|Access is denied",
            tr("A file cannot be written. A running FairSpace job or a virus scanner may be holding it."),
        ),
        (
            r"Connection ?(Error|broken|refused|reset)|timed out|dns error|error sending request|incomplete.download",
            tr(
                "The server cannot be reached. Check the network, and any proxy under Settings > Options > Network."
            ),
        ),
        (
            r"No matching distribution|Cannot solve",
            tr("No release of it fits this system, which may be too old."),
        ),
    ]


@dataclass(frozen=True)
class Outcome:
    """How a program ended."""

    succeeded: bool
    output: str

    def cause(self) -> str:
        lines = [line.strip() for line in self.output.splitlines() if line.strip()]
        for sign, meaning in causes():
            for line in reversed(lines):
                if re.search(sign, line, re.IGNORECASE):
                    return f"{meaning} ({line[-LONGEST_QUOTE:]})"
        errors = [line for line in lines if "error" in line.lower()]
        return (errors or lines or [tr("It stopped without a word.")])[-1][-LONGEST_QUOTE:]

    def require(self, what: str) -> None:
        if not self.succeeded:
            raise EngineError(tr("Cannot install {}. {}").format(what, self.cause()))


@dataclass
class Tools:
    """`proxy` holds the variables that take downloads through QGIS's proxy."""

    feedback: QgsProcessingFeedback
    proxy: Mapping[str, str] = field(default_factory=dict)
    percents: tuple[float, float] = (0, 0)

    def begin(self, text: str, start: float, stop: float) -> None:
        self.percents = (start, stop)
        self.feedback.setProgressText(text)
        self.feedback.setProgress(start)

    def warn(self, text: str) -> None:
        self.feedback.pushWarning(text)

    def run(
        self,
        arguments: Sequence[str | Path],
        *,
        environment: Mapping[str, str] | None = None,
        folder: Path | None = None,
        quietly: bool = False,
    ) -> Outcome:
        lines = []

        def note(line: str) -> None:
            if download := DOWNLOAD_PROGRESS.fullmatch(line):
                self._show_download(done=int(download[1]), size=int(download[2]))
                return
            lines.append(line)
            if not quietly:
                self.feedback.pushConsoleInfo(line)

        base = environment_for(Path(arguments[0])) if environment is None else environment
        try:
            status = run_process(
                [str(argument) for argument in arguments],
                on_line=note,
                is_cancelled=self.feedback.isCanceled,
                environment={**base, **PIP_SETTINGS, **self.proxy},
                folder=folder,
            )
        except OSError as error:
            return Outcome(succeeded=False, output=f"{arguments[0]}: {error}")
        return Outcome(succeeded=status == 0, output="\n".join(lines))

    def _show_download(self, done: int, size: int) -> None:
        start, stop = self.percents
        if size:
            self.feedback.setProgress(start + (stop - start) * done / size)
