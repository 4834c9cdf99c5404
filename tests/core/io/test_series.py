from datetime import date

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
from scenes import needs_data

from benchmarks.datasets import DATA
from fairspace.bands import Band
from fairspace.errors import InputError
from fairspace.io.series import read_series, read_series_table

DAYS = [date(2021, 5, 1), date(2021, 6, 10), date(2021, 7, 20), date(2021, 8, 29)]
LISTED = ",".join(map(str, DAYS))
NAMINGS = {
    "dated": lambda period, day, band: f"{day} {band}",
    "Sentinel-2": lambda period, day, band: f"{day:%Y%m%d}T170851_{day:%Y%m%d}T171502_T14TPT_{band}",
    "Landsat": lambda period, day, band: f"LC08_031027_{day:%Y%m%d}_{band}",
    "t": lambda period, day, band: f"t{period + 1:02}_{band}",
    "counted before": lambda period, day, band: f"{period}_{band}",
    "counted after": lambda period, day, band: f"{band}_{period}" if period else band,
}


@pytest.mark.parametrize("naming", NAMINGS)
@pytest.mark.parametrize("cloud", [np.nan, -9999, -999, 0])
def test_a_series_under_any_names(tmp_path, rng, naming, cloud):
    values = rng.integers(200, 3000, (4, 2, 30)).astype(float)
    values[1, :, :6] = (values[0, :, :6] + values[2, :, :6]) / 2
    stored = values.copy()
    stored[1, :, :6] = cloud
    columns = {
        NAMINGS[naming](period, day, band): stored[period, number]
        for period, day in enumerate(DAYS)
        for number, band in enumerate(["B1", "B11"])
    }
    others = {"class_1": 1, "class_2": 2, "crop_2021_06": 3, "seen 2021-06-01": "yes"}
    pd.DataFrame(others | dict(sorted(columns.items()))).to_csv(tmp_path / "t.csv")
    is_numbered = naming in ("t", "counted before", "counted after")
    table = read_series_table(str(tmp_path / "t.csv"), dates=LISTED if is_numbered else None)
    found = {(band.day, band.name): row for band, row in zip(table.bands, table.values)}
    expected = [(day, band) for day in DAYS for band in ("B1", "B11")]
    assert sorted(found) == expected
    np.testing.assert_allclose([found[key] for key in expected], values.reshape(8, 30), rtol=1e-6)


def test_every_row_is_kept_in_order(tmp_path):
    text = "id,2021-05-01 red,2021-06-01 red\n07,0.5,\n03,,\n12.10,0.25,0.75\n"
    (tmp_path / "t.csv").write_text(text, encoding="utf-8")
    table = read_series_table(str(tmp_path / "t.csv"))
    assert table.frame["id"].tolist() == ["07", "03", "12.10"]
    np.testing.assert_array_equal(table.values, [[0.5, np.nan, 0.25], [0.5, np.nan, 0.75]])


def test_samples_of_one_image(tmp_path):
    frame = pd.DataFrame({"B4": [400], "B8": [3000], "landcover": [1], "random": [0.5]})
    assert [band.name for band in read_series(frame, "t")[0]] == ["B4", "B8"]
    frame.to_csv(tmp_path / "t.csv", index=False)
    table = read_series_table(str(tmp_path / "t.csv"), undated=[Band("B08"), Band("B04")])
    assert table.values.tolist() == [[3000], [400]]


def test_numbered_periods_take_the_dates_of_the_model(tmp_path):
    pd.DataFrame({f"t{period}_red": [period] for period in range(4)}).to_csv(tmp_path / "t.csv")
    bands = [Band("red", day, declared=True) for day in DAYS]
    assert read_series_table(str(tmp_path / "t.csv"), undated=bands).bands == bands
    with pytest.raises(InputError, match="The model has 3 dates"):
        read_series_table(str(tmp_path / "t.csv"), undated=bands[:3])


def test_dates_must_match_the_periods():
    with pytest.raises(InputError, match=r"lists 4 dates.*2 periods"):
        read_series(pd.DataFrame({"t1_red": [1], "t2_red": [2]}), "t", LISTED)


@needs_data
def test_a_published_table_reads_as_it_is():
    path = DATA / "series" / "emmet_2021.csv.gz"
    table = read_series_table(str(path))
    assert isinstance(table.frame, gpd.GeoDataFrame)
    np.testing.assert_allclose(table.values.T, pd.read_csv(path).iloc[:, 3:], rtol=1e-6)
