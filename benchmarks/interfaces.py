"""Every algorithm through Python, the command line and Processing, from a tiny scene to a season of a full tile.

    python -m benchmarks.interfaces SIZE [--jobs train predict] [--through command] [--folder KEEP]

A job needs the outputs of those before it, so `--jobs` is for a folder that an earlier run has filled.
"""

from __future__ import annotations

import argparse
import json
import os
import shlex
import subprocess
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median

from fairspace import api
from fairspace.runner import load_command

from .datasets import DATA, Inputs, north_dakota
from .scenes import synthetic_scene
from .season import WHOLE_TILE, write_season
from .timing import header, row, timed, timed_job

IN_QGIS = Path(__file__).with_name("in_qgis.py")
CUT = 640
SINGLE_DATE_TILE = 10_980
INTERFACES = {"python": "Python", "command": "command line", "processing": "Processing"}
# A job's name starts with its command.
Jobs = dict[str, Inputs]


def in_qgis(algorithm: str = "", options: Inputs | None = None) -> float | None:
    """Seconds in a running QGIS or, with no algorithm, to load the plugin. The Makefile names QGIS's Python."""
    python = os.environ.get("FAIRSPACE_QGIS_PYTHON")
    if not python:
        return None
    command = [*shlex.split(python), IN_QGIS, algorithm, json.dumps(options, default=str)]
    printed = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    return float(printed.split()[-1])


def map_jobs(scene: Inputs, folder: Path) -> Jobs:
    mapped = folder / "map.tif"
    reference = {name: value for name, value in scene.items() if name != "image"}
    return {
        "train": scene | {"out": folder / "run"},
        "predict": {"model": folder / "run" / "model.safetensors", "image": scene["image"], "out": mapped},
        "audit": reference | {"map": mapped, "out": folder / "audit"},
        "sample": {"map": mapped, "zones": scene["zones"], "size": 1000, "out": folder / "sample.gpkg"},
    }


def other_jobs(scene: Inputs, tables: Inputs, folder: Path) -> Jobs:
    drivers = {name: tables[name] for name in ("series", "id_field", "zones")}
    return {
        "probe": scene | {"out": folder / "probe"},
        "generatepartitionings": {"area": scene["labels"], "out": folder / "grids.gpkg"},
        "mergezones": {"zones": scene["zones"], "regions": 3, "out": folder / "regions.gpkg"},
        "yield": tables | {"test_years": "2022-2023", "out": folder / "yield"},
        "predictyield": drivers
        | {"model": folder / "yield" / "model.safetensors", "out": folder / "predicted"},
    }


def tiny(folder: Path) -> Jobs:
    api.run("sampledata", out=folder)
    paths = [path for path in folder.glob("synthetic_*") if path.suffix != ".xml"]
    files = {path.stem.removeprefix("synthetic_"): path for path in paths}
    scene = {name: files[name] for name in ("image", "labels", "zones")}
    tables = {name: files[name] for name in ("yields", "zones")}
    tables |= {"series": files["weather"], "id_field": "zone_id", "yield_field": "yield_t_ha"}
    return map_jobs(scene, folder) | other_jobs(scene, tables, folder)


def real(folder: Path) -> Jobs:
    scene = north_dakota() | {"zones": DATA / "north_dakota" / "counties.gpkg"}
    files = {"series": "modis_il_ia.csv.gz", "yields": "corn_yield.csv", "zones": "counties.gpkg"}
    tables = {name: DATA / "yield" / file for name, file in files.items()}
    tables |= {"id_field": "fips", "yield_field": "yield_bu_acre"}
    return map_jobs(scene, folder) | other_jobs(scene, tables, folder)


def single_date(side: int, folder: Path) -> Jobs:
    return map_jobs(synthetic_scene(folder, side), folder)


def season(side: int, folder: Path) -> Jobs:
    """The audit is against every pixel's true class."""
    files = write_season(folder, size=side)
    stack = folder / "stack.tif"
    scene = {"image": stack, "labels": files.fields, "class_field": "code", "zones": files.zones}
    jobs = {"importproduct": {"product": files.fields.parent, "out": stack}} | map_jobs(scene, folder)
    jobs["audit"] = {
        "map": folder / "map.tif",
        "labels": files.truth,
        "zones": files.zones,
        "out": folder / "audit",
    }
    return jobs | {
        "suggest": scene
        | {"model": jobs["predict"]["model"], "count": 100, "out": folder / "suggested.gpkg"},
        "zonalseries": {
            "image": stack,
            "zones": files.zones,
            "id_field": "name",
            "out": folder / "series.csv",
        },
        "train, LSTM": scene | {"network": "lstm", "out": folder / "lstm"},
        "predict, LSTM": {
            "model": folder / "lstm" / "model.safetensors",
            "image": stack,
            "out": folder / "lstm.tif",
        },
    }


SIZES: dict[str, Callable[[Path], Jobs]] = {
    "tiny": tiny,
    "real": real,
    "chapter": partial(single_date, 4096),
    "tile": partial(single_date, SINGLE_DATE_TILE),
    "cut": partial(season, CUT),
    "season": partial(season, WHOLE_TILE),
}


def measure(command: str, options: Inputs, interface: str) -> str:
    if interface == "command":
        seconds, memory = timed_job(command, options)
        return f"{seconds:.1f} s, {memory:.2f} GB"
    if interface == "python":
        load_command(command)
        return f"{timed(lambda: api.run(command, **options)):.1f} s"
    in_processing = in_qgis("trainyield" if command == "yield" else command, options)
    return "needs `make benchmark-interfaces`" if in_processing is None else f"{in_processing:.1f} s"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("size", choices=SIZES)
    parser.add_argument("--jobs", nargs="+")
    parser.add_argument("--through", nargs="+", choices=INTERFACES, default=list(INTERFACES))
    parser.add_argument("--folder", type=Path, help="Where to keep the inputs and outputs for other runs.")
    arguments = parser.parse_args()
    print(header(arguments.size, *(INTERFACES[name] for name in arguments.through)))
    with tempfile.TemporaryDirectory() as scratch:
        jobs = SIZES[arguments.size](arguments.folder or Path(scratch))
        for name in arguments.jobs or jobs:
            command, _, _ = name.partition(",")
            cells = [measure(command, jobs[name], interface) for interface in arguments.through]
            print(row(name, *cells), flush=True)
    # The first load caches the bytecode, as the first start of QGIS does.
    if arguments.size == "tiny" and in_qgis():
        print(f"\nThe plugin loads in {1000 * median(in_qgis() for _ in range(5)):.0f} ms.")


if __name__ == "__main__":
    main()
