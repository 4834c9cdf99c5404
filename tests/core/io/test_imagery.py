import signal
import sys
from datetime import date
from itertools import takewhile

import numpy as np
import pytest
import rasterio
import rasterio.shutil
from rasterio.windows import Window
from scenes import QUICK, TRANSFORM, contents, halves, needs_data, read, scores_of, write_raster

from benchmarks import datasets
from fairspace import api
from fairspace.bands import Band, fill_gaps
from fairspace.errors import InputError, OutputError
from fairspace.io.imagery import Imagery
from fairspace.io.rasters import Raster, gdal_settings
from fairspace.io.stack import order


def whole(imagery):
    return imagery.read(Window(0, 0, imagery.grid.width, imagery.grid.height))


def test_one_scene_saved_in_ordinary_ways_gives_the_same_scores(plain, tmp_path):
    hole = np.zeros((96, 96), bool)
    hole[20:40, 30:45] = True
    folder = tmp_path / "où ça va"
    folder.mkdir()

    def saved(name, fill, dtype, bands=slice(None), **profile):
        return write_raster(
            folder / name, np.where(hole, fill, plain.values[bands].astype(dtype)).astype(dtype), **profile
        )

    # UTM zone 14 spelt out, under no code.
    renamed = rasterio.CRS.from_proj4("+proj=tmerc +lon_0=-99 +k=0.9996 +x_0=500000 +ellps=WGS84")
    ways = [
        {"image": saved("a.tif", -9999, np.int16, nodata=-9999)},
        {"image": saved("b.tif", np.nan, np.float32), "zones": halves(folder / "zones.shp", 96)},
        {
            "image": saved("c.tif", -3.4028235e38, np.float32),
            "labels": write_raster(folder / "l.tif", plain.classes * 1.0, crs=renamed),
        },
        {
            "image": saved("d.tif", 0, np.uint16),
            "zones": halves(folder / "zones.geojson", 96, crs="EPSG:4326"),
        },
        {
            "image": [
                saved(f"e{n}.tif", fill, np.float64, n, nodata=-1.7e308)
                for n, fill in enumerate([-1.7e308, np.inf, 1, 1])
            ]
        },
    ]
    scores = []
    for way in ways:
        api.train(**plain.quick | way, method="base", out=folder / "out")
        scores.append(scores_of(folder / "out")["score"].tolist())
        assert ((read(folder / "out" / "map.tif") == 0) == hole).all()
    assert scores[1:] == [pytest.approx(scores[0])] * 4


def test_bands_of_other_sizes_and_crss_meet_on_the_finest_grid(tmp_path, rng):
    fine, coarse = rng.integers(1, 999, (40, 40), np.int16), rng.integers(1, 999, (10, 20), np.int16)
    # The same zone with another false easting, so that the answer is known exactly.
    shifted = rasterio.CRS.from_proj4("+proj=tmerc +lon_0=-99 +k=0.9996 +x_0=0 +datum=WGS84")
    placed = TRANSFORM.translation(-500_000, 0) @ TRANSFORM @ TRANSFORM.scale(2)
    paths = [
        write_raster(tmp_path / "B11.tif", coarse, placed, shifted),
        write_raster(tmp_path / "B04.tif", fine),
    ]
    values, valid = whole(Imagery(list(map(str, paths))))
    assert valid.all()
    assert (values == [np.kron(coarse, np.ones((2, 2))), fine[:20]]).all()


def test_scale_offset_and_masks_are_applied(tmp_path):
    with rasterio.open(write_raster(tmp_path / "a.tif", np.full((2, 2), 3000, np.uint16)), "r+") as raster:
        raster.scales, raster.offsets = [1e-4], [-0.1]
        raster.write_mask(np.array([[True, False], [True, True]]))
    values, valid = whole(Imagery([str(tmp_path / "a.tif")]))
    assert (values[0, 0, 0], valid.tolist()) == (pytest.approx(0.2), [[True, False], [True, True]])


def test_a_vast_raster_is_read_only_where_it_is_needed(plain, tmp_path):
    """A label raster of 4 x 10^10 pixels, of which the scene is a corner."""
    (tmp_path / "national.vrt").write_text(
        '<VRTDataset rasterXSize="200000" rasterYSize="200000"><SRS>EPSG:32614</SRS>'
        f"<GeoTransform>{', '.join(map(str, TRANSFORM.to_gdal()))}"
        '</GeoTransform><VRTRasterBand dataType="Byte" band="1"><NoDataValue>0</NoDataValue>'
        f"<SimpleSource><SourceFilename>{plain.inputs['labels']}"
        "</SourceFilename></SimpleSource></VRTRasterBand></VRTDataset>"
    )
    report = api.audit(map=plain.inputs["labels"], labels=tmp_path / "national.vrt", out=tmp_path / "out")
    assert (report["samples"], report["overall"]) == (96**2, 1)


@pytest.mark.parametrize("order", ["C", "F"])
def test_gaps_are_filled_as_numpy_interpolates(rng, order):
    days = np.sort(rng.choice(300, 9, replace=False))
    bands = [Band(name, date.fromordinal(737_000 + day)) for day in days for name in "ab"]
    values = np.where(rng.random((18, 200)) < 0.6, np.nan, rng.random((18, 200))).astype(np.float32)
    filled = values.copy(order)
    fill_gaps(filled, bands)
    for series, result in zip(values[1::2].T, filled[1::2].T):
        known = np.isfinite(series)
        assert result == pytest.approx(
            np.interp(days, days[known], series[known]) if known.any() else series, nan_ok=True, abs=1e-6
        )


@pytest.mark.parametrize(
    ("driver", "suffix"),
    [
        ("GTiff", "tif"),
        ("ENVI", "dat"),
        ("EHdr", "bil"),
        ("RST", "rst"),
        ("SAGA", "sdat"),
        ("HFA", "img"),
        ("PNG", "png"),
        ("JPEG", "jpg"),
        ("AAIGrid", "asc"),
        ("netCDF", "nc"),
        ("JP2OpenJPEG", "jp2"),
    ],
)
@pytest.mark.parametrize("count", [1, 3])
def test_a_file_that_is_cut_short_is_refused(tmp_path, rng, driver, suffix, count):
    count = 1 if driver in ("SAGA", "AAIGrid") else count
    path = tmp_path / f"scene.{suffix}"
    values = rng.integers(90, 127, (count, 200, 200), np.uint8)
    rasterio.shutil.copy(write_raster(tmp_path / "whole.tif", values), path, driver=driver)
    with gdal_settings():
        assert whole(Imagery([str(path)]))[1].all()
        cut = path.read_bytes()
        path.unlink()
        path.write_bytes(cut[: len(cut) * 3 // 5])
        with pytest.raises(InputError, match=rf"scene\.{suffix}"):
            whole(Imagery([str(path)]))


def test_windows_go_in_stripes_when_a_row_of_blocks_outgrows_the_cache(tmp_path, monkeypatch):
    monkeypatch.setattr(order, "MOST_CACHE_BYTES", 1_500_000)
    values = np.ones((600, 3000), np.uint8)
    for is_tiled, width in ((True, 1536), (False, 3000)):
        imagery = Imagery([str(write_raster(tmp_path / f"{width}.tif", values, tiled=is_tiled))])
        windows = imagery.windows()
        first_row = list(takewhile(lambda window: window.row_off == 0, windows))
        assert sum(window.width for window in first_row) == width
        assert len(set(windows)) == len(windows) == len(imagery.grid.windows(imagery.window_size))


def test_hdf4_on_the_command_line_points_to_qgis(tmp_path):
    (tmp_path / "MOD09A1.A2017193.hdf").write_bytes(b"\x0e\x03\x13\x01" + bytes(500))
    with pytest.raises(InputError, match="HDF4 needs QGIS"):
        Raster(str(tmp_path / "MOD09A1.A2017193.hdf"))


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no limit on a file's size")
@pytest.mark.parametrize("room", [300, 20_000, 200_000])
def test_a_full_disk_is_one_message_and_earlier_files_stay(trained, tmp_path, room):
    import resource

    def run():
        if room == 300:
            model = trained.out / "model.safetensors"
            api.predict(model=model, image=trained.inputs["image"], out=tmp_path / "map.tif")
        else:
            api.audit(map=trained.out / "map.tif", labels=trained.inputs["labels"], out=tmp_path)

    run()
    earlier = contents(tmp_path)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    handler = signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
    try:
        with pytest.raises(OutputError, match="disk has room"):
            run()
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)
    assert contents(tmp_path) == earlier


def real_rasters():
    raleigh = datasets.raleigh_folder()
    found = [
        *datasets.DATA.glob("*/*.tif"),
        *(raleigh.glob("lsat7*.tif") if raleigh else ()),
        *([raleigh / "strata.tif"] if raleigh else ()),
    ]
    return sorted(found)


@pytest.mark.parametrize("path", real_rasters(), ids=lambda path: path.name)
def test_every_real_raster_reads_as_rasterio_masks_it(path):
    with rasterio.open(path) as raster:
        window = Window(
            raster.width // 3, raster.height // 3, min(raster.width // 2, 300), min(raster.height // 2, 300)
        )
        expected = raster.read(window=window, masked=True).astype(float).filled(np.nan)
    np.testing.assert_allclose(Raster(str(path)).read(window), expected, rtol=1e-6)


@needs_data
@pytest.mark.parametrize("network", ["mlp", "lstm"])
@pytest.mark.parametrize(
    ("name", "lowest"), [("slovenia", 0.8), ("mato_grosso", 0.65), ("mato_grosso_state", 0.6)]
)
def test_real_time_stacks_run_through_to_a_score_layer(tmp_path, name, lowest, network):
    # The LSTM learns more slowly.
    settings = QUICK | {"epochs": 8} if network == "lstm" else QUICK
    report = api.train(**getattr(datasets, name)(), **settings, network=network, method="base", out=tmp_path)
    assert report["overall"] > lowest
    assert scores_of(tmp_path)["score"].notna().any()
