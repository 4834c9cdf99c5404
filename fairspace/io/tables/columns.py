"""Finds columns by name."""

from __future__ import annotations

import re
import unicodedata

import pandas as pd


def column_named(table: pd.DataFrame, *names: str) -> str | None:
    """The first of the names that the table has, whatever its letter case, spaces and underscores."""
    for name in names:
        if name in table.columns:
            return name
        # B1_1 and B11 are alike in their plain form, so letter case alone is tried first.
        for form in (str.casefold, plain_name):
            for column in table.columns:
                if form(str(column)) == form(name):
                    return str(column)
    return None


def plain_name(name: str) -> str:
    return re.sub(r"[\s_.-]", "", unicodedata.normalize("NFKC", name).casefold())
