"""`zonalseries` against exactextract called raster by raster, on synthetic counties and daily rain.

    python -m benchmarks.zonal [--zones 3000] [--days 365] [--peer-days 20]

The rasters have the size and 4 km pixels of PRISM's. exactextract's time is the same for every raster, so it is
timed on the first few and scaled. It is given the counties in memory, and writes nothing.
"""

from __future__ import annotations

import argparse
import tempfile
from datetime import date, timedelta
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import rasterio
import shapely
from exactextract import exact_extract
from rasterio.transform import from_origin
from scipy import ndimage

from .timing import FAIRSPACE, header, row, timed, timed_command

CRS = "EPSG:4269"
HEIGHT = 621
WIDTH = 1405
TRANSFORM = from_origin(-125.02, 49.94, 1 / 24, 1 / 24)
STRATEGIES = ("feature-sequential", "raster-sequential")


def counties(count: int, rng: np.random.Generator) -> gpd.GeoDataFrame:
    """Voronoi cells of about 60 vertices each."""
    country = shapely.box(*(TRANSFORM @ (20, HEIGHT - 20)), *(TRANSFORM @ (WIDTH - 20, 20)))
    seats = shapely.multipoints(rng.uniform(country.bounds[:2], country.bounds[2:], (count, 2)))
    cells = shapely.intersection(shapely.get_parts(shapely.voronoi_polygons(seats)), country)
    return gpd.GeoDataFrame({"fips": np.arange(count)}, geometry=shapely.segmentize(cells, 0.045), crs=CRS)


def write_days(folder: Path, days: int, rng: np.random.Generator) -> list[Path]:
    profile = {"count": 1, "height": HEIGHT, "width": WIDTH, "dtype": "float32", "nodata": -9999}
    showers = ndimage.gaussian_filter(rng.normal(0, 400, (HEIGHT, WIDTH)), 12).astype(np.float32)
    paths = []
    for number in range(days):
        rain = np.roll(showers, rng.integers(WIDTH, size=2), axis=(0, 1)).clip(0)
        rain[:, :40] = -9999
        paths.append(folder / f"ppt_{date(2021, 1, 1) + timedelta(number):%Y%m%d}.tif")
        with rasterio.open(paths[-1], "w", crs=CRS, transform=TRANSFORM, compress="lzw", **profile) as raster:
            raster.write(rain, 1)
    return paths


def peer_means(path: Path, zones: gpd.GeoDataFrame, strategy: str) -> np.ndarray:
    with rasterio.open(path) as raster:
        return exact_extract(raster, zones, "mean", strategy=strategy, output="pandas")["mean"].to_numpy()


def compare(folder: Path, zone_count: int, days: int, peer_days: int) -> None:
    rng = np.random.default_rng(0)
    zones = counties(zone_count, rng)
    zones.to_file(folder / "counties.gpkg")
    paths = write_days(folder, days, rng)
    arguments = ("--zones", folder / "counties.gpkg", "--id-field", "fips", "--out", folder / "series.csv")
    seconds, memory = timed_command(*FAIRSPACE, "zonalseries", "--image", *paths, *arguments)
    fastest = min(STRATEGIES, key=lambda strategy: timed(lambda: peer_means(paths[0], zones, strategy)))
    peer_seconds = timed(lambda: [peer_means(path, zones, fastest) for path in paths[:peer_days]])
    peer_seconds *= days / min(peer_days, days)

    table = pd.read_csv(folder / "series.csv")
    first_day = table[table["date"] == table["date"].min()]
    expected = peer_means(paths[0], zones, STRATEGIES[0])[first_day["fips"]]
    np.testing.assert_allclose(first_day["ppt"], expected, rtol=1e-5, atol=1e-6)
    print(f"{zone_count:,} zones, {days} days, {len(table):,} rows; the first day's means agree\n")
    print(header("tool", "seconds", "x zonalseries", "peak memory"))
    print(row("zonalseries, the whole command", f"{seconds:.1f}", "1", f"{memory:.2f} GB"))
    print(row(f"exactextract, {fastest}", f"{peer_seconds:.0f}", f"{peer_seconds / seconds:.1f}", ""))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--zones", type=int, default=3000)
    parser.add_argument("--days", type=int, default=365)
    parser.add_argument("--peer-days", type=int, default=20)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        compare(Path(folder), zone_count=arguments.zones, days=arguments.days, peer_days=arguments.peer_days)


if __name__ == "__main__":
    main()
