"""Reads any table into tidy named columns."""

from __future__ import annotations

import csv
import gzip
import re
import unicodedata
import zlib
from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from ...errors import InputError
from ...notes import note
from ..values.numerals import DECIMAL_MARK, GROUPED, OTHER_MARK, proven_marks
from .cells import RawTable
from .columns import plain_name
from .delimited import read_delimited
from .layout import stray_rows

TEXT_SUFFIXES = (".csv", ".tsv", ".txt", ".csv.gz", ".tsv.gz", ".txt.gz")
WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
TABLE_SUFFIXES = (*TEXT_SUFFIXES, *WORKBOOK_SUFFIXES)
# The apostrophe with which `write_table` keeps text from being run, and Excel's ="01001" for leading zeros.
GUARDED_TEXT = re.compile(r"""'(?=[-+=@])(.*)|="(.*)\"""", re.DOTALL)
UNTIDY = re.compile(r"[^!#-&(-~]")  # A space, a quote, or anything but ASCII.
INVISIBLE = "\ufeff\u200b\x1a\0"


def is_table(source: str) -> bool:
    return source.partition("|")[0].lower().endswith(TABLE_SUFFIXES)


def read_table(source: str, typed_except: Sequence[str] | None = None, dtype: type = float) -> pd.DataFrame:
    """Every cell as trimmed text, indexed by its line in the file. Name a sheet as `file.xlsx|layername=2020`.

    With `typed_except`, which large tables need, other columns of decimals come as `dtype` and text as categories.
    """
    if typed_except is None:
        return read_measurements(source, is_measure=lambda name: False)
    keys = {plain_name(name) for name in typed_except}
    return _read(source, lambda name: plain_name(name) not in keys, dtype, keep_lone_ids=False)


def read_measurements(
    source: str, is_measure: Callable[[str], bool], keep_lone_ids: bool = False
) -> pd.DataFrame:
    """As `read_table`, but columns for which `is_measure` holds may come as numbers."""
    table = _read(source, is_measure, float, keep_lone_ids)
    return table.astype(dict.fromkeys(table.select_dtypes("category"), str))


def _read(source: str, is_measure: Callable[[str], bool], dtype: type, keep_lone_ids: bool) -> pd.DataFrame:
    raw = _read_raw(source, is_measure, dtype)
    table = _named_columns(raw, source)
    # Before any column is taken, since pandas 2 keeps those, with the attributes that they had then.
    if raw.decimal_mark:
        table.attrs[DECIMAL_MARK] = raw.decimal_mark
    strays = stray_rows(table, keep_lone_ids)
    if len(strays.totals):
        lines = ", ".join(map(str, strays.totals[:10]))
        note(f"Left out {len(strays.totals):,} row(s) of totals in {source}: {lines}.")
    if len(strays.totals) or len(strays.others):
        table = table.drop(index=strays.totals.union(strays.others))
        for name in table.select_dtypes("category"):
            table[name] = table[name].cat.remove_unused_categories()
    if table.empty:
        raise InputError(
            f"{source} has no rows of data under a header. Give a table with at least two columns."
        )
    return table


def _read_raw(source: str, is_measure: Callable[[str], bool], dtype: type) -> RawTable:
    path, _, sheet = source.partition("|layername=")
    try:
        if path.lower().endswith(WORKBOOK_SUFFIXES):
            from .sheets import read_sheet  # Late, so that only a workbook loads its library.

            return read_sheet(path, sheet)
        return read_delimited(path, is_measure, dtype)
    except UnicodeError as error:
        raise InputError(f"{path} is not text in one encoding. Save it again as CSV UTF-8.") from error
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise InputError(f"{path} is cut short or damaged. Copy or export it again.") from error
    except OSError as error:
        raise InputError(
            f"Cannot read the table {path}: {error.strerror or error}. Check the path."
        ) from error
    except (ValueError, csv.Error) as error:
        cause = str(error).strip().removeprefix("Error tokenizing data. C error: ")
        raise InputError(
            f"Cannot read the table {path}: {cause}. Check that the file is not cut short, and its quotes."
        ) from error


def _named_columns(raw: RawTable, source: str) -> pd.DataFrame:
    columns: dict[str, pd.Series] = {}
    spellings: dict[str, str] = {}
    for name, position in zip(raw.names, raw.cells.columns):
        if not name:
            continue
        cells = raw.cells[position]
        if isinstance(cells.dtype, pd.CategoricalDtype):
            cells = _tidied(cells, raw.decimal_mark)
        first = spellings.setdefault(name.casefold(), _tidy(name))
        if first in columns and not columns[first].equals(cells):
            raise InputError(f"{source} has two columns named {name!r}. Rename or remove one.")
        columns[first] = cells
    return pd.DataFrame(columns, copy=False)


def _tidied(cells: pd.Series, decimal_mark: str | None) -> pd.Series:
    """Categories of trimmed text, with "" for an empty cell."""
    given = cells.cat.categories.tolist()
    texts = [_tidy(text) for text in given] if UNTIDY.search("".join(given)) else given
    if decimal_mark in OTHER_MARK:
        texts = _ungrouped(texts, decimal_mark)
    if texts == given:
        return cells
    recoded, categories = pd.factorize(np.array(texts, object))
    codes = cells.cat.codes.to_numpy()
    tidy = pd.Categorical.from_codes(recoded.astype(codes.dtype)[codes], pd.Index(categories, dtype=str))
    return pd.Series(tidy, cells.index)


def _tidy(text: str) -> str:
    if not text.isascii():
        text = unicodedata.normalize("NFC", text)
    text = text.strip().strip(INVISIBLE)
    guarded = GUARDED_TEXT.fullmatch(text)
    return (guarded[1] or guarded[2] or "") if guarded else text


def _ungrouped(texts: list[str], decimal_mark: str) -> list[str]:
    """Without the marks between thousands, which a spreadsheet puts into identifiers and years as well."""
    thousands = OTHER_MARK[decimal_mark]
    if not any(thousands in text for text in texts) or thousands in proven_marks(texts):
        return texts
    grouped = GROUPED[decimal_mark]
    return [text.replace(thousands, "") if grouped.fullmatch(text) else text for text in texts]
