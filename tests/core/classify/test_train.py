import json
import shutil

import geopandas as gpd
import numpy as np
import pytest
import rasterio
import shapely
from scenes import (
    QUICK,
    TRANSFORM,
    contents,
    partition_masks,
    pixel_box,
    read,
    scores_of,
    write_layer,
    write_raster,
)
from sklearn.metrics import f1_score

from fairspace import api
from fairspace.errors import InputError
from fairspace.io.legends import read_legend
from fairspace.io.rasters import Raster


def test_scores_equal_scikit_learns_from_the_written_files(trained):
    truth, test = read(trained.inputs["labels"]), read(trained.out / "split.tif") == 3
    maps = {"score": read(trained.out / "map.tif"), "base_score": read(trained.out / "base_map.tif")}
    spreads = {}
    for row, mask in partition_masks(trained.out, trained.inputs["labels"]):
        assert row["samples"] == (mask & test).sum()
        assert (row["units"] < 10) == np.isnan(row["score"]) == (row["status"] == "not assessed")
        if row["units"] >= 10:
            for field, predicted in maps.items():
                assert row[field] == pytest.approx(
                    f1_score(truth[mask & test], predicted[mask & test], average="weighted")
                )
            spreads.setdefault(row["partitioning"], []).append(abs(row["score"] - trained.report["overall"]))
    assert trained.report["overall"] == pytest.approx(
        f1_score(truth[test], maps["score"][test], average="weighted")
    )
    assert trained.report["spread"] == pytest.approx(np.mean([np.mean(gaps) for gaps in spreads.values()]))
    assert json.loads((trained.out / "report.json").read_text(encoding="utf-8")) == trained.report


def test_the_fair_model_mends_the_planted_bias(trained):
    fair, base = trained.report, trained.report["base"]
    assert fair["overall"] > base["overall"]
    assert fair["worst"] > base["worst"] + 0.1
    assert fair["spread"] < 0.6 * base["spread"]
    assert fair["uses_location"]
    assert base["overall"] < fair["without_location"]["overall"] < fair["overall"]
    for key in ("overall", "worst"):
        assert fair["gain"]["inputs"][key] + fair["gain"]["fairness"][key] == pytest.approx(
            fair[key] - base[key]
        )
    assert fair["unseen_grids"]["grids"] == ["6x6", "7x3", "3x7", "8x8"]


def test_scrambled_test_labels_change_no_pixel(trained, tmp_path, rng):
    labels = shutil.copy(trained.inputs["labels"], tmp_path / "labels.tif")
    test = read(trained.out / "split.tif") == 3
    with rasterio.open(labels, "r+") as raster:
        raster.write(np.where(test, rng.integers(1, 9, test.shape), raster.read(1)).astype(np.uint8), 1)
    report = api.train(**trained.inputs | {"labels": labels}, out=tmp_path / "out")
    assert report["overall"] < 0.3
    for name in ("map.tif", "base_map.tif", "split.tif"):
        assert (read(tmp_path / "out" / name) == read(trained.out / name)).all()


def test_maps_keep_codes_names_and_colours_and_zones_their_fields(trained):
    given, written = (
        read_legend(Raster(str(path))) for path in (trained.inputs["labels"], trained.out / "map.tif")
    )
    assert written.names == given.names
    assert written.colours[1] == given.colours[1] == "#ffd300"
    zones = scores_of(trained.out).query("partitioning == 'synthetic_zones'")
    assert zones["zone_id"].tolist() == list(range(1, 17))
    assert zones["label"].tolist() == zones["name"].tolist()


def test_another_seed_is_another_split_and_the_random_split_is_20_20_60(plain, tmp_path):
    splits = []
    for seed in (0, 1):
        api.train(**plain.quick, method="base", split="Random", seed=seed, out=tmp_path)
        splits.append(read(tmp_path / "split.tif"))
    assert np.bincount(splits[0].ravel()) / 96**2 == pytest.approx([0, 0.2, 0.2, 0.6], abs=0.02)
    assert (splits[0] != splits[1]).mean() > 0.4


def test_the_users_split_is_obeyed_and_the_cap_spares_no_test_pixel(plain, tmp_path):
    split = np.tile(np.array([1, 1, 2, 3, 3, 0], np.uint8).repeat(4), (96, 4))
    path = write_raster(tmp_path / "own.tif", split)
    report = api.train(**plain.quick, method="referee", split=path, max_samples=500, out=tmp_path / "out")
    assert (read(tmp_path / "out" / "split.tif") == split).all()
    assert report["samples"] == (split == 3).sum()


@pytest.mark.usefixtures("few_trees")
def test_few_fields_are_cross_validated_whole(biased, tmp_path):
    report = api.train(
        image=biased["image"], labels=biased["fields"], class_field="CROP", **QUICK, out=tmp_path
    )
    fields, folds, held_out = (
        gpd.read_file(biased["fields"]),
        read(tmp_path / "folds.tif"),
        read(tmp_path / "heldout_map.tif"),
    )
    with rasterio.open(biased["image"]) as image:
        field = rasterio.features.rasterize(
            zip(fields.geometry, fields.index), image.shape, -1, transform=image.transform
        )
    assert all(len(np.unique(folds[field == number])) == 1 for number in fields.index)
    names = read_legend(Raster(str(tmp_path / "map.tif"))).names
    predicted = [names[code] for code in held_out[field >= 0]]
    assert report["overall"] == pytest.approx(
        f1_score(fields["crop"].to_numpy()[field[field >= 0]], predicted, average="weighted")
    )
    assert report["units"] == len(fields.buffer(1).union_all().geoms)
    assert any("describe the sampled places" in note for note in report["notes"])


@pytest.mark.usefixtures("few_trees")
def test_a_folds_own_labels_never_shape_its_predictions(biased, tmp_path, rng):
    inputs = {"image": biased["image"], "class_field": "crop", **QUICK, "epochs": 2}
    api.train(**inputs, labels=biased["fields"], out=tmp_path / "true")
    fields, first = gpd.read_file(biased["fields"]), read(tmp_path / "true" / "folds.tif") == 1
    with rasterio.open(biased["image"]) as image:
        held = np.array([first[image.index(point.x, point.y)] for point in fields.representative_point()])
    fields.loc[held, "crop"] = rng.permutation(fields["crop"][held].to_numpy())
    fields.to_file(tmp_path / "scrambled.gpkg")
    api.train(**inputs, labels=tmp_path / "scrambled.gpkg", out=tmp_path / "scrambled")
    true, scrambled = (read(tmp_path / name / "heldout_map.tif") for name in ("true", "scrambled"))
    assert (true == scrambled)[first].all()
    assert (true != scrambled)[~first].any()


def test_a_sparse_label_raster_is_split_by_patch(plain, tmp_path):
    inside = np.add.outer(*[~np.isin(np.arange(96) % 12, [1, 2, 3, 4])] * 2) == 0
    labels = write_raster(tmp_path / "sparse.tif", plain.classes * inside, nodata=0)
    report = api.train(**plain.quick | {"labels": labels}, method="base", out=tmp_path / "out")
    assert (report["units"], report["unit_name"], report["split"]) == (64, "patches", "folds")


def far_away(folder):
    return write_raster(
        folder / "far.tif", np.eye(9, dtype=np.uint8) + 1, TRANSFORM @ TRANSFORM.translation(900, 0)
    )


def cut_short(folder, source):
    (folder / "cut.tif").write_bytes(source.read_bytes()[:30_000])
    return folder / "cut.tif"


BAD_INPUTS = {
    "far.tif do not overlap": lambda f, s: {"labels": far_away(f)},
    "far.tif has no area in common.*mosaic": lambda f, s: {"image": [s["image"], far_away(f)]},
    "one.tif have only one class": lambda f, s: {
        "labels": write_raster(f / "one.tif", np.ones((96, 96), np.uint8))
    },
    "No label of .*none.tif": lambda f, s: {
        "labels": write_raster(f / "none.tif", np.zeros((96, 96), np.uint8), nodata=0)
    },
    "ndvi.tif holds the value 0.5": lambda f, s: {
        "labels": write_raster(f / "ndvi.tif", np.full((96, 96), 0.5))
    },
    "limit is 500 classes": lambda f, s: {
        "labels": write_raster(f / "dem.tif", np.arange(96**2, dtype=np.int16).reshape(96, 96))
    },
    "image.tif has 4 bands": lambda f, s: {"labels": s["image"]},
    "Cannot open the raster .*zones.gpkg": lambda f, s: {"image": s["zones"]},
    "cut.tif": lambda f, s: {"image": cut_short(f, s["image"])},
    "name its class field: one of name": lambda f, s: {"labels": s["zones"]},
    "no field 'crop'": lambda f, s: {"labels": s["zones"], "class_field": "crop"},
    "only 2 separate place": lambda f, s: {"labels": s["zones"], "class_field": "name"},
    "No zone of .*away.gpkg": lambda f, s: {
        "zones": write_layer(f / "away.gpkg", [pixel_box(900, 910, 0, 9)])
    },
    "Zones must be polygons": lambda f, s: {
        "zones": write_layer(f / "dots.gpkg", [shapely.Point(500_100, 5_199_900)])
    },
    "needs a time stack": lambda f, s: {"network": "lstm"},
    "names the class '7'": lambda f, s: {"score": "f1:7"},
    "split.tif holds 4": lambda f, s: {
        "split": write_raster(f / "split.tif", np.full((96, 96), 4, np.uint8))
    },
    "no validation": lambda f, s: {
        "split": write_raster(f / "split.tif", np.tile(np.uint8([1, 3]), (96, 48)))
    },
    "no test": lambda f, s: {"split": write_raster(f / "split.tif", np.tile(np.uint8([1, 2]), (96, 48)))},
    "bare.tif has no CRS": lambda f, s: {
        "labels": write_raster(
            f / "bare.tif", np.eye(9, dtype=np.uint8), TRANSFORM @ TRANSFORM.scale(2), None
        )
    },
}


@pytest.fixture(scope="module")
def earlier_run(plain, tmp_path_factory):
    out = tmp_path_factory.mktemp("earlier")
    api.train(**plain.quick, method="base", out=out)
    return out, contents(out)


@pytest.mark.parametrize("message", BAD_INPUTS)
def test_bad_input_is_named_and_earlier_outputs_stay(plain, earlier_run, tmp_path, message):
    out, before = earlier_run
    with pytest.raises(InputError, match=message):
        api.train(**plain.quick | BAD_INPUTS[message](tmp_path, plain.inputs), out=out)
    assert contents(out) == before


def test_an_input_in_the_output_folder_is_not_replaced(trained):
    with pytest.raises(InputError, match=r"split\.tif is an input"):
        api.train(**trained.inputs, split=trained.out / "split.tif", out=trained.out)
