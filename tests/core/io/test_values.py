import numpy as np
import pandas as pd
import pytest

from fairspace.errors import InputError
from fairspace.io.values import dates, is_blank, numbers


def column(text):
    return pd.Series(text.split("|"), name="c")


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ("3.850|980", [3850, 980]),
        ("12.400|3850", [12400, 3850]),  # In Spain, four digits have no mark.
        ("3.850|1.234.567", [3850, 1234567]),
        ("3.850|0.125", [3.85, 0.125]),
        ("3.850|4|5.120", [3.85, 4, 5.12]),
        ("3.850|12,5", [3850, 12.5]),
        ("1,292|645", [1292, 645]),
        ("1,292|0,5", [1.292, 0.5]),
        ("1,23,456.5|1,292", [123456.5, 1292]),
        ("1\u00a0234,5|1'234|\u22122,5e-1", [1234.5, 1234, -0.25]),
        ("2.5|3,25", [2.5, 3.25]),
        ("#DIV/0!|#WERT!|#¡VALOR!|#Н/Д|#N/A|Err:502|..|(D)|None|inf|7", [np.nan] * 10 + [7]),  # noqa: RUF001
    ],
)
def test_numbers_as_people_write_them(cells, expected):
    np.testing.assert_array_equal(numbers(column(cells), "t"), expected)


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ("1,292|2,500", "row 1, column c: '1,292' may be thousands or a decimal"),
        ("0.5|0,5|1.250", "row 3.*thousands or a decimal"),
        ("1.250|1,250", "thousands or a decimal"),
        ("1|12 5", "'12 5' is not a number"),
        ("1|12%", "not a number"),
        ("1|1.2.3", "not a number"),
        ("1|1_000", "not a number"),
    ],
)
def test_a_number_in_doubt_is_refused(cells, message):
    with pytest.raises(InputError, match=message):
        numbers(column(cells), "t")


def test_a_colour_or_a_class_called_none_is_not_blank():
    assert not is_blank(column("#1b7837|#ffffff|None|#1")).any()


DAYS = pd.date_range("2008-12-18", "2013-02-01", freq="16D")
MONTHS = pd.date_range("2001-01-01", "2012-12-01", freq="MS")


@pytest.mark.parametrize(
    ("days", "spelling"),
    [
        *((DAYS, spelling) for spelling in ("%Y%m%d", "%Y%m%d.0", "%Y_%m_%d", "%Y-%m-%dT23:30:00-05:00")),
        *((DAYS, spelling) for spelling in ("%d/%m/%Y", "%m/%d/%y 0:00", "%d.%m.%y", "%d-%b-%y", "%d%b%Y")),
        *((DAYS, spelling) for spelling in ("%A, %B %d, %Y", "A%Y%j", "%Y-%j", "%Y%m%dT103021", "%Y%m%d12")),
        (DAYS, "%Y_%m_%d_00000000000000000a1f"),
        *((MONTHS, spelling) for spelling in ("%Y%m", "%b-%y", "%Y-%m", "%m/%Y", "%B %Y", "%YM%m", "%Y %b")),
        *((MONTHS, spelling) for spelling in ("%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y")),
    ],
)
def test_dates_in_any_spelling_and_order(rng, days, spelling):
    days = days[rng.permutation(len(days))]
    assert dates(pd.Series(days.strftime(spelling)), "t").tolist() == days.tolist()


@pytest.mark.parametrize(
    "cell",
    [
        "43903",
        "43903.75",
        "1584057600000",
        "1.5840576E12",
        "1584057600",
        "13 de marzo de 2020",
        "13. März 2020",
        "March 13th, 2020",
        "2020年3月13日",
    ],
)
def test_other_ways_to_write_one_day(cell):
    assert dates(column(f"{cell}|"), "t").tolist() == [pd.Timestamp("2020-03-13"), pd.NaT]


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ("02/03/2020|04/03/2020", "day or the month first"),
        ("13/03/2020|03/14/2020", "day or the month first"),
        ("20/03/05|20/03/21|20/04/06", "year or the day first"),
        ("Mar-06|Mar-22|Apr-07", "a month and a year, or a month and a day"),
        ("2009-10|2010-11", "a month or a crop year"),
        ("200301|200401|200501", "a year and month, or a year, month and day"),
        ("2020-04-03|13/03/2020", "a spreadsheet may have swapped"),
        ("200313", "not a date"),
        ("10-Mar", "not a date"),
        ("2010.1", "not a date"),
        ("2020", "not a date"),
        ("2020-W10", "not a date"),
        ("2021-02-29", "not a date"),
        ("2021366", "not a date"),
    ],
)
def test_a_date_in_doubt_is_refused(cells, message):
    with pytest.raises(InputError, match=f"column c: .*{message}"):
        dates(column(cells), "t")
