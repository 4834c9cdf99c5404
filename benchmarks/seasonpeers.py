"""From a season's stack to the finished map: FairSpace against Orfeo ToolBox's forest and LightGBM.

    python -m benchmarks.seasonpeers FOLDER [--size 5490]

The folder holds `stack.tif`, from `python -m benchmarks.interfaces season --folder FOLDER`. The peers train on 20
pixels of each field, as FairSpace does. They are handed those pixels, and uncompressed imagery with its clouds filled
in, at no cost. They map windows from all over the tile, and that time is scaled to the whole.
"""

from __future__ import annotations

import argparse
from dataclasses import dataclass
from pathlib import Path

import geopandas as gpd
import lightgbm
import numpy as np
import rasterio
import shapely
from rasterio import features
from rasterio.windows import Window
from sklearn.metrics import f1_score

from fairspace.classify.preparation import DRAWS_PER_UNIT
from fairspace.io.imagery import Imagery

from .orfeo import map_with_forest, train_forest
from .season import WHOLE_TILE, ZONES_ACROSS, Season, write_season
from .timing import header, row, timed, timed_job

WINDOWS_ACROSS = 2 * ZONES_ACROSS
WINDOW_SIDE = 192
PIXELS_PER_FIELD = DRAWS_PER_UNIT["mlp"]
BEYOND_A_FIELD = 80  # Metres: the rest of a labelled parcel is no test.


@dataclass(frozen=True)
class Ground:
    """Windows from every zone, one above the other."""

    windows: list[Window]
    truth: np.ndarray  # 0 near the training fields.
    zones: np.ndarray

    @classmethod
    def of(cls, season: Season, size: int) -> Ground:
        step = size // WINDOWS_ACROSS
        side = min(WINDOW_SIDE, step)
        starts = np.arange(WINDOWS_ACROSS) * step + (step - side) // 2
        windows = [Window(int(left), int(top), side, side) for top in starts for left in starts]
        with rasterio.open(season.truth) as raster:
            fields = gpd.read_file(season.fields).buffer(BEYOND_A_FIELD)
            truth = raster.read(1) * features.geometry_mask(fields, raster.shape, raster.transform)
        zone_of_line = np.arange(size) * ZONES_ACROSS // size
        zones = np.add.outer(zone_of_line * ZONES_ACROSS, zone_of_line)
        return cls(windows, truth=_piled(truth, windows), zones=_piled(zones, windows))

    def scores(self, mapped: np.ndarray) -> tuple[str, str]:
        """Weighted F1 overall, and in the weakest zone."""
        tested = self.truth > 0
        places = [tested, *(tested & (self.zones == zone) for zone in np.unique(self.zones))]
        overall, *by_zone = [f1_score(self.truth[at], mapped[at], average="weighted") for at in places]
        return f"{overall:.3f}", f"{min(by_zone):.3f}"


def _piled(values: np.ndarray, windows: list[Window]) -> np.ndarray:
    return np.vstack([values[window.toslices()] for window in windows])


def training_pixels(imagery: Imagery, fields: gpd.GeoDataFrame) -> tuple[np.ndarray, np.ndarray]:
    rng = np.random.default_rng(0)
    drawn = []
    for bounds in shapely.bounds(fields.geometry):
        values, _ = imagery.read(imagery.grid.window_of(tuple(bounds)))
        drawn.append(rng.choice(values.reshape(len(values), -1).T, PIXELS_PER_FIELD))
    return np.concatenate(drawn), fields["code"].to_numpy().repeat(PIXELS_PER_FIELD)


def write_filled(path: Path, imagery: Imagery, windows: list[Window]) -> None:
    side = windows[0].width
    shape = {"count": len(imagery.bands), "height": side * len(windows), "width": side}
    place = {"crs": imagery.grid.crs, "transform": imagery.grid.transform}
    with rasterio.open(path, "w", dtype="float32", **shape, **place) as raster:
        for number, window in enumerate(windows):
            values, _ = imagery.read(window)
            raster.write(values, window=Window(0, number * side, side, side))


def boost(pixels: np.ndarray, codes: np.ndarray, image: Path) -> tuple[float, float, np.ndarray]:
    """LightGBM with its defaults: the seconds to train and to map, and the map."""
    model = lightgbm.LGBMClassifier(verbose=-1)
    training = timed(lambda: model.fit(pixels, codes))
    parts = []

    def map_windows() -> None:
        with rasterio.open(image) as raster:
            for top in range(0, raster.height, raster.width):
                values = raster.read(window=Window(0, top, raster.width, raster.width))
                parts.append(model.predict(values.reshape(len(values), -1).T).reshape(values.shape[1:]))

    return training, timed(map_windows), np.vstack(parts)


def compare(folder: Path, size: int) -> None:
    season = write_season(folder, size=size)
    stack = folder / "stack.tif"
    ground = Ground.of(season, size)
    imagery = Imagery([str(stack)])
    pixels, codes = training_pixels(imagery, gpd.read_file(season.fields))
    filled = folder / "filled.tif"
    write_filled(filled, imagery, ground.windows)
    scale = size**2 / ground.truth.size

    print(header("tool", "time", "x FairSpace", "F1", "weakest zone"))
    scene = {"image": stack, "labels": season.fields, "class_field": "code", "zones": season.zones}
    ours, memory = timed_job("train", scene | {"out": folder / "run"})
    with rasterio.open(folder / "run" / "map.tif") as raster:
        scores = ground.scores(_piled(raster.read(1), ground.windows))
    print(row("FairSpace `train`", f"{ours:.0f} s, {memory:.2f} GB", 1, *scores), flush=True)

    model = folder / "forest.txt"
    forest = train_forest(pixels, codes, model), *map_with_forest(model, filled, folder / "forest.tif")
    for name, (training, mapping, mapped) in {
        "Orfeo ToolBox": forest,
        "LightGBM": boost(pixels, codes, filled),
    }.items():
        seconds = training + scale * mapping
        time = f"{seconds:.0f} s, {training:.0f} s of it training"
        print(row(name, time, f"{seconds / ours:.1f}", *ground.scores(mapped)), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--size", type=int, default=WHOLE_TILE)
    arguments = parser.parse_args()
    compare(arguments.folder, arguments.size)


if __name__ == "__main__":
    main()
