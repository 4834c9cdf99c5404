"""`importproduct` against GDAL merely decoding the same bands at 20 m, on a synthetic season.

    python -m benchmarks.importing [--size 2560] [--dates 3] [--folder KEEP]

B08 exists only at 10 m. GDAL can decode half of its resolution, which is a wavelet's blur centred 5 m off and mixes
fill into the values. The import averages the full band, so decoding is timed both ways.
"""

from __future__ import annotations

import argparse
import os
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import geopandas as gpd
import rasterio
import shapely

from fairspace import api

from .season import write_season
from .timing import FAIRSPACE, header, row, timed_command

CORES = os.cpu_count() or 1


def decode(files: list[Path], side: int | None) -> None:
    """On all cores: several files at once, and each file's tiles at once."""

    def read(path: Path) -> None:
        with rasterio.Env(GDAL_NUM_THREADS="ALL_CPUS"), rasterio.open(path) as band:
            band.read(1, out_shape=(side, side) if side else None)

    with ThreadPoolExecutor(CORES) as pool:
        list(pool.map(read, files))


def clocked(work: Callable[[], object]) -> tuple[float, float]:
    """Seconds by the clock, and of all the cores."""
    began = time.perf_counter()
    began_working = time.process_time()
    work()
    return time.perf_counter() - began, time.process_time() - began_working


def compare(folder: Path, scratch: Path, size: int, dates: int) -> None:
    season = write_season(folder, size=size, dates=dates)
    files = [file for product in season.products for file in product.rglob("*.jp2")]
    zones = gpd.read_file(season.zones)
    area = scratch / "area.gpkg"
    gpd.GeoSeries([shapely.buffer(zones.geometry[0].centroid, 2000)], crs=zones.crs).to_file(area)
    run = partial(api.import_product, product=season.products)
    run(area=area, out=scratch / "warm.tif")
    jobs = {
        "GDAL decodes, B08 at half resolution": partial(decode, files, size),
        "GDAL decodes, B08 in full": partial(decode, files, None),
        "importproduct": partial(run, out=scratch / "stack.tif"),
        "importproduct --area, 4 km across": partial(run, area=area, out=scratch / "clip.tif"),
    }
    times = {name: clocked(job) for name, job in jobs.items()}
    half, full, *_ = (seconds for seconds, _ in times.values())
    print(f"{dates} dates of {size} x {size} pixels and 10 bands, {CORES} threads\n")
    print(header("job", "seconds", "CPU seconds", "x half resolution", "x full"))
    for name, (seconds, cpu) in times.items():
        print(row(name, f"{seconds:.1f}", f"{cpu:.1f}", f"{seconds / half:.2f}", f"{seconds / full:.2f}"))
    arguments = ("--product", *season.products, "--out", scratch / "command.tif")
    seconds, memory = timed_command(*FAIRSPACE, "importproduct", *arguments)
    print(f"\nThe command takes {seconds:.1f} s and {memory:.2f} GB.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=2560)
    parser.add_argument("--dates", type=int, default=3)
    parser.add_argument("--folder", type=Path, help="Where to keep the season for other runs.")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = arguments.folder or Path(scratch)
        compare(folder, scratch=Path(scratch), size=arguments.size, dates=arguments.dates)


if __name__ == "__main__":
    main()
