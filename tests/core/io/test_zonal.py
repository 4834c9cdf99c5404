import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import rasterio
import shapely
from exactextract import exact_extract
from rasterio.transform import from_origin
from scenes import TRANSFORM, pixel_box, write_layer, write_raster
from stacks import write_netcdf

from fairspace import api
from fairspace.errors import InputError
from fairspace.io.zonal import sums

AXES = {"time": [0, 1, 2], "lat": np.arange(44.75, 40, -0.5), "lon": np.arange(-94.75, -91, 0.5)}
JUNE = ["2020-06-01", "2020-06-02", "2020-06-03"]


@pytest.fixture
def series(tmp_path):
    def run(image, shapes, crs="EPSG:4326", **options):
        zones = tmp_path / "zones.gpkg"
        gpd.GeoDataFrame({"id": range(len(shapes))}, geometry=list(shapes), crs=crs).to_file(zones)
        api.zonal_series(image=image, zones=zones, id_field="id", out=tmp_path / "series.csv", **options)
        return pd.read_csv(tmp_path / "series.csv")

    return run


def test_means_agree_with_exactextract_in_any_windows(tmp_path, rng, series, monkeypatch):
    monkeypatch.setattr(sums, "WINDOW_SIDE", 17)
    monkeypatch.setattr(sums, "WINDOW_VALUES", 600)
    rain = (rng.gamma(1, 5, (3, 50, 60)) * (rng.random((3, 50, 60)) < 0.5)).astype(np.float32)
    rain[rng.random(rain.shape) < 0.2] = -9999
    files = [write_raster(tmp_path / f"rain_{day}.tif", band, nodata=-9999) for day, band in zip(JUNE, rain)]
    centres = shapely.points(*(TRANSFORM @ rng.uniform(0, 50, (2, 20))))
    shapes = shapely.buffer(centres, rng.uniform(40, 500, 20))
    table = series(files[::-1], shapes, crs="EPSG:32614")
    zones = gpd.read_file(tmp_path / "zones.gpkg")
    for day, file in zip(JUNE, files):
        with rasterio.open(file) as raster:
            expected = exact_extract(raster, zones, "mean", output="pandas")["mean"]
        np.testing.assert_allclose(table["rain"][table["date"] == day], expected, rtol=1e-5)


@pytest.mark.parametrize("west", [0, -180, -0.5, 20])
@pytest.mark.parametrize("crs", ["EPSG:4326", "EPSG:3832"])
def test_any_range_of_longitudes(tmp_path, series, west, crs):
    longitudes = (west + 0.25 + 0.5 * np.arange(720)) % 360
    values = np.tile(np.where(longitudes >= 180, 10, 30), (20, 1)).astype(np.float32)
    image = write_raster(
        tmp_path / "t2m_2020-06-01.tif", values, from_origin(west, 45, 0.5, 0.5), "EPSG:4326"
    )
    shapes = [shapely.box(left, 40, left + 4, 44) for left in (-8, -3, 4, 18, 177, -170)]
    shapes = gpd.GeoSeries(shapes, crs=4326).to_crs(crs) if crs != "EPSG:4326" else shapes
    assert series(image, shapes, crs)["t2m"].tolist() == pytest.approx([10, 15, 30, 30, 25, 10])


def test_tiles_on_both_sides_of_the_antimeridian(tmp_path, series):
    files = [
        write_raster(tmp_path / f"ndvi_2020-06-01_{west}.tif", np.full((4, 4), value), place, "EPSG:4326")
        for west, value, place in (
            ("a", 0.2, from_origin(178, -16, 0.5, 0.5)),
            ("b", 0.6, from_origin(-180, -16, 0.5, 0.5)),
        )
    ]
    island = shapely.MultiPolygon([shapely.box(179, -18, 180, -17), shapely.box(-180, -18, -179, -17)])
    assert series(files, [island]).iloc[:, 2].tolist() == pytest.approx([0.4])


@pytest.mark.parametrize("order", [("time", "lat", "lon"), ("time", "lon", "lat")])
@pytest.mark.parametrize("northwards", [False, True])
@pytest.mark.parametrize("turn", [0, 360])
def test_netcdf_in_any_orientation(tmp_path, series, order, northwards, turn):
    axes = AXES | {"lat": AXES["lat"][:: -1 if northwards else 1], "lon": AXES["lon"] + turn}
    axes = {name: axes[name] for name in order}
    at = dict(zip(order, np.meshgrid(*axes.values(), indexing="ij")))
    variables = {"tmax": at["lat"] + at["time"], "tmin": at["lon"] - turn}
    table = series(
        write_netcdf(tmp_path / "weather_19990101.nc", variables, axes), [shapely.box(-94, 41, -93, 42)]
    )
    assert table["date"].tolist() == JUNE
    assert table[["tmax", "tmin"]].to_numpy().tolist() == [[41.5 + day, -93.5] for day in range(3)]


@pytest.mark.parametrize(
    ("units", "calendar", "times", "expected"),
    [
        ("hours since 1900-01-01 00:00:00.0", "gregorian", [1055544, 1055556, 1055568], JUNE[:2]),
        ("hours since 1-1-1 00:00:0.0", None, [17701872, 17701896, 17701920], JUNE),
        ("days since 2000-01-01", "noleap", [7451, 7452, 7453], JUNE),
        ("days since 2021-01-01", "360_day", [0, 59, 60], ["2021-01-01", "2021-02-28", "2021-03-01"]),
        ("months since 2020-01-01", None, [0, 1, 12], ["2020-01-01", "2020-02-01", "2021-01-01"]),
    ],
)
def test_netcdf_time_axes(tmp_path, series, units, calendar, times, expected):
    path = write_netcdf(
        tmp_path / "a.nc", {"pr": np.ones((3, 10, 8))}, AXES | {"time": times}, units, calendar
    )
    assert series(path, [shapely.box(-94, 41, -93, 42)])["date"].tolist() == expected


def test_netcdf_packing_and_both_of_its_fills(tmp_path, series):
    counts = np.tile(np.int16([0, 0, 20, 7, 8, 20, 0, 0]), (3, 10, 1))
    attributes = {
        "scale_factor": 0.5,
        "add_offset": 280.0,
        "_FillValue": np.int16(7),
        "missing_value": np.int16(8),
    }
    path = write_netcdf(tmp_path / "a.nc", {"t2m": counts}, AXES, **attributes)
    assert series(f"netcdf:{path}:t2m", [shapely.box(-94.5, 41, -91.5, 42)])["t2m"].tolist() == [285] * 3


def test_an_irregular_grid_is_refused(tmp_path, series):
    path = write_netcdf(tmp_path / "a.nc", {"pr": np.ones((3, 4, 8))}, AXES | {"lat": [40, 41, 43, 47]})
    with pytest.raises(InputError, match="regular grid"):
        series(path, [shapely.box(-94, 41, -93, 42)])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "several classes"),
        ({"mask_classes": "1,9"}, "no pixel of class 9"),
        ({"mask": None, "mask_classes": "1"}, "no --mask"),
    ],
)
def test_a_mask_that_cannot_be_meant_is_refused(tmp_path, monkeypatch, options, message):
    monkeypatch.setattr(sums, "WINDOW_SIDE", 2)
    inputs = {
        "image": write_raster(tmp_path / "ndvi_20200601.tif", np.ones((2, 4))),
        "mask": write_raster(tmp_path / "mask.tif", np.uint8([[1, 1, 5, 5]] * 2)),
        "zones": write_layer(tmp_path / "zones.gpkg", [pixel_box(0, 2, 0, 4)], id=["a"]),
    }
    with pytest.raises(InputError, match=message):
        api.zonal_series(**inputs | options, id_field="id", out=tmp_path / "series.csv")


def test_pixels_count_by_cover_and_by_crop(tmp_path):
    values = np.float32([[[1, 2, 4, 8]], [[np.nan, 20, 40, 80]]])
    image = write_raster(tmp_path / "i.tif", values, names=["2020-06-01 NDVI", "2020-07-01 NDVI"])
    shapes = [pixel_box(0, 1, 0, 2.5), pixel_box(0.2, 0.4, 3.2, 3.4), pixel_box(9, 10, 9, 10)]
    inputs = {
        "image": image,
        "zones": write_layer(tmp_path / "z.gpkg", shapes, id=["01", "02", "03"]),
        "id_field": "id",
        "out": tmp_path / "s.csv",
    }
    api.zonal_series(**inputs)
    table = pd.read_csv(tmp_path / "s.csv", dtype={"id": str})
    assert table[["id", "date"]].to_numpy().tolist() == [
        [zone, f"2020-0{month}-01"] for zone in ("01", "02") for month in (6, 7)
    ]
    assert table["NDVI"].tolist() == pytest.approx([(1 + 2 + 2) / 2.5, (20 + 20) / 1.5, 8, 80])
    mask = write_raster(
        tmp_path / "m.tif",
        np.uint8([[1, 1, 5, 5, 1, 5, 1, 1], [1, 1, 5, 5, 1, 5, 1, 1]]),
        TRANSFORM @ TRANSFORM.scale(0.5),
    )
    api.zonal_series(**inputs, mask=mask, mask_classes="1")
    assert pd.read_csv(tmp_path / "s.csv")["NDVI"][0] == pytest.approx((1 + 4 * 0.25) / 1.25)
    with pytest.raises(InputError, match="several classes"):
        api.zonal_series(**inputs, mask=mask)
