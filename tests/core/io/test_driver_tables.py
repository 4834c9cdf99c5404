import gzip

import numpy as np
import pandas as pd
import pytest
from scenes import needs_data

from benchmarks.datasets import DATA
from fairspace.errors import InputError
from fairspace.io.yieldtables import YearlyTable, read_drivers
from fairspace.progress import Progress

CLEAN = "fips,date,rain,heat\n01001,2020-02-29,1234.5,-0.25\n01001,2020-03-13,,7\n17003,2020-03-13,2,8\n"
VARIANTS = {
    "semicolons": "fips;date;rain;heat\n01001;29.02.2020;1.234,5;-0,25\n01001;13.03.2020;;7\n17003;13.03.2020;2;8\n",
    "title and gaps": "\ufeffRain, by county\r\n\r\n" + CLEAN.replace("\n", "\r\n,,,\r\n") + "Source: us\r\n",
    "tabs and capitals": CLEAN.replace(",", "\t").replace("fips", " FIPS ").replace("date", "Date"),
    "lost zeros": CLEAN.replace("01001", "1001.0").replace("1234.5", '"1,234.5"').replace(",,", ",NA,"),
    "month first": CLEAN.replace("2020-02-29", "2/29/2020 0:00").replace("2020-03-13", "3/13/20"),
    "words": CLEAN.replace("2020-02-29", "29 Feb 2020").replace("2020-03-13", '"March 13, 2020"'),
    "serial": CLEAN.replace("2020-02-29", "43890").replace("2020-03-13", "43903").replace(",,", ",-9999,"),
    "year and day": CLEAN.replace("date", "Year,DOY")
    .replace("2020-02-29", "2020,60")
    .replace("2020-03-13", "2020,73"),
    "year, month, day": CLEAN.replace("date", "year,month,day")
    .replace("2020-02-29", "2020,Feb,29")
    .replace("2020-03-13", "2020,3,13"),
    "thousands everywhere": "fips;date;rain;heat\n1.001;29.02.2020;1.234,5;-0,25\n1.001;13.03.2020;;7\n17 "
    "003;13.03.2020;2;8\n",
    "repeated": CLEAN + CLEAN,
}
EXPECTED = {("1001", 2020, 60): [1234.5, -0.25], ("1001", 2020, 73): [-1, 7], ("17003", 2020, 73): [2, 8]}


def drivers(path):
    values = read_drivers(str(path), "fips", [], Progress()).values.fillna(-1)
    return dict(zip(values.index, values.to_numpy().tolist()))


@pytest.mark.parametrize("text", [CLEAN, *VARIANTS.values()], ids=["clean", *VARIANTS])
def test_a_table_as_people_save_it(tmp_path, text):
    (tmp_path / "t.csv").write_bytes(text.encode())
    assert drivers(tmp_path / "t.csv") == EXPECTED


def test_excel_and_gzip(tmp_path):
    (tmp_path / "t.csv.gz").write_bytes(gzip.compress(CLEAN.encode()))
    pd.read_csv(tmp_path / "t.csv.gz", parse_dates=["date"]).to_excel(
        tmp_path / "t.xlsx", index=False, startrow=2
    )
    assert drivers(tmp_path / "t.csv.gz") == drivers(tmp_path / "t.xlsx") == EXPECTED


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN + "17003,2020-03-13,3,8\n", "id 17003, year 2020, day 73"),
        (CLEAN.replace("-0.25", "warm"), "row 2, column heat: 'warm' is not a number"),
        (
            CLEAN.replace("2020-02-29", "02/03/2020"),
            "row 2, column date: '02/03/2020' may have the day or the month first",
        ),
        (CLEAN.replace("2020-02-29", "2021-02-29"), "is not a date"),
        (CLEAN.replace(",2,8", ",2,5,8"), "line 4 has more cells"),
        (CLEAN.replace("heat", "Rain"), "two columns named"),
        ("fips,date,rain\n", "no rows of data"),
    ],
)
def test_what_is_ambiguous_or_wrong_is_named(tmp_path, text, message):
    (tmp_path / "t.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        drivers(tmp_path / "t.csv")


@needs_data
@pytest.mark.parametrize(
    ("file", "key", "value"), [("yield_2020", ("1001", 2020), 156.6), ("acres_2017", ("1011", 2017), 1292)]
)
def test_quick_stats_exports_untouched(file, key, value):
    progress = Progress()
    path = DATA / "yield" / f"quickstats_{file}.csv"
    table = YearlyTable.read(str(path), "fips", progress)
    yields = table.yields("Value", progress)
    raw = pd.read_csv(path)
    assert yields.loc[key] == value
    assert table.spellings[key[0]] == "0" + key[0]
    assert len(yields) == np.sum(
        raw["County ANSI"].notna() & ~raw["Value"].astype(str).str.contains("(D)", regex=False)
    )
    assert progress.messages
