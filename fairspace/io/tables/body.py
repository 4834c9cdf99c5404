"""Parses the lines under a header, a stretch at a time on several threads, so that memory stays near the result's."""

from __future__ import annotations

import io
import os
import re
from collections import deque
from collections.abc import Generator, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO

import numpy as np
import pandas as pd

from ..values.cells import NO_VALUE, WITHHELD
from .cells import TextColumn

STRETCH_BYTES = 2**22
THREADS = min(os.cpu_count() or 1, 8)
EXCEL_ERRORS = ("#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!")
NO_NUMBER = [*NO_VALUE, *WITHHELD, *EXCEL_ERRORS, "nan", "null"]


class NotNumbers(Exception):
    """Some of the columns that were to be read as numbers hold other text."""

    def __init__(self, columns: set[int]) -> None:
        self.columns = columns


@dataclass(frozen=True)
class Body:
    """The lines under a header."""

    path: Path
    encoding: str
    separator: str
    decimal: str
    skipped: int  # Rows before the first of data.
    width: int

    def read(self, numeric: set[int], dtype: type) -> pd.DataFrame:
        """One column more than the header has, to catch surplus cells. Text comes as categories."""
        columns: list[_Numbers | TextColumn] = [
            _Numbers(dtype) if column in numeric else TextColumn() for column in range(self.width + 1)
        ]
        first_line = self.skipped + 1
        next_line = first_line
        try:
            for cells in self._parsed(numeric):
                next_line += len(cells)
                for column, (_, values) in zip(columns, cells.items()):
                    column.extend(values.to_numpy())
        except pd.errors.ParserError as error:
            # pandas counts from the start of the stretch.
            before = next_line - 1 if next_line > first_line else 0
            said = re.sub(r"(?<=line )\d+|(?<=row )\d+", lambda line: str(int(line[0]) + before), str(error))
            raise ValueError(said) from error
        values = {position: column.values() for position, column in enumerate(columns)}
        return pd.DataFrame(values, index=pd.RangeIndex(first_line, next_line), copy=False)

    def _parsed(self, numeric: set[int]) -> Iterator[pd.DataFrame]:
        waiting: deque[Future[pd.DataFrame]] = deque()
        # Closed at once after an error, since Windows cannot remove an unpacked copy that is still open.
        with ThreadPoolExecutor(THREADS) as threads, closing(self._stretches()) as stretches:
            for number, stretch in enumerate(stretches):
                waiting.append(
                    threads.submit(self._parse, stretch, numeric, skipped=0 if number else self.skipped)
                )
                if len(waiting) > THREADS:
                    yield waiting.popleft().result()
            while waiting:
                yield waiting.popleft().result()

    def _stretches(self) -> Generator[bytes, None, None]:
        """Whole rows. In UTF-16 a line's end cannot be told from one byte, so such a file is one stretch."""
        size = self.path.stat().st_size if self.encoding.startswith("utf-16") else STRETCH_BYTES
        with self.path.open("rb") as file:
            while stretch := _whole_lines(file, size):
                parts = [stretch]
                # A quoted cell may hold line breaks.
                quotes = stretch.count(b'"') if b'"' in stretch else 0
                while quotes % 2 and (line := file.readline()):
                    parts.append(line)
                    quotes += line.count(b'"')
                yield b"".join(parts)

    def _parse(self, stretch: bytes, numeric: set[int], skipped: int) -> pd.DataFrame:
        columns = range(self.width + 1)
        cells = pd.read_csv(
            io.BytesIO(stretch),
            encoding=self.encoding,
            sep=self.separator,
            skiprows=skipped,
            header=None,
            names=columns,
            index_col=False,
            # pandas parses numbers faster when it finds their type itself.
            dtype={column: object for column in columns if column not in numeric},
            decimal=self.decimal,
            keep_default_na=False,
            na_values={column: NO_NUMBER if column < self.width else [""] for column in numeric},
            skip_blank_lines=False,
            skipinitialspace=b" " in stretch,
            low_memory=False,
        )
        if texts := {column for column in numeric if cells[column].dtype.kind not in "iuf"}:
            raise NotNumbers(texts)
        return cells


def _whole_lines(file: BinaryIO, size: int) -> bytes:
    """At least `size` bytes, up to the end of a line. Looking ahead for that spares a copy."""
    start = file.tell()
    file.seek(start + size)
    rest = len(file.readline())
    file.seek(start)
    return file.read(size + rest)


@dataclass
class _Numbers:
    """A column that grows in place."""

    dtype: type
    data: bytearray = field(default_factory=bytearray)

    def extend(self, values: np.ndarray) -> None:
        with np.errstate(over="ignore"):
            self.data += values.astype(self.dtype).tobytes()

    def values(self) -> np.ndarray:
        return np.frombuffer(self.data, self.dtype)
