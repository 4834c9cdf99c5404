import json

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely
from scenes import QUICK, TRANSFORM, halves, imagery_of, patchwork, write_layer, write_raster
from scipy.spatial.distance import pdist

from fairspace import api
from fairspace.errors import InputError
from fairspace.sampling.suggestions import choose_points

SIDE = 96


def candidates(rng, confidences, side=120):
    """Zones side by side, of these mean confidences."""
    rows, columns = np.indices((side, side)).reshape(2, -1)
    zone = columns * len(confidences) // side
    margin = rng.random(side**2)
    confidence = np.array(confidences)[zone] + (margin - 0.5) / 10
    return pd.DataFrame(
        {
            "row": rows,
            "column": columns,
            "zone": zone,
            "confidence": confidence,
            "margin": margin,
            "to_label": 3,
        }
    )


def test_torn_pixels_of_weak_zones_come_first_and_keep_apart(rng):
    points = choose_points(candidates(rng, [0.8, 0.5, 0.9, 0.7]), 150, seed=0)
    assert points["zone"].value_counts().index[:2].tolist() == [1, 3]
    assert (points["zone"] == 1).mean() > 0.65
    assert points["margin"].median() < 0.15
    assert pdist(points[["row", "column"]], "chebyshev").min() == 3


def test_a_labelled_pixel_is_never_suggested_even_when_room_runs_out(rng):
    few = candidates(rng, [0.5, 0.6], side=10).assign(to_label=np.arange(100) % 4)
    points = choose_points(few, 90, seed=0)
    assert sorted(points.index) == few.index[few["to_label"] > 0].tolist()


def test_suggested_points_go_to_the_weak_half_and_train_the_next_model(tmp_path, rng):
    """The east is noisy."""
    classes = patchwork(SIDE, 6, 3, rng)
    values = np.where(
        np.arange(SIDE) < 48, imagery_of(classes, rng, noise=50), imagery_of(classes, rng, noise=900)
    )
    rows, columns = np.divmod(rng.choice(SIDE**2, 120, replace=False), SIDE)
    names = np.array(["", "oats", "rye", "barley"])
    shapes = shapely.points(*(TRANSFORM @ (columns + 0.5, rows + 0.5)))
    inputs = {
        "image": write_raster(tmp_path / "image.tif", values),
        "labels": write_layer(tmp_path / "l.gpkg", shapes, crop=names[classes[rows, columns]]),
        "class_field": "crop",
        "zones": halves(tmp_path / "zones.gpkg", SIDE),
    }
    quick = QUICK | {"method": "base", "grids": "none"}
    api.train(**inputs, **quick, out=tmp_path / "first")
    model = tmp_path / "first" / "model.safetensors"
    result = api.suggest(**inputs, model=model, count=40, out=tmp_path / "next.gpkg")
    points = gpd.read_file(tmp_path / "next.gpkg")
    assert result["zones"][0] == {"zone": "East", "points": (points.geometry.x > TRANSFORM.c + 48 * 30).sum()}
    assert points["id"].tolist() == list(range(1, 41))
    assert points["reference"].isna().all()

    code_of = {name: code for code, name, _ in json.loads(points["classes"][0])}
    columns, rows = np.floor(~TRANSFORM @ (points.geometry.x, points.geometry.y)).astype(int)
    labelled = tmp_path / "labelled.gpkg"
    points.assign(reference=[code_of[name] for name in names[classes[rows, columns]]]).to_file(labelled)
    report = api.train(**inputs, **quick, more_labels=labelled, out=tmp_path / "second")
    assert report["samples"] == 120
    assert any("40 suggested points train too" in note for note in report["notes"])
    audit = api.audit(
        map=tmp_path / "first" / "map.tif", labels=labelled, grids="1x2", out=tmp_path / "audit"
    )
    assert any("no probability sample" in note for note in audit["notes"])

    with pytest.raises(InputError, match="was trained on these labels"):
        api.audit(map=tmp_path / "second" / "map.tif", labels=labelled, out=tmp_path / "again")
    dense = {"labels": write_raster(tmp_path / "dense.tif", classes), "class_field": None}
    with pytest.raises(InputError, match="nothing is left to suggest"):
        api.suggest(**inputs | dense, model=model, count=5, out=tmp_path / "none.gpkg")
