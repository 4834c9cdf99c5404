"""Parses the lines under a header, a stretch at a time on several threads, so that memory stays near the result's."""

from __future__ import annotations

import math
import os
import re
from collections import deque
from collections.abc import Generator, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pandas as pd

from .cells import TextColumn
from .stretches import Cells, Parser

STRETCH_BYTES = 2**22
SPARE_ROOM = 1.1
THREADS = min(os.cpu_count() or 1, 8)


@dataclass(frozen=True)
class Body:
    """The lines under a header."""

    path: Path
    skipped: int  # Rows before the first of data.

    def read(self, parser: Parser) -> pd.DataFrame:
        """One column more than the header has, to catch surplus cells. Text comes as categories."""
        stretches = math.ceil(SPARE_ROOM * self.path.stat().st_size / self._stretch_bytes(parser.encoding))
        columns: list[Any] = [
            _Numbers(parser.dtype, stretches) if column in parser.numeric else TextColumn()
            for column in range(parser.width + 1)
        ]
        first_line = self.skipped + 1
        try:
            for cells in self._parsed(parser):
                for column, piece in zip(columns, cells):
                    column.extend(piece)
        except pd.errors.ParserError as error:
            # pandas counts from the start of the stretch.
            rows_read = len(columns[0].values())
            before = self.skipped + rows_read if rows_read else 0
            said = re.sub(r"(?<=line )\d+|(?<=row )\d+", lambda line: str(int(line[0]) + before), str(error))
            raise ValueError(said) from error
        values = {position: column.values() for position, column in enumerate(columns)}
        return pd.DataFrame(values, index=pd.RangeIndex(first_line, first_line + len(values[0])), copy=False)

    def _parsed(self, parser: Parser) -> Iterator[Cells]:
        _keep_freed_buffers()
        waiting: deque[Future[Cells]] = deque()
        # Closed at once after an error, since Windows cannot remove an unpacked copy that is still open.
        with ThreadPoolExecutor(THREADS) as threads, closing(self._stretches(parser.encoding)) as stretches:
            for number, stretch in enumerate(stretches):
                waiting.append(threads.submit(parser.parse, stretch, skipped=0 if number else self.skipped))
                if len(waiting) > THREADS:
                    yield waiting.popleft().result()
            while waiting:
                yield waiting.popleft().result()

    def _stretch_bytes(self, encoding: str) -> int:
        """In UTF-16 a line's end cannot be told from one byte, so such a file is one stretch."""
        return self.path.stat().st_size if encoding.startswith("utf-16") else STRETCH_BYTES

    def _stretches(self, encoding: str) -> Generator[bytes, None, None]:
        """Whole rows."""
        size = self._stretch_bytes(encoding)
        with self.path.open("rb") as file:
            while stretch := _whole_lines(file, size):
                parts = [stretch]
                # A quoted cell may hold line breaks.
                quotes = stretch.count(b'"') if b'"' in stretch else 0
                while quotes % 2 and (line := file.readline()):
                    parts.append(line)
                    quotes += line.count(b'"')
                yield b"".join(parts)


def _whole_lines(file: BinaryIO, size: int) -> bytes:
    """At least `size` bytes, up to the end of a line. Looking ahead for that spares a copy."""
    start = file.tell()
    file.seek(start + size)
    rest = len(file.readline())
    file.seek(start)
    return file.read(size + rest)


def _keep_freed_buffers() -> None:
    """glibc hands a freed block back to the system, unless it has freed a larger one before.

    Each stretch would then fault in the parser's buffers anew, which takes a third of the time.
    """
    np.empty(3 * STRETCH_BYTES, np.uint8)


class _Numbers:
    """A column with room for so many stretches like its first, which is doubled if that falls short."""

    def __init__(self, dtype: type, stretches: int) -> None:
        self.stretches = stretches
        self.room: np.ndarray = np.empty(0, dtype)
        self.count = 0

    def extend(self, values: np.ndarray) -> None:
        end = self.count + len(values)
        if end > len(self.room):
            larger = np.empty(end * (2 if self.count else self.stretches), self.room.dtype)
            larger[: self.count] = self.values()
            self.room = larger
        with np.errstate(over="ignore"):
            self.room[self.count : end] = values
        self.count = end

    def values(self) -> np.ndarray:
        return self.room[: self.count]
