import geopandas as gpd
import numpy as np
import pytest
import shapely
from rasterio import features
from scenes import QUICK, TRANSFORM, imagery_of, patchwork, pixel_box, read, write_layer, write_raster
from scipy import ndimage
from sklearn.metrics import f1_score

from fairspace import api
from fairspace.classify.mapping import cleanup
from fairspace.errors import InputError

SIDE = 96
FIELD = 8
HECTARES = 0.09


@pytest.fixture(scope="module")
def speckled(tmp_path_factory):
    """Clean fields under so much noise that a pixel alone is often mistaken."""
    folder = tmp_path_factory.mktemp("speckled")
    rng = np.random.default_rng(2)
    classes = patchwork(SIDE, FIELD, 3, rng)
    corners = [(top, left) for top in range(0, SIDE, FIELD) for left in range(0, SIDE, FIELD)]
    fields = [pixel_box(top, top + FIELD, left, left + FIELD) for top, left in corners]
    inputs = {
        "image": write_raster(folder / "image.tif", imagery_of(classes, rng, noise=700).clip(1)),
        "labels": write_raster(folder / "labels.tif", classes, nodata=0),
        "grids": "2x2",
        **QUICK,
    }
    report = api.train(**inputs, method="base", out=folder / "raw")
    return folder, classes, fields, inputs, report


def smallest_patch(mapped):
    return min(np.bincount(ndimage.label(mapped == code)[0].ravel())[1:].min() for code in np.unique(mapped))


def test_confidence_is_calibrated(speckled):
    folder, classes, *_ = speckled
    test = read(folder / "raw" / "split.tif") == 3
    confidence = read(folder / "raw" / "confidence.tif")[test] / 100
    right = (read(folder / "raw" / "map.tif") == classes)[test]
    for chosen in (confidence < 0.7, confidence >= 0.9):
        assert right[chosen].mean() == pytest.approx(confidence[chosen].mean(), abs=0.05)


def test_no_patch_is_below_the_minimum_in_any_windows(speckled, tmp_path, monkeypatch):
    folder, _, _, inputs, _ = speckled
    monkeypatch.setattr(cleanup, "WINDOW", 32)
    api.predict(
        model=folder / "raw" / "model.safetensors",
        image=inputs["image"],
        min_area=9 * HECTARES,
        out=tmp_path / "map.tif",
    )
    raw = read(folder / "raw" / "map.tif")
    assert smallest_patch(raw) == 1
    assert smallest_patch(read(tmp_path / "map.tif")) >= 9
    assert (read(tmp_path / "map.tif") == features.sieve(raw, 9)).mean() > 0.999


def test_each_parcel_gets_the_class_that_its_pixels_support_most(speckled, tmp_path, monkeypatch):
    folder, _, fields, inputs, _ = speckled
    monkeypatch.setattr(cleanup, "WINDOW", 36)
    speck = shapely.Point(TRANSFORM @ (90.2, 90.2)).buffer(2)
    shapes = [*fields[:100], speck, pixel_box(200, 210, 0, 9)]
    parcels = write_layer(tmp_path / "parcels.gpkg", shapes, "EPSG:4326", Confidence=range(102))
    api.predict(
        model=folder / "raw" / "model.safetensors",
        image=inputs["image"],
        parcels=parcels,
        out=tmp_path / "map.tif",
    )
    layer = gpd.read_file(tmp_path / "map_parcels.gpkg")
    raw = read(folder / "raw" / "map.tif")
    confidence = read(folder / "raw" / "confidence.tif")
    mapped = read(tmp_path / "map.tif")
    parcel = features.rasterize(zip(fields[:100], range(100)), raw.shape, -1, transform=TRANSFORM)
    for number, row in layer[:100].iterrows():
        support = np.bincount(raw[parcel == number], confidence[parcel == number])
        assert support[int(row["predicted"])] == support.max()
        assert row["confidence"] == round(support.max() / FIELD**2)
        assert (mapped[parcel == number] == row["predicted"]).all()
    assert (mapped == raw)[parcel < 0].all()
    assert layer["predicted"][100] == raw[90, 90]
    assert layer["predicted"].isna().tolist() == [False] * 101 + [True]
    assert layer["earlier_Confidence"].tolist() == list(range(102))


def test_scores_describe_the_cleaned_map(speckled, tmp_path):
    _, classes, _, inputs, raw = speckled
    report = api.train(**inputs, method="base", min_area=9 * HECTARES, out=tmp_path)
    mapped = read(tmp_path / "map.tif")
    test = read(tmp_path / "split.tif") == 3
    assert smallest_patch(mapped) >= 9
    assert report["overall"] == pytest.approx(f1_score(classes[test], mapped[test], average="weighted"))
    assert report["base"]["overall"] == pytest.approx(raw["overall"])
    assert report["overall"] > raw["overall"] + 0.05


def test_cross_validated_scores_describe_maps_with_one_class_a_parcel(speckled, tmp_path):
    _, classes, fields, inputs, _ = speckled
    apart = [field for number, field in enumerate(fields) if number % 2 == number // 12 % 2 == 0]
    crops = features.rasterize(zip(apart, range(36)), classes.shape, -1, transform=TRANSFORM)
    labels = write_layer(
        tmp_path / "labels.gpkg", apart, crop=[int(classes[crops == one][0]) for one in range(36)]
    )
    parcels = write_layer(tmp_path / "all.gpkg", fields)
    report = api.train(
        **inputs | {"labels": labels},
        class_field="crop",
        method="base",
        parcels=parcels,
        out=tmp_path / "out",
    )
    assert report["split"] == "folds"
    assert report["base"]["overall"] < 0.9 < 0.99 < report["overall"]
    assert len(gpd.read_file(tmp_path / "out" / "parcels.gpkg").dropna()) == len(fields)


def test_smoothing_is_kept_where_fields_are_clean_and_dropped_where_pixels_are_their_own(
    speckled, tmp_path, rng
):
    _, _, _, inputs, _ = speckled
    scattered = patchwork(SIDE, 1, 3, rng)
    other = {
        "image": write_raster(tmp_path / "image.tif", imagery_of(scattered, rng, noise=700)),
        "labels": write_raster(tmp_path / "labels.tif", scattered, nodata=0),
    }
    for given, kept in ((inputs, True), (inputs | other, False)):
        stage = api.train(**given, location="off", out=tmp_path / "out")["stages"][-1]
        assert (stage["name"], stage["kept"]) == ("smoothing", kept)


def test_parcels_elsewhere_are_refused_before_training(speckled, tmp_path):
    _, _, _, inputs, _ = speckled
    away = write_layer(tmp_path / "away.gpkg", [pixel_box(900, 910, 0, 9)])
    with pytest.raises(InputError, match=r"No parcel of .*away\.gpkg"):
        api.train(**inputs, parcels=away, out=tmp_path / "out")
