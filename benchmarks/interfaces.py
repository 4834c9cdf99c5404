"""Every algorithm through Python, the command line and Processing, from a tiny scene to a full tile."""

from __future__ import annotations

import json
import os
import shlex
import subprocess
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from typing import Any

import geopandas as gpd

from fairspace import api
from fairspace.options import COMMANDS
from fairspace.runner import load_command

from .datasets import DATA, Inputs, north_dakota
from .scenes import synthetic_scene
from .timing import FAIRSPACE, header, row, timed, timed_command

IN_QGIS = Path(__file__).with_name("in_qgis.py")
Jobs = dict[str, Inputs]


def in_qgis(algorithm: str = "", options: Inputs | None = None) -> float | None:
    """Seconds in a running QGIS or, with no algorithm, to load the plugin. `make benchmark` names QGIS's Python."""
    if not (python := os.environ.get("FAIRSPACE_QGIS_PYTHON")):
        return None
    command = [*shlex.split(python), IN_QGIS, algorithm, json.dumps(options, default=str)]
    return float(subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.split()[-1])


def map_jobs(scene: Inputs, folder: Path) -> Jobs:
    image, zones, mapped = scene["image"], scene["zones"], folder / "map.tif"
    name = gpd.read_file(zones, layer=0, rows=1).columns.drop("partitioning", errors="ignore")[0]
    return {
        "train": scene | {"out": folder / "run"},
        "predict": {"model": folder / "run" / "model.safetensors", "image": image, "out": mapped},
        "audit": {"map": mapped, "labels": scene["labels"], "zones": zones, "out": folder / "audit"},
        "probe": scene | {"out": folder / "probe"},
        "zonalseries": {
            "image": image,
            "dates": "2020-04-01",
            "zones": zones,
            "id_field": name,
            "out": folder / "z.csv",
        },
        "generatepartitionings": {"area": scene["labels"], "out": folder / "grids.gpkg"},
        "mergezones": {"zones": zones, "regions": 3, "out": folder / "regions.gpkg"},
    }


def yield_jobs(tables: Inputs, folder: Path) -> Jobs:
    drivers = {name: tables[name] for name in ("series", "id_field", "zones")}
    return {
        "yield": tables | {"test_years": "2022-2023", "out": folder / "yield"},
        "predictyield": drivers
        | {"model": folder / "yield" / "model.safetensors", "out": folder / "predicted"},
    }


def tiny(folder: Path) -> Jobs:
    api.run("sampledata", out=folder)
    files = {
        path.stem.removeprefix("synthetic_"): path
        for path in folder.glob("synthetic_*")
        if path.suffix != ".xml"
    }
    tables = {"series": files["weather"], "id_field": "zone_id", "yield_field": "yield_t_ha"}
    return (
        {"sampledata": {"out": folder / "again"}}
        | map_jobs({name: files[name] for name in ("image", "labels", "zones")}, folder)
        | yield_jobs(tables | {name: files[name] for name in ("yields", "zones")}, folder)
    )


def real(folder: Path) -> Jobs:
    tables = {"series": "modis_il_ia.csv.gz", "yields": "corn_yield.csv", "zones": "counties.gpkg"}
    fields = {"id_field": "fips", "yield_field": "yield_bu_acre"}
    [product] = (DATA / "formats").glob("S2B*.SAFE")
    return (
        map_jobs(north_dakota() | {"zones": DATA / "north_dakota" / "counties.gpkg"}, folder)
        | yield_jobs({name: DATA / "yield" / file for name, file in tables.items()} | fields, folder)
        | {"importproduct": {"product": product, "bands": "B04", "out": folder / "stack.tif"}}
    )


def tile(folder: Path) -> Jobs:
    """Without the probe, which passes over the pixels as `train` does."""
    jobs = map_jobs(synthetic_scene(folder, 10_980), folder)
    del jobs["probe"]
    return jobs


SIZES = {
    "tiny": tiny,
    "real": real,
    "chapter": lambda folder: map_jobs(synthetic_scene(folder, 4096), folder),
    "tile": tile,
}


def interfaces(size: str, folder: Path) -> Iterator[str]:
    yield header(size, "Python", "command line", "Processing", "peak memory")
    for command, options in SIZES[size](folder).items():
        yield row(command, *_through_each(command, options))
    # The first load caches the bytecode, as the first start of QGIS does.
    if size == "tiny" and in_qgis():
        yield row("loading the plugin", "", "", f"{1000 * median(in_qgis() for _ in range(5)):.0f} ms", "")


def _through_each(command: str, options: Inputs) -> list[Any]:
    algorithm = "trainyield" if command == "yield" else command
    load_command(command)
    seconds, memory = timed_command(*FAIRSPACE, command, *COMMANDS[command](**options).arguments())
    times = (timed(lambda: api.run(command, **options)), seconds, in_qgis(algorithm, options))
    return [*("" if one is None else f"{one:.1f} s" for one in times), f"{memory:.2f} GB"]
