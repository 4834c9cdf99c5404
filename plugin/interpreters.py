"""Finds a real Python. Inside QGIS on Windows and macOS, `sys.executable` is QGIS itself."""

from __future__ import annotations

import os
import shutil
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

from .process import run_process

MINOR_VERSIONS = (13, 12, 11, 14, 10)
VERSION_CHECK = "import sys, venv; sys.exit(not (3, 10) <= sys.version_info[:2] <= (3, 14))"


def candidates(platform: str, prefix: Path, executable: Path, path: str) -> Iterator[Path]:
    """Interpreters that exist: QGIS's own, then those that the user installed."""
    versioned = [f"python3.{minor}" for minor in MINOR_VERSIONS]
    if platform == "win32":
        # QGIS leaves the user's folders out of PATH, so python.org's usual ones are named.
        installed = Path(os.environ.get("LOCALAPPDATA", prefix), "Programs", "Python").glob(
            "Python3*/python.exe"
        )
        places = [prefix / "python.exe", *executable.parents[1].glob("apps/Python3*/python.exe"), *installed]
    else:
        folders = [prefix / "bin"]
        if platform == "darwin":
            folders += [
                executable.parent,
                executable.parent / "bin",
                Path("/opt/homebrew/bin"),
                Path("/usr/local/bin"),
            ]
        places = [folder / name for folder in folders for name in ("python3", *versioned)]
    places += [
        Path(found) for name in (*versioned, "python3", "python") if (found := shutil.which(name, path=path))
    ]
    # The Microsoft Store's stub opens the Store instead of running.
    return (place for place in dict.fromkeys(places) if place.is_file() and "WindowsApps" not in place.parts)


def usable_pythons(is_cancelled: Callable[[], bool]) -> Iterator[str]:
    """Those that run outside QGIS, and are of a version that torch is built for."""
    for python in candidates(
        sys.platform, Path(sys.base_prefix), Path(sys.executable), os.environ.get("PATH", "")
    ):
        try:
            if run_process([str(python), "-I", "-c", VERSION_CHECK], lambda line: None, is_cancelled) == 0:
                yield str(python)
        except OSError:
            continue


def python_in(environment: Path, platform: str = sys.platform) -> Path:
    """The interpreter of a virtual or conda environment."""
    if platform != "win32":
        return environment / "bin" / "python"
    conda = environment / "python.exe"
    return conda if conda.is_file() else environment / "Scripts" / "python.exe"
