"""500 labels on six real sets, scored on blocks that no label was drawn from; and Emmet in later years."""

from __future__ import annotations

import argparse
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
import rasterio
import shapely
from rasterio import features
from rasterio.windows import Window
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import f1_score

from fairspace import api
from fairspace.io.imagery import Imagery
from fairspace.io.labels import ClassRaster
from fairspace.io.series import read_series_table

from . import datasets
from .timing import header, row

LABELS = 500
TREES = 200
MOST_TESTED = 100_000
REGIONS_ACROSS = 4
TEST_SHARE = 0.4
SERIES_BLOCKS_ACROSS = 40
RALEIGH_BLOCK = 12


@dataclass(frozen=True)
class Trial:
    """One draw of labels, and the test samples."""

    inputs: dict[str, Any]  # For `api.train`.
    values: np.ndarray  # Of the labelled samples, for the forest.
    labels: np.ndarray
    test_values: np.ndarray
    truth: np.ndarray
    places: np.ndarray
    predict: Callable[[Path], np.ndarray]  # From a training run's folder.

    def scores(self, predicted: np.ndarray) -> tuple[float, float]:
        """Weighted F1 overall, and its mean in the weakest quarter of 16 regions with equally many test samples."""
        samples = pd.DataFrame({"x": self.places[:, 0], "y": self.places[:, 1]})
        quarters = partial(pd.qcut, q=REGIONS_ACROSS, labels=False)
        column = quarters(samples["x"].rank(method="first"))
        line = samples["y"].groupby(column).transform(lambda y: quarters(y.rank(method="first")))
        region = (column * REGIONS_ACROSS + line).to_numpy()
        by_region = sorted(
            _f1(self.truth[region == one], predicted[region == one]) for one in np.unique(region)
        )
        return _f1(self.truth, predicted), float(np.mean(by_region[: len(by_region) // 4]))

    def forest(self) -> np.ndarray:
        return (
            RandomForestClassifier(TREES, random_state=0)
            .fit(self.values, self.labels)
            .predict(self.test_values)
        )


def _f1(truth: np.ndarray, predicted: np.ndarray) -> float:
    return f1_score(truth, predicted, average="weighted", zero_division=0)


def scene_trial(inputs: dict[str, Any], fields: bool, seed: int, folder: Path, count: int = LABELS) -> Trial:
    imagery = Imagery([str(path) for path in inputs["image"]])
    grid = imagery.grid
    whole = Window(0, 0, grid.width, grid.height)
    values, valid = imagery.read(whole)
    codes = np.nan_to_num(ClassRaster(str(inputs["labels"]), grid).values(whole)).reshape(grid.shape)
    codes = (codes * valid).astype(np.int32)
    is_test = _test_blocks(inputs, grid.shape)
    rng = np.random.default_rng([1, seed])
    if fields:
        layer = datasets.uniform_fields(codes * ~is_test, grid.transform, grid.crs, count, rng)
    else:
        rows, columns = np.divmod(
            rng.choice(np.flatnonzero(codes * ~is_test), count, replace=False), grid.width
        )
        points = shapely.points(*grid.centres(rows, columns))
        layer = gpd.GeoDataFrame({"crop": codes[rows, columns]}, geometry=points, crs=grid.crs)
    layer.to_file(folder / "labels.gpkg")
    labelled = features.rasterize(layer.geometry, grid.shape, transform=grid.transform) > 0
    tested = np.flatnonzero(codes * is_test)
    tested = np.divmod(tested[:: -(-len(tested) // MOST_TESTED)], grid.width)

    def predict(run: Path) -> np.ndarray:
        with rasterio.open(run / "map.tif") as mapped:
            return mapped.read(1)[tested]

    return Trial(
        inputs={"image": inputs["image"], "labels": folder / "labels.gpkg", "class_field": "crop"},
        values=values[:, labelled].T,
        labels=codes[labelled],
        test_values=values[:, tested[0], tested[1]].T,
        truth=codes[tested],
        places=np.column_stack(tested[::-1]),
        predict=predict,
    )


def _test_blocks(inputs: dict[str, Any], shape: tuple[int, int]) -> np.ndarray:
    if "split" in inputs:
        with rasterio.open(inputs["split"]) as split:
            return split.read(1) == 3
    blocks = np.random.default_rng(100).choice(
        [0] * 6 + [1] * 4, [side // RALEIGH_BLOCK + 1 for side in shape]
    )
    return np.kron(blocks, np.ones((RALEIGH_BLOCK, RALEIGH_BLOCK)))[: shape[0], : shape[1]] > 0


def series_trial(source: Path, seed: int, folder: Path) -> Trial:
    frame, values = _read_series(source)
    places = shapely.get_coordinates(frame.geometry)
    on_the_ground = places * [np.cos(np.radians(places[:, 1].mean())), 1]
    shares = (on_the_ground - on_the_ground.min(0)) / np.ptp(on_the_ground, axis=0).max()
    side = SERIES_BLOCKS_ACROSS + 1
    block = (shares * SERIES_BLOCKS_ACROSS).astype(int) @ [side, 1]
    is_test = (np.random.default_rng(7).random(side**2) < TEST_SHARE)[block]
    drawn = np.random.default_rng([1, seed]).choice(np.flatnonzero(~is_test), LABELS, replace=False)
    return _table_trial(frame.iloc[drawn], values[drawn], frame[is_test], values[is_test], folder)


def emmet_trial(year: int, folder: Path) -> Trial:
    training = _read_series(datasets.DATA / "series" / "emmet_2021.csv.gz")
    testing = _read_series(datasets.DATA / "series" / f"emmet_{year}.csv.gz")
    return _table_trial(*training, *testing, folder)


def _read_series(source: Path) -> tuple[gpd.GeoDataFrame, np.ndarray]:
    table = read_series_table(str(source))
    complete = ~np.isnan(table.values).any(0)
    frame = table.frame.assign(crop=pd.factorize(table.frame["label"], sort=True)[0] + 1)
    return frame[complete], table.values.T[complete]


def _table_trial(
    labelled: gpd.GeoDataFrame,
    values: np.ndarray,
    tested: gpd.GeoDataFrame,
    test_values: np.ndarray,
    folder: Path,
) -> Trial:
    labelled.to_file(folder / "labels.gpkg")

    def predict(run: Path) -> np.ndarray:
        tested.drop(columns=["crop", "label"]).to_file(run / "rows.gpkg")
        api.predict(model=run / "model.safetensors", features=run / "rows.gpkg", out=run / "predicted.gpkg")
        return gpd.read_file(run / "predicted.gpkg", columns=["predicted"])["predicted"].to_numpy()

    return Trial(
        inputs={"labels": folder / "labels.gpkg", "class_field": "crop"},
        values=values,
        labels=labelled["crop"].to_numpy(),
        test_values=test_values,
        truth=tested["crop"].to_numpy(),
        places=shapely.get_coordinates(tested.geometry),
        predict=predict,
    )


SETS: dict[str, Callable[[int, Path], Trial]] = {
    "North Dakota, points": lambda seed, folder: scene_trial(datasets.north_dakota("a"), False, seed, folder),
    "North Dakota, fields": lambda seed, folder: scene_trial(datasets.north_dakota("a"), True, seed, folder),
    "Raleigh, points": lambda seed, folder: scene_trial(datasets.raleigh(), False, seed, folder),
    "Chile": partial(series_trial, datasets.DATA / "series" / "chile.csv.gz"),
    "California": partial(series_trial, datasets.DATA / "series" / "california.csv.gz"),
    "Mato Grosso": partial(series_trial, datasets.mato_grosso_state()["labels"]),
    "Emmet, 2022": lambda _, folder: emmet_trial(2022, folder),
    "Emmet, 2023": lambda _, folder: emmet_trial(2023, folder),
}


def one_run(name: str, seed: int) -> tuple[float, ...]:
    """The forest's two scores, FairSpace's two, and the overall score that FairSpace reports."""
    with tempfile.TemporaryDirectory() as scratch:
        trial = SETS[name](seed, Path(scratch))
        run = Path(scratch, "run")
        report = api.train(**trial.inputs, seed=seed, out=run)
        return *trial.scores(trial.forest()), *trial.scores(trial.predict(run)), report["overall"]


def table(names: list[str], runs: int) -> Iterator[str]:
    yield header(
        "set", "forest", "its weakest quarter", "FairSpace", "its weakest quarter", "FairSpace reports"
    )
    for name in names:
        figures = np.mean([one_run(name, seed) for seed in range(runs)], axis=0)
        yield row(name, *(f"{figure:.3f}" for figure in figures))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=list(SETS), help="data sets; by default all")
    parser.add_argument("--runs", type=int, default=3)
    given = parser.parse_args()
    for line in table(given.names, given.runs):
        print(line, flush=True)


if __name__ == "__main__":
    main()
