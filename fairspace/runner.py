"""What surrounds every command, whichever interface starts it."""

from __future__ import annotations

from importlib import import_module
from types import ModuleType
from typing import Any

from .notes import notes_to
from .options.spec import Options
from .parallel.sharing import short_spins, shorten_spins
from .progress import Progress
from .publish import publishing


def load_command(command: str) -> ModuleType:
    """Imported late, so that each command loads only the libraries it needs."""
    shorten_spins()
    name = "trainyield" if command == "yield" else command
    return import_module(f".commands.{name}", __package__)


def run_command(command: str, options: Options, progress: Progress) -> dict[str, Any]:
    module = load_command(command)
    rasters = import_module(".io.rasters", __package__)
    with publishing(command, options.inputs()), notes_to(progress), rasters.gdal_settings(), short_spins():
        result: dict[str, Any] = module.run(options, progress)
    return result
