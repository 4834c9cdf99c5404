"""Imagery against a model, of which only what it remembers of its training imagery is made here."""

from datetime import date
from itertools import count, permutations
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scenes import TRANSFORM, needs_data, patchwork, read, write_raster
from stacks import whole

from benchmarks.datasets import DATA
from fairspace.bands import Band
from fairspace.classify.matching import describe_imagery, match_imagery, match_series
from fairspace.errors import InputError
from fairspace.io.bandnames import parse_bands
from fairspace.io.imagery import Imagery
from fairspace.options.imagery import Matching
from fairspace.progress import Progress

NAMES = ["B02", "B03", "B04", "B08"]
SPECTRA = np.array([[400, 700, 500, 3800], [900, 1200, 1300, 2900], [1500, 1700, 2100, 2600]])
SENTINEL = ["B01", "B02", "B03", "B04", "B05", "B06", "B07", "B08", "B8A", "B09", "B10", "B11", "B12"]


def scene(seed):
    rng = np.random.default_rng(seed)
    values = SPECTRA[patchwork(48, 4, 3, rng) - 1] + rng.normal(0, 80, (48, 48, 4))
    return values.transpose(2, 0, 1).astype(np.float32)


def dated(year, months=(5, 6, 7), names=NAMES):
    return [f"{date(year, month, 15)} {name}" for month in months for name in names]


@pytest.fixture
def saved(tmp_path):
    """Saves values as one file with these band names or, given `stems`, as a file for each band."""
    numbers = count()

    def save(values, names=None, stems=None):
        folder = tmp_path / str(next(numbers))
        folder.mkdir()
        if stems:
            paths = [write_raster(folder / f"{stem}.tif", band) for stem, band in zip(stems, values)]
        else:
            paths = [write_raster(folder / "stack.tif", values, names=names)]
        return Imagery([str(path) for path in paths])

    return save


@pytest.fixture(params=["format 3", "format 2"])
def model_of(request):
    def describe(imagery):
        values, valid = imagery.read(whole(imagery))
        sample = values[:, valid].T
        about = {"pixel_metres": 30, "area": {"crs": None}}
        if request.param == "format 3":
            about["imagery"] = describe_imagery(sample, imagery.bands)
        encoder = SimpleNamespace(mean=sample.mean(axis=0), deviation=sample.std(axis=0))
        return SimpleNamespace(bands=imagery.bands, encoder=encoder, halo=0, about=about)

    return describe


def matched(imagery, model, progress=None, **said):
    """The imagery's values as the model's bands."""
    matrix = match_imagery(imagery, model, Matching(**said), progress or Progress())
    values, _ = imagery.read(whole(imagery))
    return values if matrix is None else np.tensordot(matrix, values, axes=1)


@pytest.mark.parametrize(
    "change",
    [
        lambda values: values + 1000,
        lambda values: values + 2000,
        lambda values: values / 1e4,
        lambda values: values * 10,
        lambda values: values * 2,
        lambda values: (values / 1e4 + 0.2) / 2.75e-5,  # Landsat's Collection 2 counts.
        lambda values: values / 12,  # Stretched to bytes.
        lambda values: values * np.float32([1, 1, 1, 1e-4])[:, None, None],
    ],
)
def test_other_units_are_refused_either_way(saved, model_of, change):
    plain = scene(1)
    other = change(scene(2))
    for trained, given in ((plain, other), (other, plain)):
        model = model_of(saved(trained, NAMES))
        with pytest.raises(InputError, match="--any-values"):
            matched(saved(given, NAMES), model)
        assert (matched(saved(given, NAMES), model, any_values=True) == given).all()


def test_an_offset_is_found_in_reflectance_and_on_the_later_dates_alone(saved, model_of):
    months = range(1, 9)
    model = model_of(saved(np.tile(scene(1), (8, 1, 1)) / 1e4, dated(2021, months)))
    values = np.tile(scene(2), (8, 1, 1)) / 1e4
    values[-12:] += 0.1
    with pytest.raises(InputError, match=r"higher .* offset of 1000"):
        matched(saved(values, dated(2022, months)), model)


def test_a_table_of_series_is_checked_alike(saved, model_of):
    model = model_of(saved(np.tile(scene(1), (3, 1, 1)), dated(2021)))
    values = np.tile(scene(2), (3, 1, 1)).reshape(12, -1)[::-1]
    values[:, 0] = np.nan
    table = SimpleNamespace(bands=parse_bands(dated(2022)[::-1]), values=values)
    assert (match_series(table, "a.csv", model, Matching(), Progress()) == np.eye(12)[::-1]).all()
    table.values += 1000
    with pytest.raises(InputError, match=r"table a\.csv has values higher"):
        match_series(table, "a.csv", model, Matching(), Progress())


@pytest.mark.parametrize("spectrum", SPECTRA)
def test_a_clip_of_one_field_is_mapped(saved, model_of, rng, spectrum):
    values = rng.normal(spectrum, 80, (9, 9, 4)).T.astype(np.float32)
    assert (matched(saved(values, NAMES), model_of(saved(scene(1), NAMES))) == values).all()


def test_an_offset_on_one_tile_is_found(tmp_path, saved, model_of):
    tiles = [
        str(
            write_raster(
                tmp_path / f"{n}.tif",
                scene(n) + offset,
                TRANSFORM @ TRANSFORM.translation(48 * n, 0),
                names=NAMES,
            )
        )
        for n, offset in enumerate((0, 0, 1000, 0))
    ]
    with pytest.raises(InputError, match=r"tile .*2\.tif has values higher"):
        matched(Imagery(tiles), model_of(saved(scene(9), NAMES)))


def test_a_stored_model_that_never_saw_the_band_tagged_alpha(saved, model_of):
    values = (scene(1) / 20).astype(np.uint8)
    model = model_of(saved(values[:3]))
    model.about.pop("imagery", None)
    assert (matched(saved(values), model) == values[:3]).all()


def test_dates_under_cloud_are_named_and_a_season_of_them_is_refused(saved, model_of):
    values = np.tile(scene(1), (3, 1, 1))
    model = model_of(saved(values, dated(2020)))
    values[8:] = np.nan
    progress = Progress()
    matched(saved(values, dated(2021)), model, progress)
    assert "1 of the model's 3 dates have no clear image within 23 days: 2021-07-15" in progress.messages[-1]
    values[4:] = np.nan
    with pytest.raises(InputError, match="2 of the model's 3 dates"):
        matched(saved(values, dated(2021)), model)
    cloudy = saved(values, dated(2020))
    matched(cloudy, model_of(cloudy))


def test_kelvin_for_celsius_is_refused_but_a_dry_year_is_not(saved, model_of, rng):
    weather = np.stack([rng.normal(24, 3, (20, 20)), rng.gamma(2, 40, (20, 20))])
    model = model_of(saved(weather, ["tmax", "rain"]))
    matched(saved(weather * [[[1.2]], [[0.02]]], ["tmax", "rain"]), model)
    with pytest.raises(InputError, match="kelvin"):
        matched(saved(weather + np.array([[[273.15]], [[0]]]), ["tmax", "rain"]), model)


@pytest.mark.parametrize("seed", range(5))
def test_an_ordinary_next_year_is_mapped(saved, model_of, seed):
    rng = np.random.default_rng(seed)
    values = scene(seed + 10) * rng.uniform(0.7, 1.4, (4, 1, 1)) + rng.uniform(-100, 400)
    model = model_of(saved(scene(1), NAMES))
    for names in (NAMES, None):
        np.testing.assert_allclose(matched(saved(values, names), model), values, rtol=1e-6)


@pytest.mark.parametrize(
    ("trained", "same", "other"),
    [
        ("T14_B02 T14_B03 T14_B04 T14_B08", "x_B8 x_B4 x_B3 x_B2", "T14_B12 T14_B11 T14_B04 T14_B03"),
        ("a_blue a_green a_red a_nir", "b_nir b_red b_green b_blue", "b_blue b_green b_red b_swir1"),
        (
            "ls_2000_10 ls_2000_20 ls_2000_30 ls_2000_40",
            "p_40 p_30 p_20 p_10",
            "ls_2001_20 ls_2001_30 ls_2001_40 ls_2001_50",
        ),
        ("band1 band2 band3 band4", "sr_band4 sr_band3 sr_band2 sr_band1", "band5 band6 band7 band9"),
    ],
)
def test_band_files_are_matched_by_their_names(saved, model_of, trained, same, other):
    model = model_of(saved(scene(1), stems=trained.split()))
    assert (matched(saved(scene(2)[::-1], stems=same.split()), model) == scene(2)).all()
    with pytest.raises(InputError, match="Give the same bands"):
        matched(saved(scene(2), stems=other.split()), model)
    assert (matched(saved(scene(2), stems=other.split()), model, by_position=True) == scene(2)).all()


def test_files_of_meaningless_names_go_by_position(saved, model_of):
    model = model_of(saved(scene(1), stems=["one", "two", "three", "four"]))
    progress = Progress()
    assert (
        matched(saved(scene(2), stems=["un", "deux", "trois", "quatre"]), model, progress) == scene(2)
    ).all()
    assert "by position: un as one, deux as two" in progress.messages[0]


@pytest.mark.parametrize("order", [[2, 1, 0, 3], [3, 2, 1, 0], [3, 0, 1, 2]])
def test_nameless_bands_in_another_order_are_refused(saved, model_of, order):
    for names in (NAMES, None):
        with pytest.raises(InputError, match="fit the model's in the order"):
            matched(saved(scene(2)[order]), model_of(saved(scene(1), names)))


def test_the_same_band_numbers_of_another_sensor_are_refused(saved, model_of):
    landsat_8 = saved(scene(1), stems=[f"LC08_L2SP_027031_20200601_SR_B{n}" for n in range(2, 6)])
    model = model_of(landsat_8)
    model.about["imagery"] = describe_imagery(scene(1).reshape(4, -1).T, landsat_8.bands)
    matched(saved(scene(2), stems=[f"LC09_L2SP_027031_20220601_SR_B{n}" for n in range(2, 6)]), model)
    with pytest.raises(InputError, match="from Landsat 4 to 7"):
        matched(saved(scene(2), stems=[f"LE07_L2SP_027031_20100601_SR_B{n}" for n in range(2, 6)]), model)


def test_the_year_is_named_and_can_be_chosen(saved, model_of):
    years = {year: np.tile(scene(year), (3, 1, 1)) for year in (2019, 2020, 2021)}
    model = model_of(saved(years[2019], dated(2019)))
    names = [name for year in years for name in dated(year)]
    for year, expected in ((None, 2021), (2020, 2020)):
        progress = Progress()
        values = matched(saved(np.concatenate(list(years.values())), names), model, progress, year=year)
        np.testing.assert_allclose(values, years[expected], atol=15)
        assert f"ends in July {expected}. The imagery covers 2019, 2020, 2021" in progress.messages[-1]
    with pytest.raises(InputError, match="only in 2020"):
        matched(saved(years[2020], dated(2020)), model, year=2021)


def test_the_date_of_a_constant_layer_is_no_part_of_the_season(saved, model_of):
    values = np.concatenate([np.tile(scene(1), (3, 1, 1)), scene(2)[:1]])
    model = model_of(saved(values, [*dated(2019), "2024-01-05 dem"]))
    np.testing.assert_allclose(
        matched(saved(values, [*dated(2021), "2024-01-05 dem"]), model), values, rtol=1e-5
    )


def test_another_years_dates_are_aligned_by_day_of_year(saved, model_of):
    model = model_of(saved(np.full((2, 2, 2), 0.5), ["2018-06-11 ndvi", "2018-07-01 ndvi"]))
    later = np.float32([0.2, 0.4, 0.8])[:, None, None] * np.ones((2, 2))
    imagery = saved(later, ["2022-06-01 NDVI", "2022-06-21 NDVI", "2022-07-01 NDVI"])
    assert matched(imagery, model)[:, 0, 0] == pytest.approx([0.3, 0.8])


@pytest.mark.parametrize("months", [(1, 2), (3, 10), (6,)])
def test_imagery_that_misses_the_season_is_refused(saved, model_of, months):
    model = model_of(saved(np.tile(scene(1), (8, 1, 1)), dated(2020, range(3, 11))))
    with pytest.raises(InputError, match=r"same season|dates like the model's"):
        matched(saved(np.tile(scene(2), (len(months), 1, 1)), dated(2021, months)), model)


@pytest.mark.parametrize(
    ("stored", "names"),
    [
        (
            [
                Band(f"2020{m}15T102500_T32TNR_{b}", date(2020, int(m), 15), True)
                for m in ("05", "06")
                for b in "xy"
            ],
            [f"2020{m}15T102031_2020{m}15T102500_T32TNR_{b}" for m in ("05", "06") for b in "xy"],
        ),
        (
            [Band(f"{b}_2020_{m}", None, True) for m in ("05", "06") for b in "xy"],
            [f"{b}_2020_{m}" for m in ("05", "06") for b in "xy"],
        ),
        ([Band("B04"), Band("B05"), Band("B04 (2)"), Band("B05 (2)")], dated(2020, (5, 6), ["B04", "B05"])),
    ],
)
def test_a_stored_model_whose_names_are_now_read_as_dates(saved, model_of, stored, names):
    model = model_of(saved(scene(1), names))
    model.bands = stored
    assert (matched(saved(scene(1), names), model) == scene(1)).all()


@needs_data
@pytest.mark.parametrize("chosen", [SENTINEL, NAMES, NAMES[:3], NAMES[2:]])
def test_real_dates_are_never_refused_and_their_offset_always_is(saved, model_of, chosen):
    rows = [SENTINEL.index(name) for name in chosen]
    scenes = {
        path.stem[-5:]: read(path)[rows] * 1e4 for path in sorted((DATA / "slovenia").glob("s2_l1c_*.tif"))
    }
    models = {day: model_of(saved(values, chosen)) for day, values in scenes.items()}
    plain = {day: saved(values, chosen) for day, values in scenes.items()}
    for trained, given in permutations(scenes, 2):
        matched(plain[given], models[trained])
    for trained, given in permutations(("07-11", "08-30", "09-09"), 2):
        matched(saved(scenes[given]), models[trained])
        with pytest.raises(InputError, match="offset"):
            matched(saved(scenes[given] + 1000, chosen), models[trained])


@needs_data
def test_real_years_are_never_refused(saved, model_of):
    emmet = []
    for year in (2021, 2022, 2023):
        table = pd.read_csv(DATA / "series" / f"emmet_{year}.csv.gz").iloc[:, 3:]
        emmet.append(saved(table.to_numpy().T.reshape(-1, 47, 53), list(table)))
    timeline = np.array((DATA / "mato_grosso" / "timeline").read_text(encoding="utf-8").split())
    variables = ("blue", "red", "nir", "mir", "evi", "ndvi")
    stack = np.stack([read(DATA / "mato_grosso" / f"{name}.tif") for name in variables], axis=1)
    mato_grosso = []
    for year in (2008, 2010, 2012):
        season = (timeline >= f"{year}-09") & (timeline < f"{year + 1}-09")
        names = [f"{day} {name}" for day in timeline[season] for name in variables]
        mato_grosso.append(saved(stack[season].reshape(-1, *stack.shape[2:]), names))
    for trained, given in (*permutations(emmet, 2), *permutations(mato_grosso, 2)):
        assert len(matched(given, model_of(trained))) == len(trained.bands)
