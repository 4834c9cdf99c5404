import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely
from scenes import CRS, QUICK, TRANSFORM, imagery_of, patchwork, read, write_layer, write_raster

from fairspace import api
from fairspace.classify import fitting
from fairspace.classify.mapping import predictor
from fairspace.errors import InputError
from fairspace.learning.classifierfile import load_classifier

MONTHS = np.arange(1, 13)
pytestmark = pytest.mark.usefixtures("few_trees")


def series(count, seed, year=2021):
    """Three crops. The last two look alike, and the twin grows in the east."""
    rng = np.random.default_rng(seed)
    x, y = rng.uniform(0, 3000, (2, count))
    codes = np.where(rng.random(count) < 0.4, 3, np.where(x > 1500, 9, 7))
    peak = np.where(codes == 3, 4, 8) + rng.normal(0, 0.5, count)
    values = np.exp(-((MONTHS - peak[:, None]) ** 2) / 4) + rng.normal(0, 0.1, (count, 12))
    fields = {f"{year}-{month:02}-15 NDVI": values[:, month - 1] for month in MONTHS}
    return gpd.GeoDataFrame(
        {"crop": codes, **fields}, geometry=shapely.points(*(TRANSFORM @ (x, y))), crs=CRS
    )


@pytest.fixture(scope="module")
def model(tmp_path_factory, few_trees):
    folder = tmp_path_factory.mktemp("series")
    series(400, seed=0).to_file(folder / "labels.gpkg")
    api.train(labels=folder / "labels.gpkg", class_field="crop", split="blocks", **QUICK, out=folder)
    return folder / "model.safetensors"


def test_a_layer_is_classified_row_for_row_with_location(model, tmp_path):
    rows = series(300, seed=1).to_crs("EPSG:4326")
    rows.iloc[5, 1:13] = np.nan
    rows.to_file(tmp_path / "rows.gpkg")
    result = api.predict(model=model, features=tmp_path / "rows.gpkg", out=tmp_path / "out.gpkg")
    found = gpd.read_file(tmp_path / "out.gpkg")
    assert result["rows"] == 299
    assert found.geometry.geom_equals(rows.geometry).all()
    assert np.flatnonzero(found["predicted"].isna()).tolist() == [5]
    assert (found["predicted"] == rows["crop"]).mean() > 0.92


@pytest.mark.parametrize("case", ["next year", "no places", "turned off"])
def test_location_is_not_used_on_another_year_or_without_places(model, tmp_path, case):
    rows = series(300, seed=1, year=2022 if case == "next year" else 2021)
    source = tmp_path / ("rows.csv" if case == "no places" else "rows.gpkg")
    if case == "no places":
        rows.drop(columns="geometry").to_csv(source, index=False)
    else:
        rows.to_file(source)
    api.predict(
        model=model,
        features=source,
        location="off" if case == "turned off" else "auto",
        out=tmp_path / "out.csv",
    )
    predicted = pd.read_csv(tmp_path / "out.csv")["predicted"]
    early = rows["crop"] == 3
    assert ((predicted == 3) == early).mean() > 0.98
    assert (predicted == rows["crop"])[~early].mean() < 0.65


def test_a_blend_is_distilled_for_large_imagery_and_answers_alike(model, tmp_path, monkeypatch):
    rows = series(60 * 60, seed=2)
    fields = [name for name in rows if "NDVI" in name]
    image = write_raster(
        tmp_path / "image.tif", rows[fields].to_numpy(np.float32).T.reshape(12, 60, 60), names=fields
    )
    maps = []
    for threshold in (10**6, 100):
        monkeypatch.setattr(predictor, "WORTH_DISTILLING", threshold)
        events = []
        api.predict(model=model, image=image, out=tmp_path / "map.tif", listener=events.append)
        assert any("network first learns" in event.get("message", "") for event in events) == (
            threshold == 100
        )
        maps.append(read(tmp_path / "map.tif"))
    assert ((maps[0] == 3) == (maps[1] == 3)).mean() > 0.995
    assert (maps[0] == maps[1]).mean() > 0.85


def test_a_table_needs_one_source_and_a_model_that_reads_no_neighbours(model, trained, tmp_path):
    series(20, seed=1).to_file(tmp_path / "rows.gpkg")
    with pytest.raises(InputError, match="Give either"):
        api.predict(model=model, out=tmp_path / "out.gpkg")
    with pytest.raises(InputError, match="--min-area is for maps"):
        api.predict(model=model, features=tmp_path / "rows.gpkg", min_area=1, out=tmp_path / "out.gpkg")
    with pytest.raises(InputError, match="reads the pixels around"):
        api.predict(
            model=trained.out / "model.safetensors",
            features=tmp_path / "rows.gpkg",
            out=tmp_path / "out.gpkg",
        )


def test_a_surveyors_route_is_not_learnt_and_the_saved_student_repeats_the_map(tmp_path, rng, monkeypatch):
    """Both crops grow everywhere, but one was sampled in the west and the other in the east."""
    monkeypatch.setattr(fitting, "WORTH_DISTILLING", 1000)
    monkeypatch.setattr(fitting, "LESSON_PIXELS", 6000)
    classes = patchwork(240, 4, 2, rng)
    image = write_raster(tmp_path / "image.tif", imagery_of(classes, rng, noise=500))
    rows, columns = np.mgrid[2:240:12, 2:240:12].reshape(2, -1)
    on_route = classes[rows, columns] == np.where(columns < 120, 1, 2)
    rows, columns = rows[on_route], columns[on_route]
    points = shapely.points(*(TRANSFORM @ (columns + 0.5, rows + 0.5)))
    labels = write_layer(tmp_path / "labels.gpkg", points, crop=classes[rows, columns])
    report = api.train(image=image, labels=labels, class_field="crop", **QUICK, out=tmp_path / "run")
    (stage,) = (stage for stage in report["stages"] if stage["name"] == "location")
    assert "between the labels" in stage["reason"]
    mapped = read(tmp_path / "run" / "map.tif")
    assert (mapped == classes).mean() > 0.88
    assert load_classifier(str(tmp_path / "run" / "model.safetensors")).describer is None
    api.predict(model=tmp_path / "run" / "model.safetensors", image=image, out=tmp_path / "map.tif")
    assert (read(tmp_path / "map.tif") == mapped).mean() > 0.9999
