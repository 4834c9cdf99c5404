"""The Python API. Each function takes its command's options as keywords, with `_` for `-`.

    from fairspace import api
    report = api.train(image="scene.tif", labels="crops.tif", zones="counties.gpkg", out="run")
    print(report["overall"], report["base"]["overall"])

`listener`, if given, receives the events that `fairspace.progress.Progress` describes. A mistake in the
input raises a `fairspace.errors.FairSpaceError`.
"""

from __future__ import annotations

from importlib import import_module
from types import ModuleType
from typing import Any

from .errors import InputError
from .options import COMMANDS
from .progress import Listener, Progress

Result = dict[str, Any]


def run(command: str, listener: Listener | None = None, **options: Any) -> Result:
    """Run any command by its name."""
    unknown = sorted(options.keys() - COMMANDS[command].specs().keys())
    if unknown:
        raise InputError(f"{command} has no option {unknown[0]!r}; see `fairspace {command} --help`.")
    checked = COMMANDS[command](**options)
    job = load_job(command)
    with import_module(".io.rasters", __package__).gdal_settings():
        result: Result = job.run(checked, Progress(listener) if listener else Progress())
    return result


def load_job(command: str) -> ModuleType:
    """Imported late, so that each command loads only the libraries it needs."""
    return import_module(f".jobs.{'trainyield' if command == 'yield' else command}", __package__)


def train(**options: Any) -> Result:
    """Train a base and a fair classifier. Returns the content of report.json."""
    return run("train", **options)


def predict(**options: Any) -> Result:
    """Map imagery with a saved model."""
    return run("predict", **options)


def audit(**options: Any) -> Result:
    """Audit an existing map. Returns the content of report.json."""
    return run("audit", **options)


def probe(**options: Any) -> Result:
    """Train a deliberately biased model. Returns the content of report.json."""
    return run("probe", **options)


def train_yield(**options: Any) -> Result:
    """Predict zones' yields: the command `yield`. Returns the content of report.json."""
    return run("yield", **options)


def predict_yield(**options: Any) -> Result:
    """Apply a saved yield model."""
    return run("predictyield", **options)


def import_product(**options: Any) -> Result:
    """Turn satellite products into a stack."""
    return run("importproduct", **options)


def zonal_series(**options: Any) -> Result:
    """Average dated rasters over zones."""
    return run("zonalseries", **options)


def generate_partitionings(**options: Any) -> Result:
    """Write a layer of partitionings."""
    return run("generatepartitionings", **options)


def merge_zones(**options: Any) -> Result:
    """Merge zones into contiguous regions."""
    return run("mergezones", **options)
