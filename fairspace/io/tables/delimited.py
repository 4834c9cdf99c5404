"""Tables in text: any separator and encoding, packed or not."""

from __future__ import annotations

import csv
import gzip
import re
import shutil
import tempfile
import warnings
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice, zip_longest
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ...errors import InputError
from ...notes import note
from ..encodings import encoding_of
from ..values.cells import NO_VALUE, WITHHELD
from ..values.numerals import PLAIN_NUMERAL, UNKNOWN, is_no_number, is_numeral, proven_marks
from .cells import RawTable, decimal_mark_of
from .layout import FOOTNOTE, HEAD_ROWS, find_header

SEPARATORS = ",;\t|"
BLOCK_BYTES = 2**18
EXCEL_ERRORS = ("#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!")
NO_NUMBER = [*NO_VALUE, *WITHHELD, *EXCEL_ERRORS, "nan", "null"]

csv.field_size_limit(2**31 - 1)  # A cell may hold a county's outline.


def read_delimited(source: str, is_measure: Callable[[str], bool], dtype: type) -> RawTable:
    """Columns for which `is_measure` holds come as `dtype` where they plainly hold decimals."""
    with _unpacked(source) as path:
        encoding = _encoding(path, source)
        with path.open(encoding=encoding, newline="") as file:
            lines = [line.replace("\0", "") for line in islice(file, HEAD_ROWS)]
        separator = _separator(lines)
        rows = [[cell.strip() for cell in row] for row in _rows(lines, separator)]
        header = find_header(rows)
        if header is None:
            raise InputError(
                f"{source} has no header of at least two columns. Give a table whose cells are parted by "
                "commas, semicolons or tabs."
            )
        data = rows[header.first_data_row :]
        _refuse_cut_short(path, source, encoding, separator, data)

        heads = list(zip_longest(*data, fillvalue=""))
        mark = decimal_mark_of(header.names, heads, expect_point=separator == ",")
        body = _Body(
            path=path,
            encoding=encoding,
            separator=separator,
            skipped=header.first_data_row,
            width=len(header.names),
            decimal=mark or ".",
        )
        measures = {
            column: cells
            for column, (name, cells) in enumerate(zip(header.names, heads))
            if mark != UNKNOWN and name and is_measure(name) and _holds_decimals(cells, body.decimal)
        }
        cells = _read_cells(body, measures, dtype)
    _refuse_extra_cells(cells, source, separator, width=len(rows[header.row]))
    return RawTable([*header.names, ""], cells, mark)


@dataclass(frozen=True)
class _Body:
    """The lines under the header."""

    path: Path
    encoding: str
    separator: str
    skipped: int
    width: int
    decimal: str

    def read(self, numeric: dict[int, Any]) -> pd.DataFrame:
        """One column more than the header has. Those in `numeric` have its types, or their own where it has None."""
        types = dict.fromkeys(range(self.width + 1), object) | numeric
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", pd.errors.DtypeWarning)
            cells = pd.read_csv(
                self.path,
                sep=self.separator,
                encoding=self.encoding,
                compression=None,
                skiprows=self.skipped,
                header=None,
                names=range(self.width + 1),
                index_col=False,
                dtype={column: kind for column, kind in types.items() if kind},
                decimal=self.decimal if numeric else ".",
                keep_default_na=False,
                na_values=dict.fromkeys(numeric, NO_NUMBER),
                skip_blank_lines=False,
                skipinitialspace=True,
            )
        cells.index += self.skipped + 1
        return cells


def _read_cells(body: _Body, heads: dict[int, tuple[str, ...]], dtype: type) -> pd.DataFrame:
    """Columns whose first cells were decimals are read as numbers, and again as text if the rest belie that."""
    try:
        cells = body.read(dict.fromkeys(heads, dtype))
    except ValueError:
        cells = body.read(dict.fromkeys(heads))
    sound = [
        column
        for column, head in heads.items()
        if cells[column].dtype.kind in "iuf" and (proven_marks(head) or not _may_be_thousands(cells[column]))
    ]
    if len(sound) < len(heads) or any(cells[column].dtype != dtype for column in sound):
        del cells
        cells = body.read(dict.fromkeys(sound, dtype))
    return cells


def _holds_decimals(cells: tuple[str, ...], mark: str) -> bool:
    """Whole numbers stay text, since they may be identifiers or dates that a float would round."""
    filled = list(islice((cell for cell in cells if not is_no_number(cell)), 50))
    if not all(map(PLAIN_NUMERAL[mark].fullmatch, filled)):
        return False
    values = [float(cell.replace(",", ".")) for cell in filled]
    return not any(values) or not all(value.is_integer() for value in values)


def _may_be_thousands(cells: pd.Series) -> bool:
    """Whether the values are what 3.850 and 980 become if the point is taken for a decimal one."""
    sizes = cells.abs()
    large = sizes[sizes >= 100]
    return len(large) > 0 and bool((large % 1 == 0).all()) and not sizes.between(0, 1, "neither").any()


@contextmanager
def _unpacked(source: str) -> Iterator[Path]:
    """A plain file, which can be read on several threads and from its end."""
    if not source.lower().endswith(".gz"):
        yield Path(source)
        return
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table.csv")
        with gzip.open(source) as packed, path.open("wb") as plain:
            shutil.copyfileobj(packed, plain)
        yield path


def _encoding(path: Path, source: str) -> str:
    """From the first stretch of the file that is not plain ASCII."""
    with path.open("rb") as file:
        while block := file.read(BLOCK_BYTES):
            if not block.isascii() or b"\0" in block[:4]:
                encoding = encoding_of(block + file.readline())
                if not encoding.startswith("utf"):
                    note(f"Read {source} as {encoding}. If names look wrong, save it as CSV UTF-8.")
                return encoding
    return "utf-8"


def _rows(lines: list[str], separator: str) -> list[list[str]]:
    return list(csv.reader(lines, delimiter=separator, skipinitialspace=True))


def _separator(lines: list[str]) -> str:
    """The one on whose number of cells most lines agree; among rivals, the one that leaves the cleanest cells."""
    agreeing = {}
    for separator in SEPARATORS:
        rows = [row for row in _rows(lines[:100], separator) if len(row) > 1]
        widths = Counter(map(len, rows))
        usual = max(widths, key=lambda width: (widths[width], width), default=0)
        agreeing[separator] = [row for row in rows if len(row) == usual]
    most = max(map(len, agreeing.values()))
    rivals = [separator for separator, rows in agreeing.items() if len(rows) >= 0.6 * most]

    def cleanness(separator: str) -> tuple[int, int]:
        rows = agreeing[separator]
        cells = [cell for row in rows[-20:] for cell in row]
        return sum(not re.search(r"[,;\t|]", cell) or is_numeral(cell) for cell in cells), len(rows)

    return max(rivals, key=cleanness) if len(rivals) > 1 else rivals[0]


def _refuse_cut_short(path: Path, source: str, encoding: str, separator: str, data: list[list[str]]) -> None:
    """A broken download ends in the middle of a line, or in the zeros that were set aside for it."""
    with path.open("rb") as file:
        start = file.read(2)
        file.seek(max(path.stat().st_size - BLOCK_BYTES, 0) // 2 * 2)
        end = file.read()
    # Only the start of a UTF-16 file says in which order its bytes are.
    text = ((start if encoding == "utf-16" else b"") + end).decode(encoding, "replace")
    *before, last = re.split(r"\r\n|\r|\n", text)
    if not before or not last.strip("\x1a \t") or last.count('"') % 2:
        return
    cells = _rows([last.replace("\0", "")], separator)[0]
    widths = [len(row) for row in data[:-1] if len(row) > 1]
    is_note = not before[-1].strip(f"{separator} ") or FOOTNOTE.fullmatch(last.strip('"'))
    is_sentence = len(cells) == 1 and last.count(" ") > 2
    if last.endswith("\0" * 8) or (len(cells) < min(widths, default=0) and not is_note and not is_sentence):
        raise InputError(
            f"{source} is cut short: it ends in the middle of a row, at {last.strip(chr(0))[-40:]!r}. "
            "Copy or export it again."
        )


def _refuse_extra_cells(cells: pd.DataFrame, source: str, separator: str, width: int) -> None:
    for column in cells.columns[width:]:
        if filled := [text for text in cells[column].unique() if isinstance(text, str) and text.strip()]:
            line = cells.index[np.argmax(cells[column].isin(filled))]
            raise InputError(
                f"{source}: line {line} has more cells than the header. Put quotes around any value that "
                f"holds {separator!r}."
            )
