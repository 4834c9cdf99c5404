"""Reads the truth and the predictions in a layer's fields, as classes or as amounts."""

from __future__ import annotations

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..assess.counting import MODEL
from ..errors import InputError
from ..io.classes import FILL_VALUES, background_codes
from ..io.values import holds_numbers, is_blank, numbers
from ..labels.classes import code_field, plan_recoding
from ..legend import MOST_CLASSES, Legend
from ..options.labels import LabelSource
from ..progress import Progress

TRUTH = "truth"
# Whole numbers are taken for classes if they are this few, or agree this often.
FEW_CLASSES = 30
LEAST_AGREEMENT = 0.2


@dataclass(frozen=True)
class FieldValues:
    """TRUTH and each prediction, with NaN for none."""

    columns: dict[str, np.ndarray]
    legend: Legend | None  # None for amounts.


def read_values(
    fields: dict[str, pd.Series], own: Legend, source: LabelSource, score: str, progress: Progress
) -> FieldValues:
    """`own` is what the layer itself says of its classes."""
    score = score.strip().lower()
    if score == "rmse":
        return FieldValues(_amounts(fields, source), None)
    names_classes = source.legend or source.merge or own.names
    ignores_names = re.search(r"[^\W\d_]", source.ignore or "")
    if score == "auto" and not (names_classes or ignores_names) and all(map(_is_numeric, fields.values())):
        if _are_amounts(fields, source):
            progress.say("The fields hold amounts, so the score is RMSE.")
            return FieldValues(_amounts(fields, source), None)
        progress.say(
            "The fields hold whole numbers, taken as classes. If they are amounts, give --score rmse."
        )
    return _classes(fields, own, source, progress)


def _is_numeric(cells: pd.Series) -> bool:
    return bool(is_blank(cells).all() or (holds_numbers(cells) and cells.dtype != bool))


def _are_amounts(fields: dict[str, pd.Series], source: LabelSource) -> bool:
    values = {name: _numbers(cells, source.path) for name, cells in fields.items()}
    distinct = np.unique(np.nan_to_num(list(values.values())))
    if (distinct != np.rint(distinct)).any() or len(distinct) > MOST_CLASSES:
        return True
    both = ~np.isnan(values[TRUTH] + values[MODEL])
    agreement = np.sum(values[TRUTH] == values[MODEL]) / max(both.sum(), 1)
    if len(distinct) > FEW_CLASSES and agreement < LEAST_AGREEMENT:
        raise InputError(
            f"The fields of {source.path} hold {len(distinct)} different whole numbers that seldom agree, so they "
            "may be amounts or classes. Say which, with --score rmse or --score f1."
        )
    return False


def _numbers(cells: pd.Series, path: str) -> np.ndarray:
    values = numbers(cells, path)
    return np.where(np.isin(values, FILL_VALUES), np.nan, values)


def _amounts(fields: dict[str, pd.Series], source: LabelSource) -> dict[str, np.ndarray]:
    """--ignore gives true values that mean none, such as a yield of 0."""
    for option, value in {"--legend": source.legend, "--merge": source.merge}.items():
        if value:
            raise InputError(f"{option} is for classes, but --score rmse is for amounts. Leave one out.")
    values = {name: _numbers(cells, source.path) for name, cells in fields.items()}
    for item in filter(str.strip, (source.ignore or "").replace(";", ",").split(",")):
        ignored = pd.to_numeric(item.strip(), errors="coerce")
        if ignored not in FILL_VALUES and ignored not in values[TRUTH]:
            raise InputError(
                f"--ignore names {item.strip()!r}, which the field {fields[TRUTH].name} of {source.path} does not "
                "hold. Give its values that mean none, or leave the option out."
            )
        values[TRUTH][values[TRUTH] == ignored] = np.nan
    return values


def _classes(
    fields: dict[str, pd.Series], own: Legend, source: LabelSource, progress: Progress
) -> FieldValues:
    """All fields are coded together, so that one name has one code."""
    as_cells = [cells.astype("Int8") if cells.dtype == bool else cells for cells in fields.values()]
    stacked = pd.concat([cells.astype(object) for cells in as_cells], ignore_index=True)
    named = f"{source.path} (fields {', '.join(str(cells.name) for cells in fields.values())})"
    coded = code_field(stacked, own, source.legend, named, progress)
    recoding = plan_recoding(coded.legend, source.ignore, source.merge, [], progress)
    for_predictions = recoding.merges_only().dropping(background_codes(coded.legend))
    columns = {
        name: recoding(codes) if name == TRUTH else for_predictions(codes)
        for name, codes in zip(fields, coded.codes.reshape(len(fields), -1))
    }
    return FieldValues(columns, coded.legend)
