"""What holds for a cell of any kind."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import wraps
from typing import Any

import numpy as np
import pandas as pd

from ...errors import InputError

NO_VALUE = ("", "NA", "N/A", "NaN", "NULL", "<Null>", "<NA>", "\\N", "-", "--", "\u2013", "\u2014")
# The marks of NASS, and of SAS, the World Bank and Eurostat, for values that are not published.
WITHHELD = ("(D)", "(NA)", "(Z)", "(X)", "(S)", ".", "..", "...", "\u2026", ":")
BLANKS = {mark.casefold() for mark in (*NO_VALUE, *WITHHELD)}
# #DIV/0!, #WERT! or #NAME? in any language, and the translations of #N/A.
SPREADSHEET_ERROR = re.compile(r"#[^\d\s]\S*[!?]|#\w/\w|#nv|#yok|#saknas|#n/a n/a")


def per_value(work: Callable[..., pd.Series]) -> Callable[..., pd.Series]:
    """Does the work once for each distinct cell, since key columns repeat a few values many times."""

    @wraps(work)
    def quick(cells: pd.Series, *arguments: Any) -> pd.Series:
        which = _numbered(cells)
        # Values are numbered in order of appearance, so the running maximum rises at each one's first row.
        highest = np.maximum.accumulate(which)
        first_rows = np.searchsorted(highest, np.arange(which.max(initial=-1) + 1, dtype=which.dtype))
        distinct = cells.iloc[first_rows]
        if isinstance(distinct.dtype, pd.CategoricalDtype):
            distinct = distinct.astype(object)
        results = work(distinct, *arguments)
        return pd.Series(results.array.take(which), index=cells.index, name=results.name, copy=False)

    return quick


def _numbered(cells: pd.Series) -> np.ndarray:
    """Each cell's value, numbered in order of appearance, as a table's categories usually are already."""
    if isinstance(cells.dtype, pd.CategoricalDtype) and len(cells):
        codes: np.ndarray = cells.cat.codes.to_numpy()
        if codes[0] == 0 and codes.min() == 0 and np.diff(np.maximum.accumulate(codes)).max(initial=0) <= 1:
            return codes
    numbered: np.ndarray = pd.factorize(cells, use_na_sentinel=False)[0]
    return numbered


def is_blank(cells: pd.Series) -> pd.Series:
    """Whether each cell is empty, or holds a mark for no value."""
    return cells.isna() if pd.api.types.is_numeric_dtype(cells) else _blank_texts(cells)


def is_blank_text(text: str) -> bool:
    if text[-1:].isdigit():
        return text.startswith("Err:")  # LibreOffice's.
    mark = text.strip().casefold()
    return mark in BLANKS or bool(SPREADSHEET_ERROR.fullmatch(mark))


@per_value
def _blank_texts(cells: pd.Series) -> pd.Series:
    marked = np.array([is_blank_text(str(cell)) for cell in cells.tolist()], bool)
    return cells.isna() | marked


def bad_cell(cells: pd.Series, position: int, source: str, problem: str) -> InputError:
    """The error for one cell. A table's index is the line in its file, and a layer's counts from 0."""
    row = cells.index[position] + int(0 in cells.index)
    shown = str(cells.iloc[position])[:60]
    return InputError(f"{source}, row {row}, column {cells.name}: {shown!r} {problem}.")
