"""Tables as people save them: CSV with any separator or Excel, with titles, footnotes and empty rows."""

from __future__ import annotations

import csv
import gzip
import re
import warnings
import zipfile
from collections import Counter
from collections.abc import Sequence
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd

from ..errors import InputError
from .values import per_value

TABLE_SUFFIXES = (".csv", ".tsv", ".csv.gz", ".xlsx")
SEPARATORS = ",;\t|"


def read_table(path: str, typed_except: Sequence[str] | None = None) -> pd.DataFrame:
    """Every cell as trimmed text, indexed by its line in the file.

    With `typed_except`, other columns of plain numbers come as numbers, which large tables need.
    """
    try:
        header, cells = (
            _read_sheet(path) if path.lower().endswith(".xlsx") else _read_text(path, typed_except)
        )
    except UnicodeError as error:
        raise InputError(f"{path} is not UTF-8 text. Save it again as CSV UTF-8.") from error
    except (OSError, EOFError, ValueError, csv.Error, zipfile.BadZipFile) as error:
        raise InputError(
            f"Cannot read the table {path}: {str(error).strip()}. Check the path, and that the file is whole."
        ) from error
    texts = [column for column in cells if cells[column].dtype.kind not in "iuf"]
    for column in texts:
        cells[column] = _trimmed(cells[column])
    filled = (
        cells.drop(columns=texts).notna().assign(**{str(column): cells[column] != "" for column in texts})
    )
    repeats_header = (cells.iloc[:, : min(len(header), 3)] == header[:3]).all(axis=1)
    # A lone cell under a wide header is a footnote.
    kept = (filled.sum(axis=1) > (len(header) > 2)) & ~repeats_header
    table = cells.loc[kept, [column for column, name in enumerate(header) if name]].set_axis(
        list(filter(None, header)), axis=1
    )
    if table.empty:
        raise InputError(
            f"{path} has no rows of data under a header. Give a table with at least two columns."
        )
    if repeated := [name for name, count in Counter(map(_plain, table.columns)).items() if count > 1]:
        raise InputError(f"{path} has two columns named {repeated[0]!r}. Rename or remove one.")
    return table


def _read_sheet(path: str) -> tuple[list[str], pd.DataFrame]:
    cells = pd.read_excel(path, header=None, dtype=str, keep_default_na=False)
    line, header = _find_header(cells.head(500).to_numpy().tolist())
    return header, cells.set_axis(cells.index + 1).iloc[line + 1 :].copy()


def _read_text(path: str, typed_except: Sequence[str] | None) -> tuple[list[str], pd.DataFrame]:
    opener = gzip.open if path.lower().endswith(".gz") else open
    with opener(path, "rt", encoding="utf-8-sig", newline="") as file:
        start = list(islice(file, 500))
    readings = {mark: list(csv.reader(start, delimiter=mark, skipinitialspace=True)) for mark in SEPARATORS}

    def agreement(mark: str) -> tuple[int, int]:
        """How many lines agree on a number of columns, and that number."""
        widths = Counter(len(row) for row in readings[mark] if len(row) > 1)
        return max(((count, width) for width, count in widths.items()), default=(0, 0))

    separator = max(SEPARATORS, key=agreement)
    line, header = _find_header(readings[separator])
    as_text = {_plain(name) for name in (header if typed_except is None else typed_except)}
    # Only a comma before other than three digits is surely a decimal one.
    decimal_comma = separator != "," and re.search(r"\d,(\d\d?|\d{4,})\b", "".join(start[line + 1 :]))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", pd.errors.DtypeWarning)
        cells = pd.read_csv(
            path,
            sep=separator,
            skiprows=line + 1,
            header=None,
            names=range(len(header) + 1),
            index_col=False,
            dtype={index: str for index, name in enumerate(header) if _plain(name) in as_text},
            encoding="utf-8-sig",
            decimal="," if decimal_comma else ".",
            keep_default_na=False,
            na_values=[""],
            skip_blank_lines=False,
            skipinitialspace=True,
        )
    cells.index += line + 2
    # The file's other numbers settle whether 1,234 or 1.234 is a thousand.
    if decimal_comma or re.search(r"\d\.(\d\d?|\d{4,})(?![\d.])", "".join(start[line + 1 :])):
        for column in cells.columns[[dtype.kind not in "iuf" for dtype in cells.dtypes]]:
            cells[column] = _ungrouped(cells[column], *(".," if decimal_comma else ",."))
    if (extra := cells.pop(len(header)).first_valid_index()) is not None:
        raise ValueError(f"line {extra} has more cells than the header; quote any {separator!r} in a value")
    return header, cells


def _find_header(rows: list[list[str]]) -> tuple[int, list[str]]:
    """The first row that is about as full as the rows of data, which a title is not."""
    filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
    usual = np.median([count for count in filled if count > 1] or [2])
    line = next((line for line, count in enumerate(filled) if count >= max(0.75 * usual, 2)), None)
    if line is None:
        raise ValueError("it has no header of at least two columns")
    return line, [cell.strip() for cell in rows[line]]


@per_value
def _ungrouped(cells: pd.Series, thousands: str, decimal: str) -> pd.Series:
    text = cells.astype(str).str.strip()
    grouped = text.str.fullmatch(rf"-?[1-9]\d{{0,2}}([{thousands}]\d{{3}})+([{decimal}]\d+)?", na=False)
    return cells.mask(grouped, text.str.replace(thousands, ""))


@per_value
def _trimmed(cells: pd.Series) -> pd.Series:
    return cells.fillna("").astype(str).str.strip().str.replace(r"^'(?=[-+=@])", "", regex=True)


def write_table(path: Path, table: pd.DataFrame) -> None:
    """A CSV file. Text that a spreadsheet would run as a formula gets a leading apostrophe."""

    def as_text(cell: object) -> object:
        return f"'{cell}" if isinstance(cell, str) and re.match(r"[=@]|[-+](?![\d.]+$)", cell) else cell

    texts = {
        name: table[name].map(as_text) for name in table if not pd.api.types.is_numeric_dtype(table[name])
    }
    table.assign(**texts).rename(columns=as_text).to_csv(
        path, index=False, encoding="utf-8", float_format="%.7g"
    )


def column_named(table: pd.DataFrame, *names: str) -> str | None:
    """The first of the names that the table has, whatever its letter case, spaces and underscores."""
    columns = {_plain(column): column for column in table.columns} | {
        column: column for column in table.columns
    }
    return next((columns[key] for name in names for key in (name, _plain(name)) if key in columns), None)


def _plain(name: object) -> str:
    return re.sub(r"[\s_.-]", "", str(name).casefold())
