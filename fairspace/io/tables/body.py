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
        types = {column: dtype if column in numeric else object for column in range(self.width + 1)}
        columns: list[_Numbers | TextColumn] = [
            _Numbers(dtype) if column in numeric else TextColumn() for column in types
        ]
        first_line = self.skipped + 1
        next_line = first_line
        try:
            for cells in self._parsed(types):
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

    def _parsed(self, types: dict[int, type]) -> Iterator[pd.DataFrame]:
        waiting: deque[Future[pd.DataFrame]] = deque()
        # Closed at once after an error, since Windows cannot remove an unpacked copy that is still open.
        with ThreadPoolExecutor(THREADS) as threads, closing(self._stretches()) as stretches:
            for number, stretch in enumerate(stretches):
                waiting.append(
                    threads.submit(self._parse, stretch, types, skipped=0 if number else self.skipped)
                )
                if len(waiting) > THREADS:
                    yield waiting.popleft().result()
            while waiting:
                yield waiting.popleft().result()

    def _stretches(self) -> Generator[bytes, None, None]:
        """Whole rows. In UTF-16 a line's end cannot be told from one byte, so such a file is one stretch."""
        size = -1 if self.encoding.startswith("utf-16") else STRETCH_BYTES
        with self.path.open("rb") as file:
            while stretch := file.read(size):
                parts = [stretch, file.readline()]
                # A quoted cell may hold line breaks.
                quotes = sum(part.count(b'"') for part in parts if b'"' in part)
                while quotes % 2 and (line := file.readline()):
                    parts.append(line)
                    quotes += line.count(b'"')
                yield b"".join(parts)

    def _parse(self, stretch: bytes, types: dict[int, type], skipped: int) -> pd.DataFrame:
        numeric = {column for column, kind in types.items() if kind is not object}

        def read_as(dtype: dict[int, type] | None) -> pd.DataFrame:
            return pd.read_csv(
                io.BytesIO(stretch),
                encoding=self.encoding,
                sep=self.separator,
                skiprows=skipped,
                header=None,
                names=list(types),
                index_col=False,
                dtype=dtype,
                decimal=self.decimal,
                keep_default_na=False,
                na_values=dict.fromkeys(numeric, NO_NUMBER),
                skip_blank_lines=False,
                skipinitialspace=b" " in stretch,
                low_memory=False,
            )

        try:
            return read_as(types)
        except (pd.errors.ParserError, UnicodeError):
            raise
        except ValueError as error:
            inferred = read_as(None)
            if texts := {column for column in numeric if inferred[column].dtype.kind not in "iuf"}:
                raise NotNumbers(texts) from error
            raise


@dataclass
class _Numbers:
    """A column that grows in place."""

    dtype: type
    data: bytearray = field(default_factory=bytearray)

    def extend(self, values: np.ndarray) -> None:
        self.data += values.tobytes()

    def values(self) -> np.ndarray:
        return np.frombuffer(self.data, self.dtype)
