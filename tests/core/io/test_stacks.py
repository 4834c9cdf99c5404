"""One scene gives the same values and scores, however it was saved."""

import numpy as np
import pytest
import rasterio
from rasterio.enums import ColorInterp
from scenes import QUICK, TRANSFORM, halves, patchwork, read, scores_of, write_raster
from stacks import DAYS, LAYOUTS, STORAGES, TILINGS, VARIABLES, cloudy_stack, deliver, whole

from fairspace import api
from fairspace.errors import InputError
from fairspace.io.imagery import Imagery
from fairspace.io.stack import mosaic
from fairspace.progress import Progress


def observed(*paths, dates=None):
    imagery = Imagery([str(path) for path in paths], dates)
    return imagery.read_observed(whole(imagery))


def beside(columns):
    return TRANSFORM @ TRANSFORM.translation(columns, 0)


@pytest.mark.parametrize("seed", range(2 * len(STORAGES)))
def test_any_delivery_gives_the_same_values(tmp_path, monkeypatch, seed):
    monkeypatch.setattr(mosaic, "SMALL_STACK", 0 if seed % 2 else mosaic.SMALL_STACK)
    rng = np.random.default_rng(seed)
    values = cloudy_stack(patchwork(72, 6, 3, rng), rng)
    way = {
        "storage": STORAGES[seed % len(STORAGES)],
        "layout": LAYOUTS[seed % len(LAYOUTS)],
        "tiling": TILINGS[rng.integers(len(TILINGS))],
    }
    delivered = deliver(tmp_path / "où ça", values, **way, rng=rng)
    imagery = Imagery(delivered["image"], delivered["dates"])
    found = dict(zip(map(str, imagery.bands), imagery.read_observed(whole(imagery))))
    assert imagery.grid.transform == TRANSFORM
    assert len(found) == len(DAYS) * len(VARIABLES)
    np.testing.assert_array_equal([[found[f"{day} {name}"] for name in VARIABLES] for day in DAYS], values)


def test_files_in_any_order_are_trained_on_alike(tmp_path, rng):
    values = cloudy_stack(patchwork(72, 6, 3, rng), rng)
    files = deliver(tmp_path / "bands", values, STORAGES[0], layout="by band", tiling=None, rng=rng)["image"]
    imagery = Imagery(rng.permutation(files).tolist())
    imagery.sort_by_date()
    np.testing.assert_array_equal(imagery.read_observed(whole(imagery)), values.reshape(-1, 72, 72))


def test_any_delivery_gives_the_same_scores(tmp_path, rng):
    classes = patchwork(96, 6, 3, rng)
    values = cloudy_stack(classes, rng)
    labels = write_raster(tmp_path / "labels.tif", classes, nodata=0)
    settings = QUICK | {"labels": labels, "zones": halves(tmp_path / "zones.gpkg", 96), "method": "base"}
    ways = [
        (("float32", np.nan, False), "one file", None),
        (("uint16", 0, False), "scene ids", "exact"),
        (("float32", -9999.9, False), "by band", "overlapping"),
    ]
    scores = []
    for number, way in enumerate(ways):
        folder = tmp_path / str(number)
        api.train(**deliver(folder, values, *way, rng=rng), **settings, grids="2x2", out=folder / "run")
        scores.append(scores_of(folder / "run")["score"].tolist())
        assert (read(folder / "run" / "map.tif") == 0).sum() == 5 * 96
    assert scores[1] == scores[0] == scores[2]


@pytest.mark.parametrize(
    "names",
    [
        [f"{day} rain" for day in DAYS],
        [f"{day} x" for day in DAYS],
        ["prcp", "swe", "runoff"],
        ["precipitation_1", "precipitation_2", "precipitation_3"],
    ],
)
@pytest.mark.parametrize("dtype", ["float32", "int16"])
def test_a_dry_pixel_is_a_value(tmp_path, rng, names, dtype):
    rain = (rng.gamma(1, 8, (3, 40, 40)) * (np.arange(40) < 10)).astype(dtype)
    np.testing.assert_array_equal(observed(write_raster(tmp_path / "a.tif", rain, names=names)), rain)


def test_nameless_amounts_that_are_often_zero_keep_their_zeros(tmp_path, rng):
    amounts = (rng.gamma(1, 8, (3, 40, 40)) * (rng.random((3, 40, 40)) < 0.3)).astype(np.float32)
    np.testing.assert_array_equal(observed(write_raster(tmp_path / "a.tif", amounts)), amounts)


@pytest.mark.parametrize("names", [[*VARIABLES, "rain", "elevation"], None])
@pytest.mark.parametrize("apart", [False, True])
def test_a_margin_of_zeros_is_found_beside_other_layers(tmp_path, rng, names, apart):
    values = rng.integers(1, 3000, (6, 40, 40)).astype(np.float32)
    values[:4, :8] = 0
    values[4, 20:] = 0
    if apart:
        files = [
            write_raster(tmp_path / f"{names[n] if names else 'abcdef'[n]}.tif", values[n]) for n in range(6)
        ]
    else:
        files = [write_raster(tmp_path / "all.tif", values, names=names)]
    values[:4, :8] = np.nan
    np.testing.assert_array_equal(observed(*files), values)


def test_a_home_made_index_is_masked_with_its_bands_and_showers_are_not(tmp_path, rng):
    values = rng.integers(-200, 3000, (4, 40, 40), np.int16)
    values[3] *= rng.random((40, 40)) < 0.5
    values[:, :8] = 0
    path = write_raster(tmp_path / "a.tif", values, names=["B4", "B8", "tillage", "showers"])
    assert np.isnan(observed(path)).sum(axis=(1, 2)).tolist() == [320, 320, 320, 0]


def test_dark_water_keeps_its_zeros(tmp_path, rng):
    values = rng.integers(1, 3000, (6, 40, 40), np.uint16)
    values[3:, :20] = 0
    for names in (["B2", "B3", "B4", "B8", "B11", "B12"], None):
        np.testing.assert_array_equal(observed(write_raster(tmp_path / "a.tif", values, names=names)), values)


@pytest.mark.parametrize("name", ["NDVI", "B8", "greenness"])
def test_one_variable_masked_as_zero_on_one_date(tmp_path, rng, name):
    values = rng.integers(2000, 9000, (3, 40, 40), np.int16)
    values[1, :10] = 0
    path = write_raster(tmp_path / "a.tif", values, names=[f"{day} {name}" for day in DAYS])
    np.testing.assert_array_equal(observed(path), np.where(values == 0, np.nan, values))


@pytest.mark.parametrize("names", [VARIABLES, None])
def test_a_masked_zero_that_was_scaled_with_the_rest(tmp_path, rng, names):
    counts = rng.integers(7000, 20_000, (4, 20, 20))
    counts[:, :3] = 0
    path = write_raster(tmp_path / "a.tif", np.float32(counts * 2.75e-5 - 0.2), names=names)
    np.testing.assert_array_equal(np.isnan(observed(path)), counts == 0)


def test_zero_is_a_temperature_in_celsius_but_not_in_kelvin(tmp_path, rng):
    for typical, missing in ((2, 0), (290, 60)):
        values = np.where(np.arange(20) < 3, 0, rng.normal(typical, 5, (20, 20)))
        assert np.isnan(observed(write_raster(tmp_path / "tmax.tif", values))).sum() == missing


def test_a_zero_count_is_missing_before_the_offset_hides_it(tmp_path, rng):
    counts = rng.integers(1000, 3000, (4, 20, 20), np.uint16)
    counts[:, 0] = 0
    counts[:, 1] = 1000
    with rasterio.open(write_raster(tmp_path / "a.tif", counts, names=VARIABLES), "r+") as raster:
        raster.scales = [1e-4] * 4
        raster.offsets = [-0.1] * 4
    expected = np.where(counts == 0, np.nan, counts / 1e4 - 0.1)
    np.testing.assert_allclose(observed(tmp_path / "a.tif"), expected, atol=1e-7)


@pytest.mark.parametrize(
    "values",
    [
        np.arange(-1200, 10_400, dtype=np.int16),  # Passes -999, 255, 999 and 9999.
        np.arange(11_600).clip(1, 255).astype(np.uint8),  # Saturated.
        np.arange(11_600, dtype=np.uint8) % 2 * 255,  # A mask.
    ],
)
def test_numbers_that_look_like_fills_are_kept_among_their_neighbours(tmp_path, values):
    values = values.reshape(1, 100, 116)
    np.testing.assert_array_equal(observed(write_raster(tmp_path / "a.tif", values)), values)


@pytest.mark.parametrize("fill", [65535, 32767, -999, -28672])
def test_a_fill_that_the_sample_misses_is_still_found(tmp_path, rng, monkeypatch, fill):
    monkeypatch.setattr(mosaic, "SMALL_STACK", 0)
    values = rng.integers(100, 9000, (600, 600), np.int32)
    values[rng.integers(600, size=3), rng.integers(600, size=3)] = fill
    found = observed(write_raster(tmp_path / "a.tif", values))[0]
    np.testing.assert_array_equal(np.isnan(found), values == fill)


@pytest.mark.parametrize("kind", ["clipped", "two levels", "rounded"])
def test_an_index_that_reaches_zero_keeps_it(tmp_path, rng, kind):
    ndvi = rng.normal(0.2, 0.3, (1, 40, 40))
    values = np.float32(
        {"clipped": ndvi.clip(0), "two levels": 0.5 * (ndvi > 0), "rounded": ndvi.round(2)}[kind]
    )
    np.testing.assert_array_equal(observed(write_raster(tmp_path / "ndvi.tif", values)), values)


@pytest.mark.parametrize("warped", [False, True])
@pytest.mark.parametrize(
    ("count", "dtype", "opaque"), [(3, "uint8", 255), (5, "float32", 255), (1, "uint16", 65535)]
)
def test_alpha_hides_pixels_and_is_no_band(tmp_path, rng, count, dtype, opaque, warped):
    values = rng.integers(1, 200, (count + 1, 20, 20)).astype(dtype)
    values[-1] = opaque * (np.arange(20) > 4)
    with rasterio.open(write_raster(tmp_path / "a.tif", values, photometric="minisblack"), "r+") as raster:
        raster.colorinterp = [ColorInterp.gray, *[ColorInterp.undefined] * (count - 1), ColorInterp.alpha]
    factor = 2 if warped else 1
    fine = write_raster(
        tmp_path / "dem.tif", np.ones((20 * factor,) * 2), TRANSFORM @ TRANSFORM.scale(1 / factor)
    )
    expected = np.where(values[-1] > 0, values[:-1], np.nan)
    np.testing.assert_array_equal(observed(tmp_path / "a.tif", fine)[:-1, ::factor, ::factor], expected)


def test_near_infrared_tagged_alpha_is_a_band(tmp_path, rng):
    values = rng.integers(1, 256, (4, 20, 20), np.uint8)
    values[3, :5] = 0
    path = write_raster(tmp_path / "naip.tif", values)
    with rasterio.open(path) as raster:
        assert raster.colorinterp[3] == ColorInterp.alpha
    np.testing.assert_array_equal(observed(path), values)


def test_the_tiles_of_two_undated_scenes_stay_apart(tmp_path, rng):
    scenes = dict(zip(("spring", "summer"), rng.integers(1, 999, (2, 3, 10, 20), np.int16)))
    files = [
        write_raster(tmp_path / f"{name}_{left}.tif", scenes[name][..., left : left + 10], beside(left))
        for name, left in (("spring", 0), ("summer", 10), ("summer", 0), ("spring", 10))
    ]
    np.testing.assert_array_equal(observed(*files), np.concatenate(list(scenes.values())))


def test_tiles_of_any_names_under_one_large_layer(tmp_path, rng):
    values = rng.integers(1, 999, (2, 10, 30), np.int16)
    files = [
        write_raster(tmp_path / "ndvi_west.tif", values[0, :, :12]),
        write_raster(tmp_path / "ndvi_east.tif", values[0, :, 10:20], beside(10)),
        write_raster(tmp_path / "dem.tif", values[1]),
    ]
    np.testing.assert_array_equal(observed(*files), values[..., :20])


def test_a_tiles_empty_margin_yields_to_its_neighbour(tmp_path, rng):
    values = rng.integers(1, 999, (4, 10, 30), np.uint16)
    west = values[..., :20].copy()
    west[..., 15:] = 0
    files = [
        write_raster(tmp_path / "west.tif", west, names=VARIABLES),
        write_raster(tmp_path / "east.tif", values[::-1, :, 12:], beside(12), names=VARIABLES[::-1]),
    ]
    np.testing.assert_array_equal(observed(*files), values)


def test_neighbouring_flights_of_different_days_are_one_image(tmp_path, rng):
    values = rng.integers(1, 250, (3, 10, 20), np.uint8)
    files = [
        write_raster(tmp_path / "m_4209301_nw_15_060_20190801.tif", values[..., :11]),
        write_raster(tmp_path / "m_4209301_ne_15_060_20190803.tif", values[..., 10:], beside(10)),
    ]
    np.testing.assert_array_equal(observed(*files), values)


def test_a_date_that_lacks_a_tile_is_a_gap(tmp_path):
    ones = np.ones((10, 10), np.float32)
    files = [
        write_raster(tmp_path / "T14TNT_20200501_B04.tif", ones),
        write_raster(tmp_path / "T14TPT_20200501_B04.tif", ones, beside(10)),
        write_raster(tmp_path / "T14TNT_20200601_B04.tif", ones),
    ]
    assert np.isnan(observed(*files)).mean(axis=(1, 2)).tolist() == [0, 0.5]


@pytest.mark.parametrize("stems", [("red", "nir"), ("B04_20200501", "B04_20200801")])
def test_other_bands_or_dates_of_another_place_are_refused(tmp_path, stems):
    files = [
        write_raster(tmp_path / f"{stem}.tif", np.ones((10, 10)), beside(left))
        for stem, left in zip(stems, (0, 500))
    ]
    with pytest.raises(InputError, match="no area in common"):
        observed(*files)


def test_an_empty_file_is_named(tmp_path):
    files = [
        str(write_raster(tmp_path / f"{name}.tif", np.full((9, 9), count, np.uint16), nodata=0))
        for name, count in (("B02", 5), ("B03", 0), ("B04", 5))
    ]
    with pytest.raises(InputError, match=r"B03\.tif has no valid pixel"):
        Imagery(files).check(Progress())
