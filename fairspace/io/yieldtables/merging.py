"""Drivers that are spread over several files."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from ...errors import InputError
from ..tables import column_named
from .drivers import Drivers
from .keys import merge_repeats


def merge_shared_columns(tables: Sequence[Drivers]) -> list[Drivers]:
    """Tables that share a column, such as one file a year, become one. Where they overlap they must agree."""
    merged: list[Drivers] = []
    for table in tables:
        for earlier in [
            one for one in merged if one.is_seasonal == table.is_seasonal and _shared(one, table)
        ]:
            merged = [one for one in merged if one is not earlier]
            table = _joined(earlier, table)
        merged.append(table)
    return merged


def _shared(one: Drivers, other: Drivers) -> dict[str, str]:
    """The first table's spelling of each column of the second."""
    spellings = {name: column_named(one.values, name) for name in other.values}
    return {name: spelt for name, spelt in spellings.items() if spelt}


def _joined(one: Drivers, other: Drivers) -> Drivers:
    shared = _shared(one, other)
    both = f"{one.source} together with {other.source}"
    if one.values.index.names != other.values.index.names or one.period != other.period:
        raise InputError(
            f"The column {next(iter(shared))} is in {both}, whose rows cover different times. "
            "Rename one, or leave it out with --exclude."
        )
    values = merge_repeats(pd.concat([one.values, other.values.rename(columns=shared)]), both)
    phases = list(dict.fromkeys(one.phases + other.phases))
    return replace(
        one, values=values, step=max(one.step, other.step), phases=phases, columns=one.columns + other.columns
    )
