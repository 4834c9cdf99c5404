"""Does doubling 500 labels by `suggest` lift the weakest zones more than random points do?

The dense labels answer for whoever would label, and give the true scores.

python -m benchmarks.suggest [north_dakota|raleigh] [SEEDS] [FIRST_SEED]
"""

from __future__ import annotations

import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import rasterio
import shapely
from rasterio.windows import Window
from sklearn.metrics import f1_score

from fairspace import api
from fairspace.io.imagery import Imagery
from fairspace.io.labels import ClassRaster
from fairspace.sampling.drawing.frame import one_partitioning
from fairspace.sampling.suggestions import cells_over
from fairspace.space.grid import PixelGrid

from .datasets import DATA, north_dakota, raleigh

POINTS = 500
# A zone with a smaller share of the labelled pixels barely touches the scene.
SMALLEST_ZONE = 0.005


@dataclass(frozen=True)
class Ground:
    """A scene, with the true class and the zone of each pixel; 0 and -1 where there is none."""

    image: list[Path]
    zones: Path | None
    grid: PixelGrid
    truth: np.ndarray
    zone: np.ndarray

    @classmethod
    def read(cls, name: str) -> Ground:
        inputs = north_dakota() if name == "north_dakota" else raleigh()
        zones = DATA / "north_dakota" / "counties.gpkg" if name == "north_dakota" else None
        imagery = Imagery(list(map(str, inputs["image"])))
        grid = imagery.grid
        whole = Window(0, 0, grid.width, grid.height)
        truth = np.nan_to_num(ClassRaster(str(inputs["labels"]), grid).values(whole)).astype(int)
        partitioning = one_partitioning(zones and str(zones), grid) or cells_over(grid)
        valid = imagery.read(whole)[1].ravel()
        return cls(inputs["image"], zones, grid, truth * valid, partitioning.burn(grid, whole).ravel())

    def write_points(self, path: Path, pixels: np.ndarray) -> Path:
        points = shapely.points(*self.grid.centres(*np.divmod(pixels, self.grid.width)))
        gpd.GeoDataFrame({"crop": self.truth[pixels]}, geometry=points, crs=self.grid.crs).to_file(path)
        return path

    def answer(self, suggested: Path, path: Path) -> Path:
        points = gpd.read_file(suggested)
        rows, columns = self.grid.pixels(points.geometry.x.to_numpy(), points.geometry.y.to_numpy())
        codes = pd.Series(self.truth[rows * self.grid.width + columns], dtype="Int32")
        points.assign(reference=codes.mask(codes == 0)).to_file(path)
        return path

    def scores(self, run: Path, unseen: np.ndarray) -> pd.Series:
        """F1 by zone, and overall as -1."""
        with rasterio.open(run / "map.tif") as raster:
            mapped = raster.read(1).ravel()
        pixels = pd.DataFrame({"zone": self.zone, "true": self.truth, "mapped": mapped})[unseen]
        counts = pixels.value_counts().reset_index()
        zones = {
            zone: rows
            for zone, rows in counts.groupby("zone")
            if rows["count"].sum() > SMALLEST_ZONE * len(pixels)
        }
        return pd.Series({zone: _f1(rows) for zone, rows in (zones | {-1: counts}).items()})


def _f1(rows: pd.DataFrame) -> float:
    return f1_score(rows["true"], rows["mapped"], average="weighted", sample_weight=rows["count"])


def measure(ground: Ground, folder: Path, seed: int) -> list[dict]:
    drawn = np.random.default_rng(seed).choice(np.flatnonzero(ground.truth), 2 * POINTS, replace=False)
    first = ground.write_points(folder / "first.gpkg", drawn[:POINTS])
    common = {"image": ground.image, "class_field": "crop", "zones": ground.zones, "seed": seed}
    api.train(**common, labels=first, out=folder / "first")
    model = folder / "first" / "model.safetensors"
    api.suggest(**common, labels=first, model=model, count=POINTS, out=folder / "next.gpkg")
    more = ground.answer(folder / "next.gpkg", folder / "labelled.gpkg")
    api.train(**common, labels=first, more_labels=more, out=folder / "suggested")
    api.train(**common, labels=ground.write_points(folder / "all.gpkg", drawn), out=folder / "random")

    unseen = ground.truth > 0
    unseen[drawn] = False
    suggested = gpd.read_file(more).geometry
    rows, columns = ground.grid.pixels(suggested.x.to_numpy(), suggested.y.to_numpy())
    unseen[rows * ground.grid.width + columns] = False
    before = ground.scores(folder / "first", unseen)
    weakest = before.drop(-1).nsmallest(round((len(before) - 1) / 4)).index
    gains = {way: ground.scores(folder / way, unseen) - before for way in ("random", "suggested")}
    return [
        {
            "seed": seed,
            "way": way,
            "weakest before": before[weakest].mean(),
            "weakest gain": gain[weakest].mean(),
            "overall gain": gain[-1],
            "strongest gain": gain[before.drop(-1).nlargest(len(weakest)).index].mean(),
        }
        for way, gain in gains.items()
    ]


def main() -> None:
    name, seeds, first_seed = [*sys.argv[1:], *["north_dakota", "1", "0"][len(sys.argv) - 1 :]]
    ground = Ground.read(name)
    rows = []
    for seed in range(int(first_seed), int(first_seed) + int(seeds)):
        with tempfile.TemporaryDirectory() as folder:
            rows += measure(ground, Path(folder), seed)
        print(pd.DataFrame(rows[-2:]).round(4).to_string(index=False), flush=True)
    print(pd.DataFrame(rows).drop(columns="seed").groupby("way").mean().round(4))


if __name__ == "__main__":
    main()
