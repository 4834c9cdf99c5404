"""Writes tables that are safe to open in a spreadsheet."""

from __future__ import annotations

import re
from pathlib import Path

import numpy as np
import pandas as pd

from ..values import per_value

FORMULA = re.compile(r"\s*(?:[=@]|[-+](?![\d.,]*(?:[eE][-+]?\d+)?$))")


def write_table(path: Path, table: pd.DataFrame, digits: int = 7) -> None:
    """A CSV file. Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    columns = {_as_text(name): _column(table[name], digits) for name in table}
    # Excel shows accents rightly only after a byte-order mark, which some other programs take for text.
    encoding = "utf-8" if _is_ascii(table) else "utf-8-sig"
    pd.DataFrame(columns).to_csv(path, index=False, encoding=encoding, float_format=f"%.{digits}g")


def _is_ascii(table: pd.DataFrame) -> bool:
    texts = table.select_dtypes(exclude=["number", "bool", "datetime"])
    distinct = [cell for name in texts for cell in texts[name].dropna().unique()]
    return all(str(text).isascii() for text in [*table.columns, *distinct])


def _column(cells: pd.Series, digits: int) -> pd.Series:
    if pd.api.types.is_float_dtype(cells):
        # A layer may hold identifiers as reals, and they must keep every digit.
        values = cells.dropna().to_numpy(float)
        is_long = 10.0**digits <= np.abs(values).max(initial=0) < 2.0**63
        return cells.astype("Int64") if is_long and (values % 1 == 0).all() else cells
    if pd.api.types.is_numeric_dtype(cells) or pd.api.types.is_datetime64_any_dtype(cells):
        return cells
    return _texts(cells)


@per_value
def _texts(cells: pd.Series) -> pd.Series:
    return cells.astype(object).map(_as_text)


def _as_text(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and FORMULA.match(cell) else cell
