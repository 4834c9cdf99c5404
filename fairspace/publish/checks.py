"""Finds, before the work is done, what would keep its results from being put in place."""

from __future__ import annotations

import sys
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from ..errors import InputError, OutputError
from .geopackages import is_geopackage
from .locks import is_held_open
from .ownership import Ownership, refusal
from .publisher import Publisher, current_publisher


def refuse_overwriting(inputs: Iterable[str], outputs: Iterable[Path]) -> None:
    """Refuse an output that an input depends on, that this command did not write, or that is held open."""
    paths = list(outputs)
    _refuse_twins(paths)
    publisher = current_publisher()
    publisher = replace(publisher, inputs=(*publisher.inputs, *inputs))
    for path in paths:
        try:
            _check(path, publisher)
        except OSError as error:
            raise OutputError(
                f"Cannot write {path}: {error.strerror or error}. Choose another output."
            ) from error


def refuse_replacing_layer(path: Path, layer: str) -> None:
    """For a layer that the user has named as an output, and that others write."""
    if reader := current_publisher().dependencies.reader_of(path, layer):
        raise InputError(_is_an_input(path, reader))


def _check(path: Path, publisher: Publisher) -> None:
    if not path.exists():
        return
    # A GeoPackage's main layer has the file's name, and its other layers may well be inputs.
    layer = path.stem if is_geopackage(path) else ""
    if reader := publisher.dependencies.reader_of(path, layer):
        raise InputError(_is_an_input(path, reader))
    ownership = Ownership(path.parent, publisher)
    if layer:
        for name, objection in ownership.objections_by_layer(path).items():
            will_be_written = name.lower() == layer.lower() or ownership.once_wrote(path, name)
            if objection and will_be_written:
                raise InputError(refusal(path, objection, layer=name))
    elif path.suffix == ".qml":
        return  # A style that the user has saved stays, and takes the place of ours.
    elif objection := ownership.objection_to_file(path):
        raise InputError(refusal(path, objection))
    elif is_held_open(path):
        raise OutputError(
            f"{path} is open in a program, so Windows will not let it be replaced. Close it there (in QGIS, "
            "remove its layer), or choose another output."
        )


def _is_an_input(path: Path, reader: str) -> str:
    role = "is an input" if Path(reader) == path else f"is an input, read through {reader}"
    return f"{path} {role}, and this run would replace it. Choose another output."


def _refuse_twins(paths: list[Path]) -> None:
    seen = set()
    for path in paths:
        key = str(path.resolve())
        if sys.platform in ("win32", "darwin"):
            key = key.lower()
        if key in seen:
            raise InputError(f"Two outputs are both named {path}. Give each its own name.")
        seen.add(key)
