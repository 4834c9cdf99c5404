"""Tables in text: any separator and encoding, packed or not."""

from __future__ import annotations

import csv
import gzip
import re
import shutil
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import islice, zip_longest
from pathlib import Path

import pandas as pd

from ...errors import InputError
from ...notes import note
from ..encodings import encoding_of
from ..values.numerals import OTHER_MARK, PLAIN_NUMERAL, UNKNOWN, is_no_number, is_numeral, proven_marks
from .body import Body
from .cells import RawTable, decimal_mark_of
from .layout import FOOTNOTE, HEAD_ROWS, Header, find_header
from .stretches import NotNumbers, Parser, are_short

SEPARATORS = ",;\t|"
BLOCK_BYTES = 2**18
WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")

csv.field_size_limit(2**31 - 1)  # A cell may hold a county's outline.


def read_delimited(source: str, is_measure: Callable[[str], bool], dtype: type) -> RawTable:
    """Columns for which `is_measure` holds come as `dtype` where they plainly hold decimals."""
    with _unpacked(source) as path:
        head = _Head.read(path, source)
        _refuse_cut_short(path, source, head)
        names = head.header.names
        columns = list(zip_longest(*head.data, fillvalue=""))
        mark = decimal_mark_of(names, columns, expect_point=head.separator == ",")
        decimal = mark if mark in OTHER_MARK else "."
        measures = {
            column: cells
            for column, (name, cells) in enumerate(zip(names, columns))
            if mark != UNKNOWN and name and is_measure(name) and _holds_decimals(cells, decimal)
        }
        parser = Parser(
            encoding=head.encoding,
            separator=head.separator,
            decimal=decimal,
            width=len(names),
            dtype=dtype,
            # The column of surplus cells is empty, and quickest to read as numbers.
            numeric={*measures, len(names)},
            short={column for column, cells in enumerate(columns[: len(names)]) if are_short(cells)},
        )
        cells = _read_cells(Body(path, skipped=head.header.first_data_row), parser, measures)
    _refuse_extra_cells(cells, source, head)
    _refuse_swallowed_rows(cells, source, head)
    return RawTable([*names, ""], cells, mark)


@dataclass(frozen=True)
class _Head:
    """What the first lines of a file say about all of it."""

    encoding: str
    separator: str
    header: Header
    rows: list[list[str]]

    @classmethod
    def read(cls, path: Path, source: str) -> _Head:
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
        return cls(encoding=encoding, separator=separator, header=header, rows=rows)

    @property
    def data(self) -> list[list[str]]:
        return self.rows[self.header.first_data_row :]


def _read_cells(body: Body, parser: Parser, heads: dict[int, tuple[str, ...]]) -> pd.DataFrame:
    """Columns whose first cells were decimals are read as numbers, and again as text if the rest belie that."""
    while True:
        try:
            cells = body.read(parser)
        except NotNumbers as found:
            texts = found.columns
        else:
            unproven = [column for column in parser.numeric & set(heads) if not proven_marks(heads[column])]
            texts = {column for column in unproven if _may_be_thousands(cells[column])}
            if not texts:
                return cells
        parser = replace(parser, numeric=parser.numeric - texts)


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
    """A plain file, which can be read more than once, and from its end."""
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
        if file.peek().startswith(WORKBOOK_STARTS):
            raise InputError(f"{source} is no text, but a workbook or an archive. Give it its true ending.")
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


def _refuse_cut_short(path: Path, source: str, head: _Head) -> None:
    """A broken download ends in the middle of a line, or in the zeros that were set aside for it."""
    *before, last = re.split(r"\r\n|\r|\n", _last_stretch(path, head.encoding))
    if not before or not last.strip("\x1a \t") or last.count('"') % 2:
        return
    readable = last.replace("\0", "")
    [cells] = _rows([readable], head.separator)
    widths = [len(row) for row in head.data[:-1] if len(row) > 1]
    is_short = len(cells) < min(widths, default=0)
    follows_gap = not before[-1].strip(f"{head.separator} ")
    is_note = follows_gap or FOOTNOTE.fullmatch(last.strip('"')) or (len(cells) == 1 and last.count(" ") > 2)
    if last.endswith("\0" * 8) or (is_short and not is_note):
        raise InputError(
            f"{source} is cut short: it ends in the middle of a row, at {readable[-40:]!r}. "
            "Copy or export it again."
        )


def _last_stretch(path: Path, encoding: str) -> str:
    with path.open("rb") as file:
        # Only the start of a UTF-16 file says in which order its bytes are.
        byte_order = file.read(2) if encoding == "utf-16" else b""
        file.seek(max(path.stat().st_size - BLOCK_BYTES, 0) // 2 * 2)
        return (byte_order + file.read()).decode(encoding, "replace")


def _refuse_extra_cells(cells: pd.DataFrame, source: str, head: _Head) -> None:
    header_width = len(head.rows[head.header.row])
    for column in cells.columns[header_width:]:
        surplus = cells[column].dropna().astype(str).str.strip() != ""
        if surplus.any():
            line = surplus.idxmax()
            raise InputError(
                f"{source}: line {line} has more cells than the header. Put quotes around any value that "
                f"holds {head.separator!r}."
            )


def _refuse_swallowed_rows(cells: pd.DataFrame, source: str, head: _Head) -> None:
    """Two stray quotes make one cell of all the rows between them."""
    gaps_in_row = len(head.rows[head.header.row]) - 1
    for _, column in cells.select_dtypes("category").items():
        for text in column.cat.categories.tolist():
            if "\n" in text and gaps_in_row > 1:
                gaps = text.count(head.separator) - text.count(f"{head.separator} ")
                if gaps == gaps_in_row * text.count("\n"):
                    raise InputError(
                        f"{source}: a quote on line {(column == text).idxmax()} is not closed until a later "
                        "line. Close it, or remove it."
                    )
