"""What a file's reader hands on, and the decimal mark that its cells prove."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from ..values.numerals import UNKNOWN, proven_marks
from .columns import plain_name

# Coordinates are pasted from elsewhere, and keep their point in a table of decimal commas.
COORDINATES = ("lat", "lon", "lng")


@dataclass(frozen=True)
class RawTable:
    """The rows under a header, untidied."""

    names: list[str]  # Of each column of `cells`; empty where it has none.
    cells: pd.DataFrame  # Indexed by line, from 1. Each column is categories of text, or numbers.
    decimal_mark: str | None  # See `numerals.DECIMAL_MARK`.


@dataclass(frozen=True)
class Texts:
    """Some cells of a column, as places in a list of their texts."""

    codes: np.ndarray
    distinct: list[str]

    @classmethod
    def of(cls, texts: np.ndarray) -> Texts:
        """A missing cell becomes an empty text."""
        codes, distinct = pd.factorize(texts)
        return cls(codes, [*distinct.tolist(), ""] if codes.min(initial=0) < 0 else distinct.tolist())


@dataclass
class TextColumn:
    """Gathers text as categories. Asked for those itself, pandas would turn 01001 into a number."""

    known: dict[str, int] = field(default_factory=dict)
    codes: bytearray = field(default_factory=bytearray)

    def extend(self, texts: Texts) -> TextColumn:
        places = np.array([self.known.setdefault(text, len(self.known)) for text in texts.distinct], np.int32)
        self.codes += places[texts.codes].data
        return self

    def values(self) -> pd.Categorical:
        categories = pd.Index(list(self.known), dtype=object)
        return pd.Categorical.from_codes(np.frombuffer(self.codes, np.int32), categories)


def decimal_mark_of(names: Sequence[str], columns: Iterable[Sequence[str]], expect_point: bool) -> str | None:
    """The one mark that a table's cells prove. `expect_point` is for formats that no decimal comma favours."""
    marks: set[str] = set()
    for name, cells in zip(names, columns):
        proven = proven_marks(cells)
        marks |= proven - {"."} if plain_name(name).startswith(COORDINATES) else proven
    if len(marks) == 1:
        return marks.pop()
    return None if expect_point and not marks else UNKNOWN
