"""What a file's reader hands on, and the decimal mark that its cells prove."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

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


def as_categories(texts: np.ndarray) -> pd.Categorical:
    """With "" for a missing cell. Asked for categories itself, pandas would turn 01001 into a number."""
    codes, distinct = pd.factorize(texts)
    if codes.min(initial=0) < 0:
        return as_categories(np.where(codes < 0, "", texts))
    return pd.Categorical.from_codes(codes, pd.Index(distinct, dtype=object), validate=False)


def decimal_mark_of(names: Sequence[str], columns: Iterable[Sequence[str]], expect_point: bool) -> str | None:
    """The one mark that a table's cells prove. `expect_point` is for formats that no decimal comma favours."""
    marks: set[str] = set()
    for name, cells in zip(names, columns):
        proven = proven_marks(cells)
        marks |= proven - {"."} if plain_name(name).startswith(COORDINATES) else proven
    if len(marks) == 1:
        return marks.pop()
    return None if expect_point and not marks else UNKNOWN
