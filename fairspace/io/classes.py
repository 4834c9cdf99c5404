"""Turns the values of a field into class codes."""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..errors import InputError
from ..legend import Legend, check_class_count, name_key
from .values import is_blank

# Names that mean "no class" in the products that use them, with their spaces and punctuation dropped.
BACKGROUND_NAMES = {"background", "nodata", "cloudsnodata", "nolabel", "unlabelled", "unlabeled"}
# What sampling a raster's empty pixels leaves in a field.
FILL_VALUES = (-9999, -32768, -99999)


@dataclass(frozen=True)
class CodedValues:
    """The values of a field as class codes."""

    codes: np.ndarray  # NaN where blank.
    legend: Legend  # Its codes are those in use.
    made_up: frozenset[int]  # Codes given to names that had none.


def code_values(values: pd.Series, table: Legend, source: str) -> CodedValues:
    """Whole numbers are their own codes. A name takes its code in `table`, or else a new one."""
    if pd.api.types.infer_dtype(values) == "boolean":
        values = values.astype("Int8")
    text = values.mask(is_blank(values)).dropna().astype(str).str.strip()
    counts = text.value_counts()
    check_class_count(len(counts), source)
    numbered = _numbered(counts.index, source)
    spellings = Counter(counts.drop(list(numbered)).sort_index().to_dict())
    names = {name_key(spelling): spelling for spelling, _ in reversed(spellings.most_common())}

    listed = {key: matches[0] for key in names if (matches := table.named(key))}
    first_free = max([0, *numbered.values(), *table.names, *table.colours]) + 1
    made_up = {key: code for code, key in enumerate(sorted(names.keys() - listed.keys()), int(first_free))}
    code_of_name = listed | made_up
    code_of = numbered | {spelling: code_of_name[name_key(spelling)] for spelling in spellings}

    codes = text.map(code_of).reindex(values.index).to_numpy(float)
    codes = np.where(np.isin(codes, FILL_VALUES), np.nan, codes)
    in_use = tuple(sorted(set(code_of.values()) - set(FILL_VALUES)))
    legend = Legend(in_use, {code: names[key] for key, code in code_of_name.items()})
    return CodedValues(codes, legend.overlaid(table), frozenset(made_up.values()))


def _numbered(spellings: pd.Index, source: str) -> dict[str, int]:
    """The spellings that are codes. A fraction among names, as 2.1 beside 2.1.3, is a name too.

    So is a number too long for a raster to hold, as EuroCrops' ten digits are.
    """
    numbers = pd.Series(pd.to_numeric(spellings.str.replace(",", "."), errors="coerce"), spellings, float)
    if numbers.notna().all():
        check_codes(numbers[numbers % 1 != 0].to_numpy(), source)
    return {spelling: int(number) for spelling, number in numbers[_is_code(numbers.to_numpy())].items()}


def check_codes(codes: np.ndarray, source: str) -> None:
    distinct = pd.unique(codes)
    odd = distinct[~_is_code(distinct)]
    if len(odd):
        raise InputError(
            f"{source} holds the value {odd[0]:g}, which is no class code. Give classes as whole numbers or text; "
            "a raster of classes must be resampled by nearest neighbour."
        )
    check_class_count(len(distinct), source)


def _is_code(numbers: np.ndarray) -> np.ndarray:
    whole: np.ndarray = (numbers == np.rint(numbers)) & (np.abs(numbers) < 2**31 - 1)
    return whole


def background_codes(legend: Legend) -> frozenset[int]:
    """The classes whose names say that they are none."""
    plain = {code: re.sub(r"[\W_]", "", name.casefold()) for code, name in legend.names.items()}
    return frozenset(code for code, name in plain.items() if name in BACKGROUND_NAMES)
