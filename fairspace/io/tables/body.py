"""Parses the lines under a header, a stretch at a time on several threads, so that memory stays near the result's."""

from __future__ import annotations

import csv
import io
import os
import re
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd

from ..values.cells import NO_VALUE, WITHHELD
from .cells import as_categories

STRETCH_CHARACTERS = 2**22
THREADS = min(os.cpu_count() or 1, 8)
EXCEL_ERRORS = ("#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!")
NO_NUMBER = [*NO_VALUE, *WITHHELD, *EXCEL_ERRORS, "nan", "null"]

Column = np.ndarray | pd.Categorical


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
        pieces: list[list[Column]] = [[] for _ in range(self.width + 1)]
        first_line = self.skipped + 1
        next_line = first_line
        try:
            for columns in self._parsed(numeric, dtype):
                next_line += len(columns[0])
                for own, column in zip(pieces, columns):
                    own.append(column)
        except pd.errors.ParserError as error:
            # pandas counts from the start of the stretch.
            said = re.sub(r"(?<=line )\d+|(?<=row )\d+", lambda n: str(int(n[0]) + next_line - 1), str(error))
            raise ValueError(said) from error
        joined = {column: _joined(pieces.pop(0)) for column in range(self.width + 1)}
        return pd.DataFrame(joined, index=pd.RangeIndex(first_line, next_line), copy=False)

    def _parsed(self, numeric: set[int], dtype: type) -> Iterator[list[Column]]:
        waiting: deque[Future[list[Column]]] = deque()
        with ThreadPoolExecutor(THREADS) as threads:
            for stretch in self._stretches():
                waiting.append(threads.submit(self._parse, stretch, numeric, dtype))
                if len(waiting) > THREADS:
                    yield waiting.popleft().result()
            while waiting:
                yield waiting.popleft().result()

    def _stretches(self) -> Iterator[bytes]:
        """Whole rows, as UTF-8."""
        with self.path.open(encoding=self.encoding, newline="") as file:
            lines = (line.replace("\0", "") for line in iter(file.readline, ""))
            above = csv.reader(lines, delimiter=self.separator, skipinitialspace=True)
            deque(islice(above, self.skipped), maxlen=0)
            while text := file.read(STRETCH_CHARACTERS) + file.readline():
                parts = [text]
                # A quoted cell may hold line breaks.
                quotes = text.count('"') if '"' in text else 0
                while quotes % 2 and (line := file.readline()):
                    parts.append(line)
                    quotes += line.count('"')
                yield "".join(parts).encode()

    def _parse(self, stretch: bytes, numeric: set[int], dtype: type) -> list[Column]:
        types = {column: dtype if column in numeric else object for column in range(self.width + 1)}
        try:
            cells = self._read_csv(stretch, types, numeric)
        except pd.errors.ParserError:
            raise
        except ValueError as error:
            inferred = self._read_csv(stretch, None, numeric)
            texts = {column for column in numeric if inferred[column].dtype.kind not in "iuf"}
            raise NotNumbers(texts or numeric) from error
        return [
            values.to_numpy() if column in numeric else as_categories(values.to_numpy())
            for column, values in cells.items()
        ]

    def _read_csv(self, stretch: bytes, types: dict[int, type] | None, numeric: set[int]) -> pd.DataFrame:
        return pd.read_csv(
            io.BytesIO(stretch),
            sep=self.separator,
            header=None,
            names=range(self.width + 1),
            index_col=False,
            dtype=types,
            decimal=self.decimal,
            keep_default_na=False,
            na_values=dict.fromkeys(numeric, NO_NUMBER),
            skip_blank_lines=False,
            skipinitialspace=b" " in stretch,
            low_memory=False,
        )


def _joined(pieces: list[Column]) -> Column:
    if not pieces:
        return as_categories(np.empty(0, object))
    if isinstance(pieces[0], pd.Categorical):
        return pd.api.types.union_categoricals(pieces)
    return np.concatenate(pieces)
