"""Turns the values of a field into class codes, and applies the user's merges and omissions."""

from __future__ import annotations

import re
import unicodedata
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..errors import InputError
from ..legend import Legend, check_class_count
from .values import is_blank

# Names that mean "no label" in the products that use them.
NO_LABEL_NAMES = {"background", "no data", "nodata", "unlabelled", "unlabeled"}


@dataclass(frozen=True)
class Recoding:
    """Codes that become other codes, or NaN for unlabelled."""

    changes: dict[int, float]

    @classmethod
    def parse(cls, legend: Legend, ignore: str | None, merge: str | None) -> Recoding:
        changes: dict[int, float] = {}
        for group in _items(merge):
            first, *others = (legend.find(member, "--merge") for member in group.split("+"))
            if not others:
                raise InputError(f"--merge holds {group!r}, a single class. Join classes with +, as 121+122.")
            changes = {old: first if new in others else new for old, new in changes.items()}
            changes |= dict.fromkeys(others, changes.get(first, first))
        return cls(changes | {legend.find(item, "--ignore"): np.nan for item in _items(ignore)})

    def merges_only(self) -> Recoding:
        """For a map: predicting an ignored class on a labelled pixel is an error, not a gap."""
        return Recoding({old: new for old, new in self.changes.items() if not np.isnan(new)})

    def __call__(self, codes: np.ndarray) -> np.ndarray:
        changed = codes.copy() if self.changes else codes
        for old, new in self.changes.items():
            changed[codes == old] = new
        return changed


def _items(text: str | None) -> list[str]:
    return [item for item in re.split(r"[,;]", text or "") if item.strip()]


def name_key(name: str) -> str:
    """Spellings that differ only in case, spacing or how accents are stored name one class."""
    return unicodedata.normalize("NFC", " ".join(name.split())).casefold()


def code_values(values: pd.Series, source: str) -> tuple[np.ndarray, Legend]:
    """Each value's code, NaN where blank. Whole numbers are their own codes; names are numbered from 1."""
    given = values.mask(is_blank(values))
    text = given.dropna().astype(str).str.strip()
    numeric = pd.to_numeric(text.str.replace(r",0+$", "", regex=True), errors="coerce")
    if numeric.notna().all():
        check_codes(numeric.to_numpy(float), source)
        return numeric.reindex(values.index).to_numpy(float), Legend().only(numeric.unique())
    spellings = (
        text.value_counts().sort_index(kind="stable").sort_values(ascending=False, kind="stable").index
    )
    check_class_count(len(spellings), source)
    commonest = {name_key(spelling): spelling for spelling in reversed(spellings)}
    codes = {key: code for code, key in enumerate(sorted(commonest), 1)}
    coded = text.map({spelling: codes[name_key(spelling)] for spelling in spellings})
    legend = Legend((), {code: commonest[key] for key, code in codes.items()}).only(codes.values())
    return coded.reindex(values.index).to_numpy(float), legend


def check_codes(codes: np.ndarray, source: str) -> None:
    distinct = pd.unique(codes)
    odd = distinct[(distinct != np.rint(distinct)) | (np.abs(distinct) >= 2**31 - 1)]
    if len(odd):
        raise InputError(
            f"{source} holds the value {odd[0]:g}, which is no class code. Give classes as whole numbers or text; "
            "a raster of classes must be resampled by nearest neighbour."
        )
    check_class_count(len(distinct), source)
