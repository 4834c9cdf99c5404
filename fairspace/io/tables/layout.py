"""Tells a table's header and data from the titles, units, totals and footnotes around them."""

from __future__ import annotations

import re
import unicodedata
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..values import per_value
from ..values.cells import is_blank_text
from ..values.numerals import is_no_number, is_numeral, mostly_numerals

HEAD_ROWS = 300
TOTALS = "(?:sub|grand ?|gesamt)?(?:totals?|totales?|totaal|totaux|gesamt|insgesamt|итого|всего|合计|合計|总计|toplam)"
TOTAL = re.compile(rf"{TOTALS}(?: g[eé]n[eé]ral| geral)?:?", re.IGNORECASE)
# These could be a name, so they count only in a row that differs from the data in some other way.
MAYBE_TOTAL = re.compile(rf".*\b{TOTALS}\b.*|(?:sum|summe|suma|average|mean)\b.{{0,20}}", re.IGNORECASE)
FOOTNOTE = re.compile(r"[^\W\d][\w ]{0,24}:\s.+|[*©`†].*|#(?!\d).*|\d\)\s.+|\d/\s.+", re.DOTALL)
ODD_START = re.compile(
    rf"(?![-\d.,]*$)(?:{MAYBE_TOTAL.pattern}|{FOOTNOTE.pattern})", re.IGNORECASE | re.DOTALL
)
IDENTIFIER = re.compile(r"[^\s:=]*\d[^\s:=]*")
UNIT = re.compile(r"[(\[].*[)\]]|.{0,8}[/%°].{0,12}|units?|mm|cm|m|kg|t|ha|ac|bu|in|deg\w*|[CFK]")


@dataclass(frozen=True)
class Header:
    """The names of a table's columns, empty where one has none, and the row at which its data start."""

    names: list[str]
    row: int  # From 0.
    first_data_row: int


def find_header(rows: list[list[str]]) -> Header | None:
    """The first row that is about as full as the data, unless it proves to be a title or groups of names."""
    filled = [sum(map(bool, row)) for row in rows]
    usual = np.median([count for count in filled if count > 1] or [2])
    full = [line for line, count in enumerate(filled) if count >= max(0.75 * usual, 2)]
    if not full:
        return None
    width = max(map(len, rows))
    rows = [row + [""] * (width - len(row)) for row in rows]
    data = [rows[line] for line in full[1:][-20:]]
    numeric = [column for column, cells in enumerate(zip(*data)) if mostly_numerals(cells)]

    line = full[0]
    for later in full[1:20]:
        if _is_wordy(rows[later], numeric) and _is_preamble(rows[line:later], rows[later]):
            line = later
    names = rows[line]
    if line and 1 < filled[line - 1] <= filled[line]:
        # A heading that spans two rows has its text in the upper one.
        names = [name or above for name, above in zip(names, rows[line - 1])]
    has_units = line + 1 < len(rows) and _is_units(rows[line + 1], numeric)
    names = [unicodedata.normalize("NFC", " ".join(name.split())) for name in names]
    return Header(names, row=line, first_data_row=line + 1 + has_units)


def _is_wordy(row: list[str], numeric: list[int]) -> bool:
    """Whether the row has words where the data have numbers."""
    cells = [row[column] for column in numeric if not is_no_number(row[column])]
    return 2 * len(cells) > len(numeric) and not any(map(is_numeral, cells))


def _is_preamble(above: list[list[str]], row: list[str]) -> bool:
    """Whether the rows above this one are details of the export, or the groups of its names."""
    first = [cell for cell in above[0] if cell]
    names = [cell for cell in row if cell]
    if first == names or (any(UNIT.fullmatch(name) for name in names if name[0] in "([") and len(above) == 1):
        return False
    if len(above) == 1 and len(set(first)) < len(set(names)):
        return True
    if first[0].startswith("#") or first[0].endswith(":"):
        return True
    is_table = first[0] == names[0] or any(is_numeral(line[0]) for line in above)
    return len(first) <= 2 and not any(above[-1]) and not is_table


def _is_units(row: list[str], numeric: list[int]) -> bool:
    cells = [row[column] for column in numeric if not is_no_number(row[column])]
    if not cells or any(map(is_numeral, cells)):
        return False
    return len(cells) > 1 or bool(UNIT.fullmatch(cells[0]))


@per_value
def is_total(cells: pd.Series) -> pd.Series:
    """Whether each cell is the word for a total."""
    return _matches(cells, TOTAL)


@dataclass(frozen=True)
class StrayRows:
    """The lines among the data that are not data."""

    totals: pd.Index
    others: pd.Index  # Empty rows, notes, and the header again.


def stray_rows(table: pd.DataFrame, keep_lone_ids: bool) -> StrayRows:
    """`table` has categories for text, with "" where blank. A row that holds only an identifier may be kept."""
    rows = table[_may_be_stray(table)]
    if rows.empty:
        return StrayRows(rows.index, rows.index)
    rows = rows.apply(_own_categories)
    filled = rows.apply(_filled)
    count = filled.sum(axis=1)
    lead = _leading_text(rows, filled)

    width = table.shape[1]
    is_lone = (count == 1) & (width > 2)
    if keep_lone_ids:
        is_lone &= ~_matches(lead, IDENTIFIER)
    is_note = _matches(lead, FOOTNOTE) & (count <= min(width / 2, 2))
    repeats_header = (rows.iloc[:, :3].astype(object) == table.columns[:3].tolist()).all(axis=1)
    others = (count == 0) | is_lone | is_note | repeats_header

    totals = _matches(lead, TOTAL) | (_matches(lead, MAYBE_TOTAL) & _lacks_keys(filled, table))
    if totals.sum() > len(table) / 2:
        totals[:] = False
    return StrayRows(totals=rows.index[totals], others=rows.index[others & ~totals])


def _lacks_keys(filled: pd.DataFrame, table: pd.DataFrame) -> np.ndarray:
    """Whether each row has no code where the others begin with one, or a gap before its values where they have none."""
    head = table.head(HEAD_ROWS).apply(_own_categories)
    if mostly_numerals(map(str, head.iloc[:, 0].tolist())):
        return np.ones(len(filled), bool)
    is_key = head.apply(_filled).mean().to_numpy() >= 0.7
    cells = filled.to_numpy()
    before_a_value = np.logical_or.accumulate(cells[:, ::-1], axis=1)[:, ::-1]
    lacking: np.ndarray = (~cells & before_a_value & is_key).any(axis=1)
    return lacking


def _may_be_stray(table: pd.DataFrame) -> np.ndarray:
    """A quick look at two columns, which clears nearly every row of a large table."""
    suspect = np.zeros(len(table), bool)
    for position, name in enumerate(table.columns[:2]):
        cells = table[name]
        suspect |= ~_filled(cells).to_numpy()
        if position == 0 and isinstance(cells.dtype, pd.CategoricalDtype):
            texts = cells.cat.categories.tolist()
            odd = [code for code, text in enumerate(texts) if text == name or ODD_START.fullmatch(text)]
            suspect |= cells.cat.codes.isin(odd).to_numpy()
    return suspect


def _own_categories(cells: pd.Series) -> pd.Series:
    """A few rows of a table need not pay for the texts of all the others."""
    return cells.cat.remove_unused_categories() if isinstance(cells.dtype, pd.CategoricalDtype) else cells


def _filled(cells: pd.Series) -> pd.Series:
    if not isinstance(cells.dtype, pd.CategoricalDtype):
        return cells.notna()
    blank = [code for code, text in enumerate(cells.cat.categories.tolist()) if is_blank_text(text)]
    return ~cells.cat.codes.isin(blank)


def _leading_text(rows: pd.DataFrame, filled: pd.DataFrame) -> pd.Series:
    """Each row's first filled cell."""
    first = filled.to_numpy().argmax(axis=1)
    lead = np.full(len(rows), "", object)
    for column in np.unique(first):
        lead[first == column] = rows.iloc[first == column, column].astype(str).fillna("")
    return pd.Series(lead, rows.index)


@per_value
def _matches(cells: pd.Series, pattern: re.Pattern[str]) -> pd.Series:
    return pd.Series([bool(pattern.fullmatch(str(cell).strip())) for cell in cells.tolist()], dtype=bool)
