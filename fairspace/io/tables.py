"""Tables as people save them: any separator, a title above the header, decimal commas, many date spellings."""

from __future__ import annotations

import csv
import gzip
import io
import re
import zipfile
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd

from ..errors import InputError

TABLE_SUFFIXES = (".csv", ".tsv", ".csv.gz", ".xlsx")
SEPARATORS = ",;\t|"
# Spreadsheets' and R's marks for no value, and NASS's for values withheld or too small to publish.
BLANKS = {"", "na", "n/a", "#n/a", "nan", "null", "-", "(d)", "(na)", "(z)", "(x)", "(s)"}


def read_table(path: str) -> pd.DataFrame:
    """Every cell as trimmed text, indexed by its line in the file."""
    try:
        if path.lower().endswith(".xlsx"):
            cells = pd.read_excel(path, header=None, dtype=str, keep_default_na=False)
            cells.index += 1
        else:
            data = Path(path).read_bytes()
            cells = _cells(
                (gzip.decompress(data) if path.lower().endswith(".gz") else data).decode("utf-8-sig")
            )
    except UnicodeError as error:
        raise InputError(f"{path} is not UTF-8 text. Save it again as CSV UTF-8.") from error
    except (OSError, EOFError, ValueError, csv.Error, zipfile.BadZipFile) as error:
        raise InputError(
            f"Cannot read the table {path}: {error}. Check the path, and that the file is whole."
        ) from error
    cells = cells.fillna("").apply(lambda column: column.astype(str).str.strip())
    filled = (cells != "").sum(axis=1)
    if (filled > 1).sum() < 2:
        raise InputError(
            f"{path} has no rows of data under a header. Give a table with at least two columns."
        )
    header_line = filled.index[filled >= max(filled[filled > 1].median() * 0.75, 2)][0]
    header = cells.loc[header_line]
    repeats_header = (cells.iloc[:, :3] == header.iloc[:3]).all(axis=1)
    rows = cells[(cells.index > header_line) & (filled > 0) & ~repeats_header]
    table = rows.set_axis(header.tolist(), axis=1).loc[:, (header != "").to_numpy()]
    repeated = [name for name, count in Counter(map(_plain, table.columns)).items() if count > 1]
    if repeated:
        raise InputError(f"{path} has two columns named {repeated[0]!r}. Rename or remove one.")
    return table


def _cells(text: str) -> pd.DataFrame:
    def rows(separator: str, limit: int | None = None) -> list[list[str]]:
        return list(
            csv.reader(io.StringIO(text[:limit], newline=""), delimiter=separator, skipinitialspace=True)
        )

    def fit(separator: str) -> tuple[int, int]:
        """How many lines agree on a number of columns, and that number."""
        widths = Counter(len(row) for row in rows(separator, 50_000) if len(row) > 1)
        return max(((count, width) for width, count in widths.items()), default=(0, 0))

    separator = max(SEPARATORS, key=fit)
    cells = pd.DataFrame(rows(separator), dtype=str)
    cells.index += 1
    overflow = cells.iloc[:, fit(separator)[1] :].fillna("").ne("").any(axis=1)
    if fit(separator)[1] and overflow.any():
        raise ValueError(
            f"line {overflow.idxmax()} has more cells than the others; quote any {separator!r} in a value"
        )
    return cells


def column_named(table: pd.DataFrame, *names: str) -> str | None:
    """The first of the names that the table has, whatever its letter case, spaces and underscores."""
    columns = {_plain(column): column for column in table.columns} | {
        column: column for column in table.columns
    }
    return next((columns[key] for name in names for key in (name, _plain(name)) if key in columns), None)


def _plain(name: object) -> str:
    return re.sub(r"[\s_.-]", "", str(name).casefold())


def is_blank(cells: pd.Series) -> pd.Series:
    return cells.isna() | cells.astype(str).str.strip().str.casefold().isin(BLANKS)


def numbers(cells: pd.Series, source: str) -> np.ndarray:
    """A column as numbers, NaN where blank. Its own cells decide whether a comma is the decimal mark."""
    if pd.api.types.is_numeric_dtype(cells):
        return cells.to_numpy(float, na_value=np.nan)
    given = cells.astype(str).mask(is_blank(cells))
    text = given.str.replace(r"[\s'\u2019]", "", regex=True).str.replace("\u2212", "-")
    commas = text[text.str.contains(",", na=False)]
    if len(commas):
        grouped = commas.str.fullmatch(r"[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?").all()
        if grouped and len(commas) == text.count() and commas.str.fullmatch(r"[^,.]*,\d{3}").all():
            raise _bad_cell(
                given, commas.index[0], source, "may be thousands or a decimal; write it with no comma"
            )
        if grouped:
            text = text.str.replace(",", "")
        else:
            text = text.str.replace(r"\.(?=\d{3}(\.\d{3})*(,|$))", "", regex=True).str.replace(",", ".")
    values = pd.to_numeric(text, errors="coerce").astype(float)
    unread = ~np.isfinite(values) & text.notna()
    if unread.any():
        raise _bad_cell(given, unread.idxmax(), source, "is not a number; correct it or leave it blank")
    return values.to_numpy()


def dates(cells: pd.Series, source: str) -> pd.Series:
    """A column as days, NaT where blank. Its own cells must settle whether the day or the month is first."""
    if pd.api.types.is_datetime64_any_dtype(cells):
        return cells.dt.tz_localize(None).dt.normalize()
    given = cells.astype(str).mask(is_blank(cells))
    spellings = given.dropna().drop_duplicates()
    text = spellings.str.replace(r"[T ]\d\d?:\d\d.*$", "", regex=True)
    parts = text.str.extract(r"^(\d\d?)[-/. ]+(\d\d?)[-/. ]+\d{2,4}$").dropna().astype(int)
    day_first, month_first = (parts[0] > 12).any(), (parts[1] > 12).any()
    if day_first == month_first and (parts[0] != parts[1]).any():
        line = (parts[0] != parts[1]).idxmax()
        raise _bad_cell(given, line, source, "may have the day or the month first; write dates as 2018-08-31")
    days = pd.to_datetime(text.drop(parts.index), format="mixed", errors="coerce")
    local = pd.to_datetime(text[parts.index], format="mixed", dayfirst=bool(day_first), errors="coerce")
    days = pd.concat([days, local]).reindex(spellings.index)
    serial = text.str.fullmatch(r"[2-6]\d{4}(\.\d+)?")
    days[serial] = pd.to_datetime(text[serial].astype(float) // 1, unit="D", origin="1899-12-30")
    if days.isna().any():
        raise _bad_cell(given, days.isna().idxmax(), source, "is not a date; write dates as 2018-08-31")
    return pd.to_datetime(given.map(dict(zip(spellings, days))))


def _bad_cell(cells: pd.Series, line: object, source: str, problem: str) -> InputError:
    return InputError(f"{source}, row {line}, column {cells.name}: {cells[line]!r} {problem}.")
