"""A GeoPackage is published layer by layer, since users keep many layers in one."""

from __future__ import annotations

import json
import subprocess  # nosec B404
import sys
from collections.abc import Iterable
from importlib import import_module
from pathlib import Path
from typing import Any

SQLITE_HEADER = b"SQLite format 3\0"


def is_geopackage(path: Path) -> bool:
    if path.suffix.lower() != ".gpkg" or not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(len(SQLITE_HEADER)) == SQLITE_HEADER


def columns_by_layer(path: Path) -> dict[str, list[str]]:
    return dict(_in_sqlite("columns_by_layer", str(path)))


def layer_fingerprints(path: Path, names: Iterable[str]) -> dict[str, str]:
    return dict(_in_sqlite("fingerprints", str(path), list(names)))


def update_layers(path: Path, dropped: Iterable[str], source: Path | None) -> None:
    _in_sqlite("update", str(path), list(dropped), str(source) if source else None)


def _in_sqlite(function: str, *arguments: Any) -> Any:
    try:
        layers = import_module(".layers", __package__)
    except ImportError:
        return _in_fresh_python(function, arguments)
    return getattr(layers, function)(*arguments)


def _in_fresh_python(function: str, arguments: tuple[Any, ...]) -> Any:
    """conda's sqlite3 cannot load once pip's torch has loaded the system's older C++ library."""
    # This interpreter on a file of our own, with no shell.
    done = subprocess.run(  # nosec B603
        [sys.executable, "-I", str(Path(__file__).with_name("layers.py"))],
        input=json.dumps([function, *arguments]),
        capture_output=True,
        text=True,
    )
    if done.returncode:
        raise OSError(done.stderr.strip().rpartition("\n")[2])
    return json.loads(done.stdout)
