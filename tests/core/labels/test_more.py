"""Suggested points, once labelled, join the labels of any form. They train, and never test."""

import geopandas as gpd
import numpy as np
import pytest
import shapely
from rasterio.windows import Window
from scenes import CRS, TRANSFORM, pixel_box, write_layer, write_raster

from fairspace.labels.prepare import prepare_scene
from fairspace.legend import Legend
from fairspace.options.labels import LabelSource
from fairspace.progress import Progress
from fairspace.sampling.layer import write_points
from fairspace.space.splits import FOLDS, TRAIN

SIDE = 60
TOPS, LEFTS = 10 * np.indices((6, 6)).reshape(2, -1)
CODES = np.arange(36) % 2 * 4 + 3
NAMES = {3: "wheat", 7: "maize", 8: "rye"}


def labelled_points(folder):
    """Maize, rye, which the first labels lack, wheat, and a point still to do."""
    shapes = shapely.points(*(TRANSFORM @ (np.array([6.5, 26.5, 46.5, 56.5]), np.full(4, 16.5))))
    frame = gpd.GeoDataFrame({"purpose": ["training"] * 4}, geometry=shapes, crs=CRS)
    write_points(folder / "blank.gpkg", frame, Legend((), NAMES).only(NAMES))
    gpd.read_file(folder / "blank.gpkg").assign(reference=[7, 8, 3, None]).to_file(folder / "more.gpkg")
    return str(folder / "more.gpkg")


def first_labels(folder, form):
    if form == "raster":
        burnt = np.zeros((SIDE, SIDE), np.uint8)
        burnt[TOPS, LEFTS] = CODES
        return {"path": str(write_raster(folder / "l.tif", burnt, nodata=0))}
    shapes = [pixel_box(top, top + 1, left, left + 1) for top, left in zip(TOPS, LEFTS)]
    crop = CODES if form == "codes" else [NAMES[code] for code in CODES]
    return {
        "path": str(write_layer(folder / "l.gpkg", shapes, "EPSG:4326", crop=crop)),
        "class_field": "crop",
    }


@pytest.mark.parametrize(("form", "split"), [("raster", "folds"), ("codes", "blocks"), ("names", "folds")])
def test_suggested_points_keep_their_classes_and_only_train(form, split, tmp_path):
    image = write_raster(tmp_path / "image.tif", np.ones((SIDE, SIDE), np.uint8))
    source = LabelSource(**first_labels(tmp_path, form), more=(labelled_points(tmp_path),))
    scene = prepare_scene(source, [str(image)], dates=None, split=split, seed=0, progress=Progress())
    samples = scene.read(Window(0, 0, SIDE, SIDE))
    names = np.array([scene.inventory.legend.name(code) for code in samples.labelled.codes])
    added = samples.labelled.pixels // SIDE == 16
    assert names[added].tolist() == ["maize", "rye", "wheat"]
    assert names[~added].tolist() == [NAMES[code] for code in CODES]
    assert (samples.roles[added] == TRAIN).all()
    assert ((samples.folds == FOLDS) == (added & (split == "folds"))).all()
