"""Numbers in text, with a point or a comma for the decimals and any mark between the thousands."""

from __future__ import annotations

import re
from collections.abc import Iterable
from contextlib import suppress

import numpy as np
import pandas as pd

from ...notes import note
from .cells import bad_cell, is_blank_text, per_value

# A table's `attrs` hold under this key the mark that its other numbers prove, or UNKNOWN if it could be either.
# Without the key, numbers were written by a program, and a point is expected.
DECIMAL_MARK = "decimal_mark"
UNKNOWN = "?"
OTHER_MARK = {".": ",", ",": "."}

# Words that a class or a zone may be called, but that stand for no value among numbers.
NO_NUMBER = {"none", "missing", "nodata", "no data", "n.a.", "n.d.", "nd", "n/d", "s/d", "inf", "-inf"}
PLAIN_SIGNS = str.maketrans("\u2212\u2013\uff0d\uff0e\uff0c", "---.,")
SPACE_IN_NUMBER = re.compile(r"(?<=\d)(?:[^\S\n]|['\u2019])(?=\d{3}(?!\d))")
MACHINE_WRITTEN = re.compile(r"[-0-9.e\n]*")
IN_DOUBT = re.compile(r"^[-+]?[1-9]\d{0,2}[.,]\d{3}$", re.MULTILINE)
WHOLE = re.compile(r"^[-+]?([1-9]\d*)$", re.MULTILINE)


def _grouped(decimal: str) -> str:
    thousands = f"[{OTHER_MARK[decimal]}]"
    in_threes = rf"[1-9]\d{{0,2}}(?:{thousands}\d{{3}})+"
    as_in_india = rf"[1-9]\d?(?:{thousands}\d\d)+{thousands}\d{{3}}"
    return rf"[-+]?(?:{in_threes}|{as_in_india})(?:[{decimal}]\d*)?"


def _plain(decimal: str) -> str:
    return rf"[-+]?(?:\d+(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:[eE][-+]?\d+)?"


def _numeral(decimal: str) -> str:
    return rf"(?:{_plain(decimal)}|{_grouped(decimal)})"


PLAIN_NUMERAL = {mark: re.compile(_plain(mark)) for mark in OTHER_MARK}
GROUPED = {mark: re.compile(_grouped(mark)) for mark in OTHER_MARK}
NUMERAL = {mark: re.compile(_numeral(mark)) for mark in OTHER_MARK}
# A line that is a number with this decimal mark, and none with the other.
PROOF = {
    mark: re.compile(rf"^(?!{_numeral(other)}$){_numeral(mark)}$", re.MULTILINE)
    for mark, other in OTHER_MARK.items()
}


def numbers(cells: pd.Series, source: str) -> np.ndarray:
    """A column as numbers, NaN where blank. What could be a thousand or a decimal is settled or refused."""
    if pd.api.types.is_numeric_dtype(cells):
        values = cells.to_numpy(float, na_value=np.nan)
    else:
        values = _numbers_in_text(cells, source, cells.attrs.get(DECIMAL_MARK)).to_numpy()
    return np.where(np.isinf(values), np.nan, values)


def holds_numbers(cells: pd.Series) -> bool:
    """Whether most of a column's filled cells are numbers, so that any other is a slip."""
    if pd.api.types.is_numeric_dtype(cells):
        return bool(cells.notna().any())
    distinct = [str(cell) for cell in cells.dropna().unique()[:1000]]
    return mostly_numerals(distinct)


def mostly_numerals(texts: Iterable[str]) -> bool:
    filled = [text for text in texts if not is_no_number(text)]
    return 2 * sum(map(is_numeral, filled)) >= max(len(filled), 1)


def is_numeral(text: str) -> bool:
    if NUMERAL["."].fullmatch(text):
        return True
    tidy = _tidy(text.strip())
    return any(pattern.fullmatch(tidy) for pattern in NUMERAL.values())


def is_no_number(text: str) -> bool:
    return is_blank_text(text) or text.strip().casefold() in NO_NUMBER


def proven_marks(texts: Iterable[str]) -> set[str]:
    """The marks that some cell can only be using for its decimals, as in 0,25 or 1.234,5."""
    lines = _tidy("\n".join(texts))
    return {mark for mark, proof in PROOF.items() if proof.search(lines)}


def _tidy(text: str) -> str:
    if text.isascii() and " " not in text and "'" not in text:
        return text
    return SPACE_IN_NUMBER.sub("", text.translate(PLAIN_SIGNS))


@per_value
def _numbers_in_text(cells: pd.Series, source: str, table_mark: str | None) -> pd.Series:
    given = cells.astype(object).where(cells.notna(), "")
    lines = _tidy("\n".join([str(cell).strip().replace("\n", " ") for cell in given.tolist()]))
    texts = lines.split("\n")[: len(cells)]
    decimal = "."
    if doubt := IN_DOUBT.search(lines):
        decimal = _decimal_mark(lines, table_mark)
        if decimal == UNKNOWN:
            problem = (
                "may be thousands or a decimal; write the column with no mark between the thousands, "
                "and with more or fewer than three decimals"
            )
            raise bad_cell(cells, texts.index(doubt[0]), source, problem)
        if decimal not in doubt[0]:
            note(f"In {source}, column {cells.name}, {doubt[0]} is read as {_value(doubt[0], decimal):.0f}.")
    if decimal == "." and MACHINE_WRITTEN.fullmatch(lines):
        with suppress(ValueError):
            return pd.Series([float(text or "nan") for text in texts], index=cells.index, dtype=float)
    values = [_value(text, decimal) for text in texts]
    if None in values:
        raise bad_cell(cells, values.index(None), source, "is not a number; correct it or leave it blank")
    return pd.Series(values, index=cells.index, dtype=float)


def _decimal_mark(lines: str, table_mark: str | None) -> str:
    """For a column with cells such as 3.850: by its other cells, else by its table's."""
    proven = {mark for mark, proof in PROOF.items() if proof.search(lines)}
    if proven:
        return proven.pop() if len(proven) == 1 else UNKNOWN
    doubts = IN_DOUBT.findall(lines)
    mark = doubts[0][-4]
    if any(doubt[-4] != mark for doubt in doubts):
        return UNKNOWN
    if table_mark == OTHER_MARK[mark]:
        return OTHER_MARK[mark]
    # A format that writes 3.85 as 3.850 would write 980 as 980.000.
    digits = [len(whole) for whole in WHOLE.findall(lines)]
    beside_hundreds = bool(digits) and np.median(digits) >= 3
    padded = any(doubt.endswith("0") for doubt in doubts)
    if table_mark == mark:
        return UNKNOWN if beside_hundreds and padded else mark
    if beside_hundreds and (padded or (mark == "," and table_mark is None)):
        return OTHER_MARK[mark]
    return mark if mark == "." and table_mark is None else UNKNOWN


def _value(text: str, decimal: str) -> float | None:
    """None if the text is no number. A cell that can be read in only one way is, whatever the column's mark."""
    for mark in (decimal, OTHER_MARK[decimal]):
        if NUMERAL[mark].fullmatch(text):
            return float(text.replace(OTHER_MARK[mark], "").replace(",", "."))
    return np.nan if is_no_number(text) else None
