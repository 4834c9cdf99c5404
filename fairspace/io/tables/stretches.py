"""Parses a stretch of whole rows."""

from __future__ import annotations

import io
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ..values.cells import NO_VALUE, WITHHELD
from .cells import Texts

EXCEL_ERRORS = ("#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!")
NO_NUMBER = [*NO_VALUE, *WITHHELD, *EXCEL_ERRORS, "nan", "null"]
SHORT_TEXT = np.dtype("S16")

Cells = list[np.ndarray | Texts]  # Column by column.


class NotNumbers(Exception):
    """Some of the columns that were to be read as numbers hold other text."""

    def __init__(self, columns: set[int]) -> None:
        self.columns = columns


@dataclass(frozen=True)
class Parser:
    """Gives one column more than the header has, to catch surplus cells."""

    encoding: str
    separator: str
    decimal: str
    width: int
    dtype: type
    numeric: set[int]
    short: set[int]  # Keys and dates. Python objects for their cells would keep other threads waiting.

    def parse(self, stretch: bytes, skipped: int) -> Cells:
        table = self._table(stretch, skipped)
        columns = [cells.to_numpy() for _, cells in table.items()]
        if texts := {column for column in self.numeric if columns[column].dtype.kind not in "iuf"}:
            raise NotNumbers(texts)
        if cut := {column for column in self.short - self.numeric if _may_be_cut(columns[column])}:
            return replace(self, short=self.short - cut).parse(stretch, skipped)
        return [self._converted(column, cells) for column, cells in enumerate(columns)]

    def _table(self, stretch: bytes, skipped: int) -> pd.DataFrame:
        columns = range(self.width + 1)
        texts = set(columns) - self.numeric
        return pd.read_csv(
            io.BytesIO(stretch),
            encoding=self.encoding,
            sep=self.separator,
            skiprows=skipped,
            header=None,
            names=columns,
            index_col=False,
            # pandas parses numbers faster when it finds their type itself.
            dtype={column: SHORT_TEXT if column in self.short else object for column in texts},
            decimal=self.decimal,
            keep_default_na=False,
            na_values={column: NO_NUMBER if column < self.width else [""] for column in self.numeric},
            skip_blank_lines=False,
            skipinitialspace=b" " in stretch,
            low_memory=False,
        )

    def _converted(self, column: int, cells: np.ndarray) -> np.ndarray | Texts:
        if column in self.numeric:
            return cells
        return _short_texts(cells) if column in self.short else Texts.of(cells)


def are_short(texts: Iterable[str]) -> bool:
    return max(map(len, texts)) < SHORT_TEXT.itemsize


def _may_be_cut(cells: np.ndarray) -> bool:
    last_bytes = (
        np.ascontiguousarray(cells, SHORT_TEXT).view(np.uint8).reshape(-1, SHORT_TEXT.itemsize)[:, -1]
    )
    return bool(last_bytes.any())


def _short_texts(cells: np.ndarray) -> Texts:
    """Each is told from the others by its two halves, taken as numbers."""
    cells = np.ascontiguousarray(cells, SHORT_TEXT)
    starts, ends = cells.view(np.uint64).reshape(-1, 2).T
    codes, distinct = pd.factorize(starts)
    if ends.any():
        codes, distinct = pd.factorize(pd.factorize(ends)[0] * len(distinct) + codes)
    examples = np.empty(len(distinct), SHORT_TEXT)
    examples[codes] = cells
    return Texts(codes, [text.decode() for text in examples.tolist()])
