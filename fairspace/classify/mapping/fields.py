"""Adds predictions to the user's own rows."""

from __future__ import annotations

from typing import TypeVar

import numpy as np
import pandas as pd

from ...legend import Legend

Rows = TypeVar("Rows", bound=pd.DataFrame)
EARLIER = "earlier_"


def with_predictions(
    rows: Rows, codes: np.ndarray, confidence: np.ndarray, legend: Legend, **more: np.ndarray
) -> Rows:
    """NaN stands for no prediction. A field of the user's whose name is needed keeps its values under another."""
    predicted = pd.Series(codes, rows.index).astype("Int32")
    names = {code: legend.name(code) for code in legend.codes}
    added = {
        "predicted": predicted,
        "predicted_name": predicted.map(names, na_action="ignore").astype("string"),
        "confidence": pd.Series(confidence, rows.index).astype("Int32"),
        **more,
    }
    taken = {str(name).casefold() for name in rows.columns}
    renamed = {}
    for name in rows.columns:
        if str(name).casefold() in added:
            renamed[name] = EARLIER + name
            while renamed[name].casefold() in taken:
                renamed[name] = EARLIER + renamed[name]
    result: Rows = rows.rename(columns=renamed).assign(**added)
    return result
