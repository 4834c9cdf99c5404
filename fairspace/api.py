"""The Python API. Each function takes its command's options as keywords, with `_` for `-`.

    from fairspace import api
    report = api.train(image="scene.tif", labels="crops.tif", zones="counties.gpkg", out="run")
    print(report["overall"], report["base"]["overall"])

`help(api.train)` lists a function's parameters. A mistake in the input raises a `fairspace.errors.FairSpaceError`.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from .errors import InputError
from .options import COMMANDS
from .options.signatures import docstring_of, signature_of
from .progress import Listener, Progress
from .runner import run_command

Result = dict[str, Any]
REPORT = "The content of report.json."
SUMMARY = "A `summary` in words, with the figures behind it."


def run(command: str, listener: Listener | None = None, **options: Any) -> Result:
    """Run any command by its name."""
    if command not in COMMANDS:
        raise InputError(f"There is no command {command!r}; choose one of {', '.join(COMMANDS)}.")
    unknown = sorted(options.keys() - COMMANDS[command].specs().keys())
    if unknown:
        raise InputError(f"{command} has no option {unknown[0]!r}; see `fairspace {command} --help`.")
    checked = COMMANDS[command](**options)
    progress = Progress(listener) if listener else Progress()
    return run_command(command, checked, progress)


def _function(name: str, command: str, returns: str) -> Callable[..., Result]:
    """A command as a function, whose signature and docstring come from its options."""

    def function(**options: Any) -> Result:
        return run(command, **options)

    function.__name__ = function.__qualname__ = name
    function.__doc__ = docstring_of(COMMANDS[command], returns)
    vars(function)["__signature__"] = signature_of(COMMANDS[command])
    return function


train = _function("train", command="train", returns=REPORT)
predict = _function("predict", command="predict", returns=SUMMARY)
sample = _function("sample", command="sample", returns=SUMMARY)
suggest = _function("suggest", command="suggest", returns=SUMMARY)
audit = _function("audit", command="audit", returns=REPORT)
probe = _function("probe", command="probe", returns=REPORT)
train_yield = _function("train_yield", command="yield", returns=REPORT)
predict_yield = _function("predict_yield", command="predictyield", returns=SUMMARY)
import_product = _function("import_product", command="importproduct", returns=SUMMARY)
zonal_series = _function("zonal_series", command="zonalseries", returns=SUMMARY)
generate_partitionings = _function("generate_partitionings", command="generatepartitionings", returns=SUMMARY)
merge_zones = _function("merge_zones", command="mergezones", returns=SUMMARY)
