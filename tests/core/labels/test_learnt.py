"""The labels that a map was trained on never pass for a test of it."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import rasterio
import rasterio.shutil
import shapely
from rasterio.vrt import WarpedVRT
from rasterio.windows import Window
from scenes import QUICK, TRANSFORM, imagery_of, patchwork, pixel_box, write_layer, write_raster

from fairspace import api
from fairspace.assess.counting import MODEL
from fairspace.audit.maps import count_map
from fairspace.errors import InputError
from fairspace.labels.prepare import prepare_scene
from fairspace.labels.record import RECORD_TAG, record_training, training_tags
from fairspace.options.labels import LabelSource
from fairspace.parallel.windows import HERE
from fairspace.progress import Progress
from fairspace.space.splits import TEST

SIDE = 240
FIELD = 8
TRUTH = patchwork(SIDE, FIELD, 4, np.random.default_rng(2))
FIELDS = np.random.default_rng(3).permutation(900)
TRAINED, OTHERS = FIELDS[:40], FIELDS[40:100]
REFUSAL = "was trained on these labels"


def source_of(labels):
    return LabelSource(str(labels), None if labels.suffix == ".tif" else "crop")


def train(labels, split="auto", seed=0, own_imagery=True):
    """A perfect map with the record and the split that training on the labels gives."""
    path = write_raster(labels.with_name(f"map{seed}.tif"), TRUTH, nodata=0)
    labelled = prepare_scene(
        source_of(labels), [str(path)], dates=None, split=split, seed=seed, progress=Progress()
    )
    samples = labelled.read(Window(0, 0, SIDE, SIDE))
    roles = np.zeros(SIDE**2, np.uint8)
    roles[samples.labelled.pixels] = samples.roles
    tagged = write_raster(labels.with_name(f"tagged{seed}.tif"), TRUTH, nodata=0)
    with rasterio.open(tagged, "r+") as raster:
        raster.update_tags(**training_tags(record_training(labelled, Progress()), own_imagery))
    split_path = write_raster(labels.with_name(f"split{seed}.tif"), roles.reshape(SIDE, SIDE))
    return SimpleNamespace(map=tagged, split=str(split_path), test=roles.reshape(SIDE, SIDE) == TEST)


def scored(map_path, labels, split=None, independent=False):
    found = count_map(
        source_of(labels),
        maps={MODEL: str(map_path)},
        zones=(),
        grids="1x2",
        split=split,
        score="f1",
        seed=0,
        independent=independent,
        workers=HERE,
        progress=Progress(),
    )
    return found.assessment.tallies[MODEL].count.sum()


def corners(fields):
    return FIELD * np.array(np.divmod(fields, 30))


def polygons(folder, fields, name="fields.gpkg", truth=TRUTH):
    tops, lefts = corners(fields)
    shapes = [pixel_box(top + 1, top + 7, left + 1, left + 7) for top, left in zip(tops, lefts)]
    return write_layer(folder / name, shapes, "EPSG:4326", crop=truth[tops, lefts])


def points(folder, rows, columns, name="points.gpkg"):
    return write_layer(
        folder / name, shapely.points(*(TRANSFORM @ (columns + 0.5, rows + 0.5))), crop=TRUTH[rows, columns]
    )


def points_in(folder, fields, offsets, name="points.gpkg"):
    rows, columns = (corners(fields)[..., None] + np.transpose(offsets)[:, None]).reshape(2, -1)
    return points(folder, rows, columns, name)


def burnt(folder, fields):
    inside = np.zeros((SIDE, SIDE), bool)
    for top, left in corners(fields).T:
        inside[top + 1 : top + 7, left + 1 : left + 7] = True
    return write_raster(folder / "burnt.tif", TRUTH * inside, nodata=0)


@pytest.mark.parametrize("own_imagery", [True, False])
def test_training_labels_are_refused_in_any_form_and_others_are_not(own_imagery, tmp_path):
    run = train(polygons(tmp_path, TRAINED), own_imagery=own_imagery)
    for labels in (
        polygons(tmp_path, TRAINED),
        polygons(tmp_path, TRAINED[:4], "few.shp"),
        points_in(tmp_path, TRAINED, [(3, 3)]),
        burnt(tmp_path, TRAINED[:25]),
    ):
        with pytest.raises(InputError, match=REFUSAL):
            scored(run.map, labels)
    assert scored(run.map, polygons(tmp_path, OTHERS, "others.gpkg")) == 36 * len(OTHERS)
    assert 36 * 45 <= scored(run.map, polygons(tmp_path, FIELDS[:100], "both.gpkg")) <= 36 * len(OTHERS)
    assert scored(run.map, write_raster(tmp_path / "all.tif", TRUTH)) == SIDE**2


def test_next_years_labels_of_the_same_fields_test_next_years_map(tmp_path):
    run = train(polygons(tmp_path, TRAINED), own_imagery=False)
    rotated = TRUTH % 4 + 1
    with rasterio.open(run.map, "r+") as raster:
        raster.write(rotated, 1)
    assert scored(run.map, polygons(tmp_path, TRAINED, "next.gpkg", rotated)) == 36 * len(TRAINED)


def test_other_points_of_the_training_fields_are_no_test(tmp_path, rng):
    run = train(points_in(tmp_path, TRAINED, [(1, 1), (1, 5), (4, 3), (6, 1), (6, 6)]))
    with pytest.raises(InputError, match=REFUSAL):
        scored(run.map, points_in(tmp_path, TRAINED, [(3, 2), (3, 5)], "rest.gpkg"))
    assert scored(run.map, points(tmp_path, *rng.integers(SIDE, size=(2, 300)), "random.gpkg")) == 300


def test_a_reprojected_map_keeps_its_record(tmp_path):
    labels = points_in(tmp_path, TRAINED, [(3, 3)])
    with rasterio.open(train(labels).map) as source, WarpedVRT(source, crs="EPSG:5070") as warped:
        rasterio.shutil.copy(warped, tmp_path / "warped.tif")
        with rasterio.open(tmp_path / "warped.tif", "r+") as copy:
            copy.update_tags(**source.tags())
    with pytest.raises(InputError, match=REFUSAL):
        scored(tmp_path / "warped.tif", labels)


@pytest.mark.parametrize("split", ["blocks", "random"])
def test_dense_training_labels_are_scored_on_their_test_pixels_alone(split, tmp_path, rng):
    labels = write_raster(tmp_path / "dense.tif", TRUTH, nodata=0)
    run = train(labels, split)
    assert scored(run.map, labels, run.split) == run.test.sum()
    if split == "random":
        with pytest.raises(InputError, match=REFUSAL):
            scored(run.map, labels)
        return
    assert scored(run.map, labels) == run.test.sum()
    other = train(labels, split, seed=1)
    assert scored(run.map, labels, other.split) == (run.test & other.test).sum()
    rows, columns = np.divmod(rng.choice(SIDE**2, 200, replace=False), SIDE)
    assert scored(run.map, points(tmp_path, rows, columns)) == run.test[rows, columns].sum()
    assert scored(run.map, points(tmp_path, rows, columns), independent=True) == 200


def test_dense_training_labels_are_left_out_however_few_of_them_trained(tmp_path):
    labels = write_raster(tmp_path / "dense.tif", TRUTH, nodata=0)
    split = np.tile(np.uint8([1, 2, *[3] * 18]).repeat(12), (SIDE, 1))
    run = train(labels, str(write_raster(tmp_path / "own.tif", split)))
    assert scored(run.map, labels) == (split == TEST).sum()


def test_a_probability_sample_that_was_trained_on_is_no_test_either(tmp_path, rng):
    labels = points(tmp_path, *rng.integers(SIDE, size=(2, 200)))
    with pytest.raises(InputError, match=REFUSAL):
        scored(train(labels).map, labels, independent=True)


def test_a_damaged_record_is_named(tmp_path):
    labels = polygons(tmp_path, TRAINED)
    run = train(labels)
    with rasterio.open(run.map, "r+") as raster:
        raster.update_tags(**{RECORD_TAG: raster.tags()[RECORD_TAG][:80]})
    with pytest.raises(InputError, match="is damaged"):
        scored(run.map, labels)


def test_every_map_of_a_real_run_knows_its_labels_and_the_held_out_map_repeats_its_score(tmp_path, rng):
    image = write_raster(tmp_path / "image.tif", imagery_of(TRUTH, rng, noise=300))
    labels = {"labels": polygons(tmp_path, TRAINED), "class_field": "crop", "grids": "1x2"}
    report = api.train(image=image, **labels, **QUICK, method="base", out=tmp_path / "run")
    parcels = polygons(tmp_path, FIELDS[:100], "parcels.gpkg")
    model = tmp_path / "run" / "model.safetensors"
    api.predict(model=model, image=image, parcels=parcels, out=tmp_path / "new.tif")
    for name in ("run/map.tif", "run/base_map.tif", "new.tif"):
        with pytest.raises(InputError, match=REFUSAL):
            scored(tmp_path / name, labels["labels"])
    held_out = api.audit(map=tmp_path / "run" / "heldout_map.tif", **labels, out=tmp_path / "audit")
    assert (held_out["overall"], held_out["units"]) == (report["overall"], report["units"])
    predicted = labels | {"labels": tmp_path / "new_parcels.gpkg", "predicted_field": "predicted"}
    assert api.audit(**predicted, out=tmp_path / "parcels")["samples"] == len(OTHERS)


def test_predicted_rows_of_the_training_table_are_no_test_but_next_years_are(tmp_path, rng):
    crop = rng.integers(1, 3, 60)
    places = {"lon": rng.uniform(5, 6, 60), "lat": rng.uniform(45, 46, 60), "crop": crop}
    for year in ("this", "next"):
        series = {f"t{period:02}_ndvi": rng.normal(crop * period / 10, 0.05) for period in range(1, 5)}
        pd.DataFrame(places | series).to_csv(tmp_path / f"{year}.csv", index=False)
    api.train(labels=tmp_path / "this.csv", class_field="crop", **QUICK, method="base", out=tmp_path / "run")

    def audit(year):
        out = tmp_path / f"{year}_predicted.csv"
        api.predict(model=tmp_path / "run" / "model.safetensors", features=tmp_path / f"{year}.csv", out=out)
        return api.audit(labels=out, class_field="crop", predicted_field="predicted", out=tmp_path / year)

    assert audit("next")["samples"] == 60
    with pytest.raises(InputError, match=REFUSAL):
        audit("this")
