"""One table, saved in any of the ways in which analysts have it, reads the same."""

import csv
import gzip
import io

import numpy as np
import openpyxl
import pandas as pd
import pyogrio
import pytest

from fairspace.errors import InputError
from fairspace.io.tables import column_named, read_table, write_table
from fairspace.io.values import dates, numbers
from fairspace.notes import notes_to
from fairspace.progress import Progress

NAMES = ["Côte-d'Or", "Isère", "Rhône", "Finistère", "Ain, nord", "Hérault"]
ABOVE = [
    [],
    [["Yields by county"], []],
    [["Exported by:", "office"], ["Rows:", "40"], []],
    [["# a remark, with a comma"]],
    [["Place", "Place", "Time", "Measures", "Measures"]],
]
BELOW = [
    [],
    [["Total", "", "", "12", "99"]],
    [["", "Grand Total", "", "12", "99"], [], ["Source: the ministry", "2020"]],
    [["Average", "", "", "12", "99"], ["* provisional"]],
]


def harvests(rng, rows=40):
    rain = np.round(rng.gamma(1, 400, rows), 1)
    rain[rng.choice(rows, 3)] = np.nan
    return pd.DataFrame(
        {
            "code": [f"{code:05}" for code in rng.integers(1001, 20_000, rows)],
            "name": np.resize(NAMES, rows),
            "date": pd.Timestamp("2019-01-01") + pd.to_timedelta(rng.integers(0, 900, rows), "D"),
            "rain": rain,
            "kg": rng.integers(30, 400, rows) * 10.0,
        }
    )


def saved_at_random(table, folder, rng):
    def any_of(options):
        return options[rng.integers(len(options))]

    separator = any_of(",;\t")
    decimal, thousands = any_of([(".", ""), (".", ","), (",", ""), (",", "."), (",", "\u00a0")])
    blank = any_of(["", "NA", "#N/A", "#DIV/0!", "#VALEUR!"])
    spelling = any_of(["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%y", "%Y%m%d", "%d %b %Y"])
    marks = str.maketrans({".": decimal, ",": thousands})
    rows = [
        [
            code,
            name,
            day.strftime(spelling),
            blank if np.isnan(rain) else f"{rain:,.1f}".translate(marks),
            f"{kg:,.0f}".translate(marks),
        ]
        for code, name, day, rain, kg in table.itertuples(index=False)
    ]
    header = [any_of([str.upper, str.lower, "{} ".format])(name) for name in table.columns]
    units = any_of([[], [["", "", "", "mm", "kg/ha"]]])
    between = any_of([[], [[]], [header], [["Rhône Total", "", "", "5", "6"]]])
    lines = [*any_of(ABOVE), header, *units, *rows[:9], *between, *rows[9:], *any_of(BELOW)]

    path = folder / any_of(["t.csv", "t.txt", "t.CSV", "t.csv.gz", "t.xlsx"])
    if path.suffix == ".xlsx":
        book = openpyxl.Workbook()
        book.active.title = "Notes"
        book.active.append(["About", "This file"])
        book.active.append(["Made", "today"])
        sheet = book.create_sheet("Data")
        for line in lines:
            sheet.append(line)
        book.save(path)
        return path
    text = io.StringIO()
    quoting = any_of([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    csv.writer(text, delimiter=separator, quoting=quoting, lineterminator=any_of(["\n", "\r\n"])).writerows(
        lines
    )
    data = text.getvalue().encode(any_of(["utf-8", "utf-8-sig", "utf-16", "cp1252"]))
    path.write_bytes(gzip.compress(data) if path.suffix == ".gz" else data)
    return path


@pytest.mark.parametrize("seed", range(40))
def test_one_table_saved_at_random(tmp_path, seed):
    rng = np.random.default_rng(seed)
    expected = harvests(rng)
    path = str(saved_at_random(expected, tmp_path, rng))
    table = read_table(path, typed_except=["code"] if seed % 2 else None)
    code, name, day, rain, kg = (table[column_named(table, name)] for name in expected.columns)
    assert code.tolist() == expected["code"].tolist()
    assert name.tolist() == expected["name"].tolist()
    assert dates(day, path).tolist() == expected["date"].tolist()
    np.testing.assert_array_equal(numbers(rain, path), expected["rain"])
    np.testing.assert_array_equal(numbers(kg, path), expected["kg"])


@pytest.fixture
def saved(tmp_path):
    def save(text, encoding="utf-8"):
        (tmp_path / "t.csv").write_bytes(text.encode(encoding))
        return str(tmp_path / "t.csv")

    return save


@pytest.mark.parametrize("typed_except", [None, []])
@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("id;a\n1;3.850\n2;980\n", [3850, 980]),
        ("id,a\n1,3.850\n2,980\n", [3850, 980]),
        ("id,a\n1,3.850\n2,4.100\n", [3.85, 4.1]),
        ('a,b\n"36,536",0.25\n', [36536]),
        ("a;b\n36.536;0,25\n", [36536]),
        ("a;b\n36,536;0,25\n", [36.536]),
        ("a;b\n46.123;0,25\n46.12;1\n", [46.123, 46.12]),
        ("id,a\n" + "1,3.850\n" * 400 + "2,980\n", [3850] * 400 + [980]),
        ("id,a\n" + "1,0.5\n" * 400 + '2,"1,234.5"\n', [0.5] * 400 + [1234.5]),
    ],
    ids=range(9),
)
def test_the_table_settles_what_a_mark_means(saved, text, expected, typed_except):
    assert numbers(read_table(saved(text), typed_except)["a"], "t").tolist() == expected


@pytest.mark.parametrize("typed_except", [None, []])
@pytest.mark.parametrize(
    "text",
    ["id;a\n1;3.850\n2;4.100\n", "lat;a\n46.25;3.850\n", "b,a\n0.5,3.850\n1,980\n", "id\ta\n1\t3,850\n"],
)
def test_a_mark_that_nothing_settles_is_refused(saved, text, typed_except):
    with pytest.raises(InputError, match=r"row 2, column a.*thousands or a decimal"):
        numbers(read_table(saved(text), typed_except)["a"], "t")


@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        ("cp1252", ["Maíz", "Caña", "Algodón"]),
        ("cp1250", ["Żyto", "Jęczmień", "Łąka"]),
        ("cp1251", ["Пшеница", "Кукуруза", "Ячмень"]),
        ("gbk", ["玉米", "小麦", "水稻"]),
        ("utf-16-le", ["Maïs", "Blé"]),
    ],
)
def test_excel_saves_in_the_code_page_of_its_country(saved, encoding, names):
    filler = "1,other\n" * 40_000 * (encoding == "cp1252")
    path = saved(f"id,crop\n{filler}" + "".join(f"1,{name}\n" for name in names), encoding)
    assert read_table(path)["crop"].tolist()[-len(names) :] == names


def test_totals_are_left_out_and_logged_but_names_are_not_totals(saved):
    progress = Progress()
    with notes_to(progress):
        table = read_table(
            saved("class,kind,ha\nTotal loss,TOTAL,1\nMean rain,TOTAL,2\nRye,TOTAL,3\nTotal,,6\n")
        )
    assert table["ha"].tolist() == ["1", "2", "3"]
    assert "1 row(s) of totals" in progress.messages[0]


def test_details_above_a_table_of_two_columns(saved):
    table = read_table(saved("Exported:,today\nRows:,2\n\nid,kg\n1,5\n2,6\n"))
    assert table.to_dict("list") == {"id": ["1", "2"], "kg": ["5", "6"]}


def test_names_that_are_only_alike_stay_apart(saved):
    table = read_table(saved("B11,B1_1\n1,2\n"))
    assert [column_named(table, name) for name in ("b11", "b1_1")] == ["B11", "B1_1"]


@pytest.mark.parametrize("end", ["17003,2020", "170", '17003,2020,"Bo', "17003,2020,Bond,5\n" + "\0" * 64])
def test_a_table_cut_short_is_refused(saved, end):
    with pytest.raises(InputError, match="cut short"):
        read_table(saved("fips,year,name,kg\n17001,2019,Adams,3\n17001,2020,Adams,4\n" + end))


def test_sheets_are_named_where_several_could_be_meant(tmp_path):
    with pd.ExcelWriter(tmp_path / "t.xlsx") as book:
        for year in (2019, 2020):
            pd.DataFrame({"year": [year], "kg": [3.851]}).to_excel(book, sheet_name=str(year), index=False)
    with pytest.raises(InputError, match=r"same columns.*layername=2019"):
        read_table(str(tmp_path / "t.xlsx"))
    assert read_table(f"{tmp_path / 't.xlsx'}|layername=2020").to_numpy().tolist() == [["2020", "3.851"]]


def test_merged_cells_and_numbers_typed_as_text(tmp_path):
    book = openpyxl.Workbook()
    for row in (["county", "year", "t"], ["Adams", 2019, 3.851], [None, 2020, "4,5"]):
        book.active.append(row)
    book.active.merge_cells("A2:A3")
    book.save(tmp_path / "t.xlsx")
    table = read_table(str(tmp_path / "t.xlsx"))
    assert table["county"].tolist() == ["Adams", "Adams"]
    assert numbers(table["t"], "t").tolist() == [3.851, 4.5]


def test_text_stays_text_in_a_spreadsheet(tmp_path):
    write_table(tmp_path / "t.csv", pd.DataFrame({"id": ["=1+1", "-3", "@a"], "value": [-1.5, 2, 3]}))
    assert (tmp_path / "t.csv").read_bytes().splitlines() == [b"id,value", b"'=1+1,-1.5", b"-3,2", b"'@a,3"]
    assert read_table(str(tmp_path / "t.csv"))["id"].tolist() == ["=1+1", "-3", "@a"]


def test_long_identifiers_and_accents_survive_writing(tmp_path):
    write_table(tmp_path / "t.csv", pd.DataFrame({"tract": [17001020301.0], "name": ["Isère"]}))
    assert (tmp_path / "t.csv").read_text(encoding="utf-8").split() == [
        "\ufefftract,name",
        "17001020301,Isère",
    ]


def test_a_table_read_in_many_stretches_keeps_its_cells_and_lines(saved, monkeypatch):
    monkeypatch.setattr("fairspace.io.tables.body.STRETCH_BYTES", 500)
    rows = [f'{row:03},"two\nlines {row % 7}",{row}.5\n' for row in range(400)]
    table = read_table(saved("Title\n\nid,note,a\n" + "".join(rows)), typed_except=[])
    assert table.loc[403].tolist() == ["399", "two\nlines 0", 399.5]
    assert table["a"].tolist() == [row + 0.5 for row in range(400)]
    with pytest.raises(InputError, match="line 403"):
        read_table(saved("id,note,a\n" + "".join(rows) + "1,x,2\n1,x,2,3,4\n"))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_texts_that_grow_after_the_first_rows_are_neither_cut_nor_confused(encoding, tmp_path, monkeypatch):
    monkeypatch.setattr("fairspace.io.tables.body.STRETCH_BYTES", 200)
    rng = np.random.default_rng(0)
    lengths = [*rng.integers(1, 8, 400), *range(1, 40), *rng.integers(7, 11, 400)]
    names = ["".join(rng.choice(["a", "b", "è"], length, p=[0.8, 0.1, 0.1])) for length in lengths]
    rows = [f"{row:05},{name},{row}.5\n" for row, name in enumerate(names)]
    (tmp_path / "t.csv").write_text("id,name,a\n" + "".join(rows), encoding=encoding)
    table = read_table(str(tmp_path / "t.csv"), typed_except=["id"])
    assert table["name"].tolist() == names
    assert table["id"].tolist() == [f"{row:05}" for row in range(len(names))]


def test_a_table_whose_first_rows_are_long_keeps_all_its_numbers(saved, monkeypatch):
    monkeypatch.setattr("fairspace.io.tables.body.STRETCH_BYTES", 500)
    rows = [f"{'x' * 200 if row < 5 else 'y'},{row}.5\n" for row in range(900)]
    table = read_table(saved("note,a\n" + "".join(rows)), typed_except=[])
    assert table["a"].tolist() == [row + 0.5 for row in range(900)]


def test_an_open_quote_at_the_end_of_a_large_table_is_refused(saved, monkeypatch):
    monkeypatch.setattr("fairspace.io.tables.body.STRETCH_BYTES", 500)
    with pytest.raises(InputError, match="quotes"):
        read_table(saved("id,a,note\n" + "1,2.5,x\n" * 400 + '2,3.5,"open\n3,4.5,y\n'))


def test_rows_that_only_resemble_totals_or_notes_are_kept(saved):
    rows = ["Total loss,1,2,", "Mean crop,1,2,", "#1,1,2,", "Note: rye,1,2,", *["Rye,1,2,x"] * 12]
    assert len(read_table(saved("\n".join(["crop,lon,lat,remark", *rows])))) == len(rows)


def test_stray_quotes_do_not_swallow_rows(saved):
    with pytest.raises(InputError, match="quote on line 2"):
        read_table(saved('id,note,a\n1,"5 mm,2\n2,x,3\n3,"y,4\n4,z,5\n'))


def test_a_workbook_of_libreoffice(tmp_path):
    pyogrio.write_dataframe(pd.DataFrame({"id": ["01"], "kg": [1.5]}), tmp_path / "t.ods")
    assert read_table(str(tmp_path / "t.ods")).to_numpy().tolist() == [["01", "1.5"]]


def test_thousands_pasted_into_a_workbook_are_not_taken_for_decimals(tmp_path):
    pd.DataFrame({"id": [1, 2], "kg": ["3.850", "4.100"]}).to_excel(tmp_path / "t.xlsx", index=False)
    with pytest.raises(InputError, match="thousands or a decimal"):
        numbers(read_table(str(tmp_path / "t.xlsx"))["kg"], "t")
