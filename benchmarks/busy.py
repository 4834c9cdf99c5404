"""The North Dakota job on an idle machine, and beside one busy process for each core."""

from __future__ import annotations

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

from fairspace.options import COMMANDS
from fairspace.parallel.sharing import SHORT_SPINS

from .datasets import DATA, Inputs, north_dakota
from .interfaces import in_qgis
from .timing import FAIRSPACE, header, row, timed_command

TRAIN = "import json, sys; from fairspace import api; api.train(**json.loads(sys.argv[1]))"
# It ends by itself, should this script be killed.
SPIN = "import time\nend = time.monotonic() + 900\nwhile time.monotonic() < end: pass"
SETTINGS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", *SHORT_SPINS)
RUNTIME_DEFAULTS = {"GOMP_SPINCOUNT": "300000", "KMP_BLOCKTIME": "200"}


def through_command_line(options: Inputs) -> float:
    return timed_command(*FAIRSPACE, "train", *COMMANDS["train"](**options).arguments())[0]


def through_python(options: Inputs, first: str = "") -> float:
    return timed_command(sys.executable, "-c", first + TRAIN, json.dumps(options, default=str))[0]


def through_processing(options: Inputs) -> float:
    seconds = in_qgis("train", options)
    if seconds is None:
        raise SystemExit("This needs QGIS: run `make benchmark-busy`.")
    return seconds


INTERFACES: dict[str, Callable[[Inputs], float]] = {
    "command": through_command_line,
    "python": through_python,
    "python-after-torch": partial(through_python, first="import torch; "),
    "processing": through_processing,
}


@contextmanager
def busy_cores() -> Iterator[None]:
    spinners = [subprocess.Popen([sys.executable, "-c", SPIN]) for _ in range(os.cpu_count() or 1)]
    try:
        yield
    finally:
        for spinner in spinners:
            spinner.kill()
            spinner.wait()


def job_seconds(interface: str) -> float:
    with tempfile.TemporaryDirectory() as folder:
        options = north_dakota() | {"zones": [DATA / "north_dakota" / "counties.gpkg"], "out": folder}
        return INTERFACES[interface](options)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "interfaces", nargs="*", default=list(INTERFACES), help=f"any of {', '.join(INTERFACES)}"
    )
    parser.add_argument(
        "--runtime", help="libomp.so or libiomp5.so, to stand in for GNU's OpenMP; not in Processing"
    )
    arguments = parser.parse_args()
    for name in SETTINGS:
        os.environ.pop(name, None)
    if arguments.runtime:
        os.environ["LD_PRELOAD"] = arguments.runtime

    print(header("interface", "idle, with OpenMP's long spin", "idle", "busy", "busy / idle"))
    for interface in arguments.interfaces:
        os.environ.update(RUNTIME_DEFAULTS)
        spinning = job_seconds(interface)
        for name in RUNTIME_DEFAULTS:
            del os.environ[name]
        idle = job_seconds(interface)
        with busy_cores():
            busy = job_seconds(interface)
        print(
            row(interface, f"{spinning:.1f} s", f"{idle:.1f} s", f"{busy:.1f} s", f"{busy / idle:.1f}"),
            flush=True,
        )


if __name__ == "__main__":
    main()
