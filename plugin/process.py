"""Runs a child process apart from QGIS's libraries, and stops it, with its own children, on request.

This is the plugin's only use of subprocess: the engine's libraries cannot load inside QGIS.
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
from typing import IO

POLL_SECONDS, GRACE_SECONDS = 0.05, 1.0
# These point at QGIS's own Python, GDAL, PROJ and Qt. Proxy, certificate and CUDA settings pass through.
SCRUBBED_PREFIXES = ("PYTHON", "PROJ_", "QT_", "DYLD_", "GEOTIFF_")
SCRUBBED = {"GDAL_DATA", "GDAL_DRIVER_PATH", "LD_PRELOAD", "VIRTUAL_ENV", "__PYVENV_LAUNCHER__"}
# The only library folders that the engine may need are those of a GPU's driver.
DRIVER_FOLDERS = ("nvidia", "cuda", "/wsl/", "opengl-driver")


class Cancelled(Exception):
    """The user stopped the run."""


def clean_environment(environment: Mapping[str, str], platform: str = sys.platform) -> dict[str, str]:
    kept = {
        name: value
        for name, value in environment.items()
        if name.upper() not in SCRUBBED and not name.upper().startswith(SCRUBBED_PREFIXES)
    }
    libraries = [
        path for path in kept.pop("LD_LIBRARY_PATH", "").split(":") if any(d in path for d in DRIVER_FOLDERS)
    ]
    if libraries:
        kept["LD_LIBRARY_PATH"] = ":".join(libraries)
    root = kept.get("OSGEO4W_ROOT")
    if platform == "win32" and root:
        # Windows looks for DLLs along PATH, and would find QGIS's GDAL and Qt.
        folders = kept.get("PATH", "").split(";")
        kept["PATH"] = ";".join(path for path in folders if not path.lower().startswith(root.lower()))
    return kept | {"PYTHONUTF8": "1"}


def run_process(
    arguments: Sequence[str],
    on_line: Callable[[str], None],
    is_cancelled: Callable[[], bool],
    environment: Mapping[str, str] | None = None,
) -> int:
    """Pass each line of the child's output and errors to `on_line`, and return its exit status."""
    # A list of arguments, with no shell.
    child = subprocess.Popen(  # nosec B603
        arguments,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
        env=clean_environment(os.environ) | dict(environment or {}),
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    )
    lines: queue.SimpleQueue[str | None] = queue.SimpleQueue()
    threading.Thread(target=_drain, args=(child.stdout, lines), daemon=True).start()
    try:
        while not is_cancelled():
            with suppress(queue.Empty):
                line = lines.get(timeout=POLL_SECONDS)
                if line is None:
                    return child.wait()
                on_line(line.rstrip())
        raise Cancelled
    finally:
        _stop(child)


def _drain(stream: IO[str], lines: queue.SimpleQueue[str | None]) -> None:
    with stream:
        for line in stream:
            lines.put(line)
    lines.put(None)


def _stop(child: subprocess.Popen[str]) -> None:
    if child.poll() is None:
        if sys.platform == "win32":
            # A virtual environment's python.exe is only a launcher, so the whole tree must go.
            taskkill = os.path.expandvars(r"%SystemRoot%\System32\taskkill.exe")
            subprocess.run(  # nosec B603
                [taskkill, "/F", "/T", "/PID", str(child.pid)],
                capture_output=True,
                creationflags=subprocess.CREATE_NO_WINDOW,
            )
        else:
            os.killpg(child.pid, signal.SIGTERM)
            with suppress(subprocess.TimeoutExpired):
                child.wait(GRACE_SECONDS)
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(child.pid, signal.SIGKILL)
    child.wait()
    if child.stdin:
        child.stdin.close()
