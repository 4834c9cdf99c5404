"""Runs a child process apart from QGIS's libraries, and stops it, with its own children, on request.

The engine's libraries cannot load inside QGIS, so all of the plugin's work passes through here.
"""

from __future__ import annotations

import os
import queue
import signal
import subprocess  # nosec B404
import sys
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO

POLL_SECONDS = 0.05
GRACE_SECONDS = 1.0
# These point at QGIS's own Python, GDAL, PROJ and Qt. Proxy, certificate and CUDA settings pass through.
SCRUBBED_PREFIXES = ("PYTHON", "PROJ_", "QT_", "DYLD_", "GEOTIFF_")
SCRUBBED = {"GDAL_DATA", "GDAL_DRIVER_PATH", "LD_PRELOAD", "VIRTUAL_ENV", "__PYVENV_LAUNCHER__"}
# The only library folders that the engine may need are those of a GPU's driver.
DRIVER_FOLDERS = ("nvidia", "cuda", "/wsl/", "opengl-driver")
NO_WINDOW = getattr(subprocess, "CREATE_NO_WINDOW", 0)


class Cancelled(Exception):
    """The user stopped the run."""


def clean_environment(environment: Mapping[str, str], platform: str = sys.platform) -> dict[str, str]:
    kept = {
        name: value
        for name, value in environment.items()
        if name.upper() not in SCRUBBED and not name.upper().startswith(SCRUBBED_PREFIXES)
    }
    libraries = kept.pop("LD_LIBRARY_PATH", "").split(":")
    drivers = [folder for folder in libraries if any(word in folder for word in DRIVER_FOLDERS)]
    if drivers:
        kept["LD_LIBRARY_PATH"] = ":".join(drivers)
    if platform == "win32" and kept.get("OSGEO4W_ROOT"):
        kept = _without_folder(kept, kept["OSGEO4W_ROOT"].lower())
    return kept | {"PYTHONUTF8": "1"}


def _without_folder(environment: dict[str, str], root: str) -> dict[str, str]:
    """Windows looks for DLLs along PATH, and would find QGIS's. QGIS's certificates lack the company's own."""
    kept = {name: value for name, value in environment.items() if not value.lower().startswith(root)}
    folders = environment.get("PATH", "").split(";")
    kept["PATH"] = ";".join(folder for folder in folders if not folder.lower().startswith(root))
    return kept


def environment_for(python: Path) -> dict[str, str]:
    """On Windows a conda environment's DLLs are found along PATH."""
    environment = clean_environment(os.environ)
    libraries = python.parent / "Library" / "bin"
    if libraries.is_dir():
        environment["PATH"] = os.pathsep.join(
            [str(python.parent), str(libraries), environment.get("PATH", "")]
        )
    return environment


def run_process(
    arguments: Sequence[str],
    on_line: Callable[[str], None],
    is_cancelled: Callable[[], bool],
    *,
    environment: Mapping[str, str] | None = None,
    first_line: str = "",
    folder: Path | None = None,
) -> int:
    """Pass each line of the child's output and errors to `on_line`, and return its exit status.

    Its standard input gets `first_line`, and then stays open for as long as the child is wanted.
    """
    # A list of arguments, with no shell.
    child = subprocess.Popen(  # nosec B603
        arguments,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
        env=clean_environment(os.environ) if environment is None else environment,
        cwd=folder,
        start_new_session=True,
        creationflags=NO_WINDOW,
    )
    lines: queue.SimpleQueue[str | None] = queue.SimpleQueue()
    threading.Thread(target=_drain, args=(child.stdout, lines), daemon=True).start()
    try:
        _tell(child, first_line)
        while not is_cancelled():
            with suppress(queue.Empty):
                line = lines.get(timeout=POLL_SECONDS)
                if line is None:
                    return child.wait()
                on_line(line.rstrip())
        raise Cancelled
    finally:
        _stop(child)


def _tell(child: subprocess.Popen[str], line: str) -> None:
    # A child that has died at its start says why in its output.
    with suppress(OSError):
        if line and child.stdin:
            print(line, file=child.stdin, flush=True)


def _drain(stream: IO[str], lines: queue.SimpleQueue[str | None]) -> None:
    with stream:
        for line in stream:
            lines.put(line)
    lines.put(None)


def _stop(child: subprocess.Popen[str]) -> None:
    """Ask first, so that the child can remove its unfinished files."""
    if child.poll() is None:
        _ask_to_stop(child)
        with suppress(subprocess.TimeoutExpired):
            child.wait(GRACE_SECONDS)
        _kill_tree(child)
    child.wait()
    _close_input(child)


def _close_input(child: subprocess.Popen[str]) -> None:
    with suppress(OSError):
        if child.stdin:
            child.stdin.close()


if sys.platform == "win32":
    # Windows has no signal for it. The bootstrap watches its input.
    _ask_to_stop = _close_input

    def _kill_tree(child: subprocess.Popen[str]) -> None:
        if child.poll() is None:
            # A virtual environment's python.exe is only a launcher, so the whole tree must go.
            taskkill = os.path.expandvars(r"%SystemRoot%\System32\taskkill.exe")
            arguments = [taskkill, "/F", "/T", "/PID", str(child.pid)]
            subprocess.run(arguments, capture_output=True, creationflags=NO_WINDOW)  # nosec B603
            child.kill()

else:

    def _ask_to_stop(child: subprocess.Popen[str]) -> None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(child.pid, signal.SIGTERM)

    def _kill_tree(child: subprocess.Popen[str]) -> None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(child.pid, signal.SIGKILL)
