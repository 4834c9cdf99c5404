from datetime import date

import numpy as np
import pytest
from scenes import write_raster

from fairspace.errors import InputError
from fairspace.io.bandnames import parse_bands, split_date
from fairspace.io.imagery import Imagery

DAYS = [date(2020, 6, 1), date(2020, 7, 17), date(2020, 8, 30)]


def bands_of(tmp_path, files, names=(None,), dates=None):
    paths = []
    for file in files:
        (tmp_path / file).parent.mkdir(exist_ok=True)
        paths.append(str(write_raster(tmp_path / file, np.ones((len(names), 2, 2)), names=names)))
    return [str(band) for band in Imagery(paths, dates).bands]


@pytest.mark.parametrize(
    "spelling",
    [
        "HLS.S30.T15TVG.{day:%Y%j}T17085{n}.v2.0.{band}",
        "HLS.L30.T15TVG.{day:%Y%j}.v1.4.{band}",
        "HLSS30.020_{band}_doy{day:%Y%j}_aid0001_15N",
        "LC0{mission}_L2SP_02{n}031_{day:%Y%m%d}_2020112{n}_02_T1_SR_{band}",
        "LC0{mission}_CU_016007_{day:%Y%m%d}_20210504_02_SR_{band}",
        "LC8027031{day:%Y%j}LGN0{n}_{band}",
        "T14TNT_{day:%Y%m%d}T17090{n}_{band}_10m",
        "{day}-00_00_{day}-23_59_Sentinel-2_L2A_{band}_(Raw)",
        "SENTINEL2A_{day:%Y%m%d}-10585{n}-123_L2A_T31TCJ_C_V2-2_FRE_{band}",
        "c_gls_{band}_{day:%Y%m%d}0000_GLOBE_V1.0.1",
        "MOD09A1.A{day:%Y%j}.h18v04.061.202100{n}035302.{band}",
        "{band}_{day:%Y%m%d}10302{n}",
        "{band}_{day:%Y.%m.%d}",
        "{band}_{day:%d%b%Y}",
        "{band} {day:%B %d, %Y}",
        "{band}_{day:%d-%m-%Y}",
        "{band}_{day:%m_%d_%Y}",
        "{band}_{day:%Y_%j}",
        "{band}_{day.year}_{day.month}_{day.day}",
        "S2A_14TNT_{day:%Y%m%d}_0_L2A/{band}",
    ],
)
def test_dates_in_file_names(tmp_path, spelling):
    files = [
        spelling.format(day=day, band=band, n=n, mission=8 + n % 2) + ".tif"
        for n, day in enumerate(DAYS)
        for band in ("B04", "B05")
    ]
    assert bands_of(tmp_path, files) == [f"{day} {band}" for day in DAYS for band in ("B04", "B05")]


@pytest.mark.parametrize(
    "spelling",
    [
        "{day:%Y%m%d}T102031_{day:%Y%m%d}T10250{n}_T32TN{letter}_{band}",
        "{collection}_{day:%Y%m%d}T102031_{day:%Y%m%d}T10250{n}_T32TNR_{band}",
        "LC08_04{n}034_{day:%Y%m%d}_{band}",
        "{collection}_LC09_044034_{day:%Y%m%d}_{band}",
        "S1A_IW_GRDH_1SDV_{day:%Y%m%d}T053012_{day:%Y%m%d}T053037_03282{n}_03CD3F_A1B{n}_{band}",
        "T15TVG_{day:%Y%m%d}T170851_{band}",
        "{day:%Y_%m_%d}_{band}",
        "X{day:%Y.%m.%d}_{band}",
        "{n}_{day}_{band}",
        "{band}_{day:%Y%m%d}",
        "{day}T10:00:0{n}.000Z {band}",
    ],
)
def test_dates_in_band_names(spelling):
    names = [
        spelling.format(day=day, band=band, n=n, letter="RST"[n], collection=1 + n % 2)
        for n, day in enumerate(DAYS)
        for band in ("SR_B4", "NDVI")
    ]
    expected = [f"{day} {band}" for day in DAYS for band in ("SR_B4", "NDVI")]
    assert [str(band) for band in parse_bands(names)] == expected


@pytest.mark.parametrize("spelling", ["ndvi_{:%Y_%m}", "ndvi_{:%Y%m}", "ndvi.{:%Y.%m}", "ndvi_{:%b_%Y}"])
def test_a_month_stands_for_its_first_day(tmp_path, spelling):
    files = [spelling.format(day) + ".tif" for day in DAYS]
    assert bands_of(tmp_path, files) == [f"{day.replace(day=1)} ndvi" for day in DAYS]


@pytest.mark.parametrize(
    "files",
    [
        ["lsat7_2000_10.tif", "lsat7_2000_11.tif", "lsat7_2000_20.tif"],  # Band numbers.
        ["ndvi_01-02-2020.tif", "ndvi_01-03-2020.tif"],  # Days or months.
        ["red_20240101.tif", "nir_20240102.tif"],  # When each was exported.
    ],
)
def test_numbers_that_need_not_be_dates_make_no_time_stack(tmp_path, files):
    assert not any(split_date(band)[0] and band[4] == "-" for band in bands_of(tmp_path, files))


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (["0_B4", "0_B8", "1_B4", "1_B8"], ["05 B4", "05 B8", "06 B4", "06 B8"]),
        (["B4", "B8", "B4_1", "B8_1"], ["05 B4", "05 B8", "06 B4", "06 B8"]),
        (["B4_1", "B4_2", "B8_1", "B8_2"], ["05 B4", "06 B4", "05 B8", "06 B8"]),
        (["red", "red", "nir", "nir"], ["05 red", "06 red", "05 nir", "06 nir"]),
        (["red_may", "nir_may", "red_june", "nir_june"], ["05 red", "05 nir", "06 red", "06 nir"]),
        ([None] * 4, ["05 band 1", "05 band 2", "06 band 1", "06 band 2"]),
    ],
)
def test_listed_dates_find_their_bands(tmp_path, names, expected):
    found = bands_of(tmp_path, ["stack.tif"], names, dates="2020-05-01; 2020/06/01,")
    assert [band[5:7] + band[10:] for band in found] == expected


def test_as_many_dates_as_files_and_as_bands(tmp_path):
    dates = "2020-05-01,2020-06-01"
    variables = bands_of(tmp_path, ["red.tif", "nir.tif"], [None, None], dates)
    assert variables == ["2020-05-01 red", "2020-06-01 red", "2020-05-01 nir", "2020-06-01 nir"]
    scenes = bands_of(tmp_path, ["may.tif", "june.tif"], ["red", "nir"], dates)
    assert scenes == ["2020-05-01 red", "2020-05-01 nir", "2020-06-01 red", "2020-06-01 nir"]
    assert bands_of(tmp_path, ["may.tif", "june.tif"], dates=dates) == [
        "2020-05-01 value",
        "2020-06-01 value",
    ]


def test_two_sensors_share_only_the_bands_that_agree(tmp_path):
    files = [
        f"HLS.{kind}.T15TVG.{day}.v2.0.{band}.tif"
        for kind, day in (("L30", 2020153), ("S30", 2020154))
        for band in ("B04", "B05")
    ]
    assert [band[11:] for band in bands_of(tmp_path, files)] == [
        "B04",
        "B05 of Landsat 8 or 9",
        "B04",
        "B05 of Sentinel-2",
    ]


def test_dates_from_a_table_under_a_dated_title(tmp_path):
    listing = tmp_path / "dates.csv"
    listing.write_text(
        "Exported,2021-05-20\n\nband,date,id\n1,2020-05-01,4417\n2,2020-06-01,4418\n", encoding="utf-8"
    )
    assert bands_of(tmp_path, ["ndvi.tif"], [None, None], str(listing)) == [
        "2020-05-01 ndvi",
        "2020-06-01 ndvi",
    ]


def test_a_suppliers_status_word_does_not_split_a_variable(tmp_path):
    files = [
        f"PRISM_{variable}_{status}_4kmD2_{day:%Y%m%d}_bil.tif"
        for variable in ("ppt", "tmax")
        for status, day in zip(("stable", "stable", "provisional"), DAYS)
    ]
    assert {band[11:] for band in bands_of(tmp_path, files)} == {
        "PRISM_ppt_4kmD2_bil",
        "PRISM_tmax_4kmD2_bil",
    }


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_dates_from_a_text_file(tmp_path, encoding):
    listing = tmp_path / "dates.txt"
    listing.write_text('date de récolte\r\n"2020-05-01"\r\n"2020-06-01"\r\n', encoding=encoding)
    found = bands_of(tmp_path, ["ndvi.tif"], [None, None], str(listing))
    assert found == ["2020-05-01 ndvi", "2020-06-01 ndvi"]


@pytest.mark.parametrize(
    "dates",
    [
        "2020-05-13 2020-06-01",
        "20200513 20200601",
        "13/05/2020;01/06/2020",
        "13 May 2020, 1 Jun 2020",
        "A2020134,A2020153",
    ],
)
def test_spellings_of_listed_dates(tmp_path, dates):
    assert bands_of(tmp_path, ["ndvi.tif"], [None, None], dates) == ["2020-05-13 ndvi", "2020-06-01 ndvi"]


@pytest.mark.parametrize(
    ("dates", "message"),
    [
        ("01/02/2020,01/03/2020", "01/02/2020"),
        ("2020-05-01,2020-13-01", "2020-13-01"),
        ("2020-05-01,2020-06-01,2020-07-01", "lists 3 dates.*has 2 band"),
        ("nowhere.txt", "nor a text file"),
    ],
)
def test_bad_dates_are_refused(tmp_path, dates, message):
    with pytest.raises(InputError, match=message):
        bands_of(tmp_path, ["ndvi.tif"], [None, None], dates)
