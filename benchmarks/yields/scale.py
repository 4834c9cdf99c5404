"""Time and peak memory as the zones grow to the limit of 8,000."""

from __future__ import annotations

import multiprocessing
import resource
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from fairspace import api

from .runs import Options, Runs, header, row

SHAPES = ((40, 50), (80, 100))
YEARS = range(2015, 2022)
MONTHS = range(4, 10)
SIDE = 10_000


def many_zones(runs: Runs) -> Iterator[str]:
    """Each size runs in a process of its own, so that the peak is its own."""
    yield header("synthetic zones", "CPU seconds", "peak GB", "RMSE")
    for shape in SHAPES:
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            yield pool.submit(_measure, runs.folder, shape).result()


def _measure(folder: Path, shape: tuple[int, int]) -> str:
    inputs = _write_squares(folder, shape)
    began = time.process_time()
    report = api.train_yield(**inputs, test_years=str(YEARS[-1]), device="cpu", out=folder / "many")
    seconds = time.process_time() - began
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    return row(f"{np.prod(shape):,}", f"{seconds:.0f}", f"{peak:.1f}", f"{report['overall']:.2f}")


def _write_squares(folder: Path, shape: tuple[int, int]) -> Options:
    """Synthetic squares, whose yields follow two of six months' rain."""
    rng = np.random.default_rng(0)
    zones = np.arange(np.prod(shape)) + 10_000
    y, x = SIDE * np.indices(shape).reshape(2, -1)
    squares = gpd.GeoDataFrame({"id": zones}, geometry=shapely.box(x, y, x + SIDE, y + SIDE), crs="EPSG:5070")
    rain, heat = rng.normal(size=(2, len(zones), len(YEARS), len(MONTHS)))
    yields = 10 + rain[..., 2:4].sum(2) + rng.normal(0, 0.3, rain.shape[:2])
    keys = pd.MultiIndex.from_product([zones, YEARS, MONTHS], names=["id", "year", "month"])
    files = {name: folder / f"many_{name}.csv" for name in ("series", "yields")}
    pd.DataFrame({"rain": rain.ravel(), "heat": heat.ravel()}, keys).round(2).to_csv(files["series"])
    pd.DataFrame({"yield": yields.ravel()}, keys.droplevel("month").unique()).round(2).to_csv(files["yields"])
    squares.to_file(folder / "many_zones.gpkg")
    return files | {"zones": folder / "many_zones.gpkg", "id_field": "id", "yield_field": "yield"}
