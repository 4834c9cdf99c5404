"""Cells as people type them: marks for no value, decimal commas, and many spellings of dates."""

from __future__ import annotations

from collections.abc import Callable
from functools import wraps
from typing import Any

import numpy as np
import pandas as pd

from ..errors import InputError

# Spreadsheets' and R's marks for no value, and NASS's for values withheld or too small to publish.
BLANKS = {"", "na", "n/a", "#n/a", "nan", "null", "-", "(d)", "(na)", "(z)", "(x)", "(s)"}


def per_value(work: Callable[..., pd.Series]) -> Callable[..., pd.Series]:
    """Does the work once for each distinct cell, since key columns repeat a few values many times."""

    @wraps(work)
    def quick(cells: pd.Series, *arguments: Any) -> pd.Series:
        which = pd.factorize(cells, use_na_sentinel=False)[0]
        return (
            work(cells.iloc[np.unique(which, return_index=True)[1]], *arguments)
            .iloc[which]
            .set_axis(cells.index)
        )

    return quick


@per_value
def is_blank(cells: pd.Series) -> pd.Series:
    return cells.isna() | cells.astype(str).str.strip().str.casefold().isin(BLANKS)


def numbers(cells: pd.Series, source: str) -> np.ndarray:
    """A column as numbers, NaN where blank. Its own cells decide whether a comma is the decimal mark."""
    if pd.api.types.is_numeric_dtype(cells):
        values = cells.to_numpy(float, na_value=np.nan)
        return np.where(np.isfinite(values), values, np.nan)
    return _numbers_in_text(cells, source).to_numpy()


@per_value
def _numbers_in_text(cells: pd.Series, source: str) -> pd.Series:
    given = cells.astype(str).mask(is_blank(cells))
    text = given.str.replace(r"[\s'\u2019]", "", regex=True).str.replace("\u2212", "-")
    commas = text[text.str.contains(",", na=False)]
    if len(commas):
        grouped = commas.str.fullmatch(r"[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?").all()
        if grouped and len(commas) == text.count() and commas.str.fullmatch(r"[^,.]*,\d{3}").all():
            raise _bad_cell(
                given, commas.index[0], source, "may be thousands or a decimal; write it with no comma"
            )
        if grouped:
            text = text.str.replace(",", "")
        else:
            text = text.str.replace(r"\.(?=\d{3}(\.\d{3})*(,|$))", "", regex=True).str.replace(",", ".")
    values = pd.to_numeric(text, errors="coerce").astype(float)
    unread = ~np.isfinite(values) & text.notna()
    if unread.any():
        raise _bad_cell(given, unread.idxmax(), source, "is not a number; correct it or leave it blank")
    return values


@per_value
def dates(cells: pd.Series, source: str) -> pd.Series:
    """A column as days, NaT where blank. Its own cells must settle whether the day or the month is first."""
    if pd.api.types.is_datetime64_any_dtype(cells):
        return cells.dt.tz_localize(None).dt.normalize()
    given = cells.astype(str).mask(is_blank(cells))
    spellings = given.dropna()
    text = spellings.str.replace(r"[T ]\d\d?:\d\d.*$", "", regex=True)
    parts = text.str.extract(r"^(\d\d?)[-/. ]+(\d\d?)[-/. ]+\d{2,4}$").dropna().astype(int)
    day_first, month_first = (parts[0] > 12).any(), (parts[1] > 12).any()
    if day_first == month_first and (parts[0] != parts[1]).any():
        line = (parts[0] != parts[1]).idxmax()
        raise _bad_cell(given, line, source, "may have the day or the month first; write dates as 2018-08-31")
    days = pd.to_datetime(text.drop(parts.index), format="mixed", errors="coerce")
    local = pd.to_datetime(text[parts.index], format="mixed", dayfirst=bool(day_first), errors="coerce")
    days = pd.concat([days, local]).reindex(spellings.index)
    serial = text.str.fullmatch(r"[2-6]\d{4}(\.\d+)?")
    days[serial] = pd.to_datetime(text[serial].astype(float) // 1, unit="D", origin="1899-12-30")
    if days.isna().any():
        raise _bad_cell(given, days.isna().idxmax(), source, "is not a date; write dates as 2018-08-31")
    return days.reindex(cells.index).rename(cells.name)


def _bad_cell(cells: pd.Series, line: object, source: str, problem: str) -> InputError:
    return InputError(f"{source}, row {line}, column {cells.name}: {cells[line]!r} {problem}.")
