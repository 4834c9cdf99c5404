"""Peak memory at the limit of 8,000 zones."""

from __future__ import annotations

import resource
import time
from collections.abc import Iterator

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from fairspace import api

from .runs import Runs

ROWS = 80
COLUMNS = 100
YEARS = range(2015, 2022)
MONTHS = range(4, 10)
SIDE = 10_000


def many_zones(runs: Runs) -> Iterator[str]:
    """Synthetic squares, whose yields follow two of six months' rain."""
    rng = np.random.default_rng(0)
    zones = np.arange(ROWS * COLUMNS) + 10_000
    y, x = SIDE * np.indices((ROWS, COLUMNS)).reshape(2, -1)
    squares = gpd.GeoDataFrame({"id": zones}, geometry=shapely.box(x, y, x + SIDE, y + SIDE), crs="EPSG:5070")
    rain, heat = rng.normal(size=(2, len(zones), len(YEARS), len(MONTHS)))
    yields = 10 + rain[..., 2:4].sum(2) + rng.normal(0, 0.3, rain.shape[:2])
    keys = pd.MultiIndex.from_product([zones, YEARS, MONTHS], names=["id", "year", "month"])
    files = {name: runs.folder / f"many_{name}.csv" for name in ("series", "yields")}
    pd.DataFrame({"rain": rain.ravel(), "heat": heat.ravel()}, keys).round(2).to_csv(files["series"])
    pd.DataFrame({"yield": yields.ravel()}, keys.droplevel("month").unique()).round(2).to_csv(files["yields"])
    squares.to_file(runs.folder / "many_zones.gpkg")

    began = time.perf_counter()
    report = api.train_yield(
        **files,
        zones=runs.folder / "many_zones.gpkg",
        id_field="id",
        yield_field="yield",
        test_years=str(YEARS[-1]),
        device="cpu",
        out=runs.folder / "many",
    )
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    yield f"{len(zones):,} zones: {time.perf_counter() - began:.0f} s, {peak:.1f} GB, RMSE {report['overall']:.2f}."
