"""The same 80 fields of North Dakota as points, polygons and a sparse raster: do they score alike, and truly?

python -m benchmarks.leaks [SEEDS]
"""

from __future__ import annotations

import sys
import tempfile
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import rasterio
import shapely
from rasterio import features
from sklearn.metrics import f1_score

from fairspace import api

from .datasets import Inputs, north_dakota, north_dakota_fields

FIELDS = 80
OTHER_FIELDS = 1000


def three_forms(folder: Path, seed: int) -> tuple[dict[str, Inputs], np.ndarray]:
    """The inputs for each form, and a raster of other fields, drawn in the same way, to find the truth on."""
    fields = gpd.read_file(north_dakota_fields(folder / "all.gpkg", FIELDS + OTHER_FIELDS, seed)["labels"])
    with rasterio.open(north_dakota()["labels"]) as raster:
        profile = raster.profile
    labelled = burn(fields[:FIELDS], profile)
    with rasterio.open(folder / "raster.tif", "w", **profile) as raster:
        raster.write(labelled, 1)
    fields[:FIELDS].to_file(folder / "polygons.gpkg")
    rows, columns = np.nonzero(labelled)
    points = shapely.points(*(profile["transform"] @ (columns + 0.5, rows + 0.5)))
    gpd.GeoDataFrame({"crop": labelled[rows, columns]}, geometry=points, crs=fields.crs).to_file(
        folder / "points.gpkg"
    )
    forms = {
        "points": {"labels": folder / "points.gpkg", "class_field": "crop"},
        "polygons": {"labels": folder / "polygons.gpkg", "class_field": "crop"},
        "raster": {"labels": folder / "raster.tif"},
    }
    return {name: north_dakota() | inputs for name, inputs in forms.items()}, burn(fields[FIELDS:], profile)


def burn(fields: gpd.GeoDataFrame, profile: dict) -> np.ndarray:
    shape = (profile["height"], profile["width"])
    return features.rasterize(
        zip(fields.geometry, fields["crop"]), shape, transform=profile["transform"], dtype="uint8"
    )


def true_f1(truth: np.ndarray, mapped: np.ndarray) -> float:
    scored = (truth > 0) & (mapped > 0)
    return f1_score(truth[scored], mapped[scored], average="weighted")


def measure(folder: Path, seed: int) -> list[dict]:
    forms, others = three_forms(folder, seed)
    with rasterio.open(north_dakota()["labels"]) as raster:
        dense = raster.read(1)
    rows = []
    for name, inputs in forms.items():
        report = api.train(**inputs, out=folder / name)
        with rasterio.open(folder / name / "map.tif") as raster:
            mapped = raster.read(1)
        truth = {"other fields": true_f1(others, mapped), "every pixel": true_f1(dense, mapped)}
        rows.append(
            {"seed": seed, "labels": name, "units": report["units"], "reported": report["overall"], **truth}
        )
    return rows


def main() -> None:
    rows = []
    for seed in range(int(sys.argv[1]) if sys.argv[1:] else 2):
        with tempfile.TemporaryDirectory() as folder:
            rows += measure(Path(folder), seed)
    table = pd.DataFrame(rows)
    print(table.round(3).to_string(index=False))
    print(table.drop(columns="seed").groupby("labels").mean().round(3))


if __name__ == "__main__":
    main()
