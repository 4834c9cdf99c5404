"""A synthetic map with its truth, and the means to label a sample of it."""

from dataclasses import dataclass
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from scenes import TRANSFORM, patchwork, pixel_box, write_layer, write_raster

from fairspace import api

HECTARES = 0.09 / 0.9996**2  # UTM shrinks lengths at its central meridian.


def points_at(rows, columns):
    return shapely.points(*(TRANSFORM @ (columns + 0.5, rows + 0.5)))


def pixels_of(points):
    columns, rows = ~TRANSFORM @ (points.geometry.x.to_numpy(), points.geometry.y.to_numpy())
    return rows.astype(int), columns.astype(int)


@dataclass
class Country:
    """Three strips, of which the map is right 90%, 70% and 45% of the time. Class 4 is rare."""

    folder: Path
    truth: np.ndarray
    mapped: np.ndarray
    map: Path
    zones: Path

    @classmethod
    def make(cls, folder, rng, height=150):
        truth = patchwork(600, 5, 3, rng)[:height]
        truth[patchwork(600, 5, 40, rng)[:height] == 1] = 4
        accuracy = np.repeat([0.9, 0.7, 0.45], [100, 200, 300])
        mapped = np.where(rng.random(truth.shape) < accuracy, truth, truth % 3 + 1)
        strips = [pixel_box(0, height, *span) for span in ((0, 100), (100, 300), (300, 600))]
        zones = write_layer(
            folder / "zones.gpkg", strips, name=["Good", "Middling", "Bad"], GEOID=["001", "003", "005"]
        )
        return cls(folder, truth, mapped, write_raster(folder / "map.tif", mapped, nodata=0), zones)

    def draw(self, name="sample", **options):
        out = self.folder / f"{name}.gpkg"
        api.sample(**{"map": self.map, "zones": self.zones, "out": out} | options)
        return gpd.read_file(out, layer="sample")

    def label(self, points, name="labelled", last_id=np.inf):
        out = self.folder / f"{name}.gpkg"
        reference = pd.Series(self.truth[pixels_of(points)], dtype="Int32")
        points.assign(reference=reference.where(points["id"] <= last_id)).to_file(out)
        return out

    def plain_points(self, rows, columns, **fields):
        truth = self.truth[rows, columns]
        return write_layer(self.folder / "points.gpkg", points_at(rows, columns), reference=truth, **fields)

    def audit(self, labels, **options):
        defaults = {
            "map": self.map,
            "zones": self.zones,
            "grids": "1x2",
            "score": "accuracy",
            "class_field": "reference",
        }
        return api.audit(labels=labels, out=self.folder / "out", **defaults | options)

    def table(self, layer="scores"):
        return gpd.read_file(self.folder / "out" / "scores.gpkg", layer=layer)
