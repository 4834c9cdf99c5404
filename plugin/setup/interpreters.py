"""Finds Pythons to start from. Inside QGIS on Windows and macOS, `sys.executable` is QGIS itself."""

from __future__ import annotations

import os
import shutil
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from ..process import environment_for

NAMES = ("python3", *(f"python3.{minor}" for minor in (13, 12, 11, 14, 10, 9)), "python")
MAC_FOLDERS = (
    "/opt/homebrew/bin",
    "/usr/local/bin",
    "/Library/Frameworks/Python.framework/Versions/Current/bin",
)
CERTIFICATES = ("SSL_CERT_FILE", "SSL_CERT_DIR", "CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE")


@dataclass(frozen=True)
class Interpreter:
    """A Python, and the variables without which it would not start."""

    path: Path
    environment: dict[str, str]


def interpreters() -> Iterator[Interpreter]:
    """QGIS's own, then the user's."""
    for path in own_pythons(sys.platform, prefix=Path(sys.base_prefix), executable=Path(sys.executable)):
        yield Interpreter(path, environment_of_qgis())
    for path in other_pythons(sys.platform, search_path=os.environ.get("PATH", "")):
        yield Interpreter(path, environment_for(path))


def environment_of_qgis() -> dict[str, str]:
    """The Python in a Mac's bundle finds its library only through PYTHONHOME, and OSGeo4W's its DLLs through PATH."""
    cleaned = environment_for(Path(sys.executable))
    environment = {
        name: value for name, value in os.environ.items() if name not in CERTIFICATES or name in cleaned
    }
    environment.pop("PYTHONPATH", None)
    if sys.platform != "linux":
        environment["PYTHONHOME"] = sys.base_prefix
    return environment | {"PYTHONUTF8": "1"}


def own_pythons(platform: str, *, prefix: Path, executable: Path) -> list[Path]:
    if platform == "win32":
        installation = executable.parent.parent
        return _existing([prefix / "python.exe", *installation.glob("apps/Python3*/python.exe")])
    folders = [prefix / "bin"]
    if platform == "darwin":
        folders += [executable.parent, executable.parent / "bin"]
    own_version = "python{}.{}".format(*sys.version_info)
    return _existing(folder / name for folder in folders for name in (own_version, *NAMES))


def other_pythons(platform: str, *, search_path: str) -> list[Path]:
    """QGIS leaves the user's folders out of PATH on Windows and macOS, so the usual ones are named."""
    places = [Path(found) for name in NAMES if (found := shutil.which(name, path=search_path))]
    if platform == "win32":
        places += Path(os.environ.get("LOCALAPPDATA", ""), "Programs", "Python").glob("Python3*/python.exe")
    if platform == "darwin":
        places += [Path(folder, name) for folder in MAC_FOLDERS for name in NAMES]
        # Apple's stub opens a dialog that offers the developer tools.
        places = [place for place in places if place.parent != Path("/usr/bin")]
    # The Microsoft Store's stub opens the Store.
    return _existing(place for place in places if "WindowsApps" not in place.parts)


def _existing(places: Iterable[Path]) -> list[Path]:
    """One name for each file."""
    files: dict[Path, Path] = {}
    for place in places:
        if place.is_file():
            files.setdefault(place.resolve(), place)
    return list(files.values())
