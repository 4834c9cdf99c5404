"""Reads a run's tables of drivers, and keeps the yield itself out of them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from ...errors import InputError
from ...io.tables import column_named
from ...io.yieldtables import Drivers, read_drivers
from ...io.yieldtables.merging import merge_shared_columns
from ...io.yieldtables.yields import AREA_NAMES, PRODUCTION_NAMES
from ...progress import Progress
from ..seasons.periods import as_periods
from .training import yields_at

ROUNDING = 0.01


def read_tables(
    series: Sequence[str],
    static: Sequence[str],
    *,
    id_field: str,
    skip: Sequence[str] = (),
    progress: Progress,
) -> list[Drivers]:
    tables = as_periods(
        series=[read_drivers(source, id_field, skip, progress) for source in series],
        static=[read_drivers(source, id_field, skip, progress) for source in static],
    )
    return merge_shared_columns(tables)


def outcome_names(yield_field: str, area_field: str | None) -> list[str]:
    """What is known only after the harvest, and so is never a driver, even where one table holds both."""
    return [yield_field, *filter(None, [area_field]), *AREA_NAMES, *PRODUCTION_NAMES]


def excluded_names(exclude: str | None) -> list[str]:
    return [name.strip() for name in (exclude or "").split(",") if name.strip()]


def require_columns(names: Sequence[str], tables: Sequence[Drivers]) -> None:
    """A misspelt name would leave its column in."""
    columns = list(dict.fromkeys(name for table in tables for name in table.columns))
    for name in names:
        if not column_named(pd.DataFrame(columns=columns), name):
            raise InputError(f"--exclude names {name!r}, but the drivers' columns are {', '.join(columns)}.")


def without_copies_of(yields: pd.Series, tables: Sequence[Drivers], progress: Progress) -> list[Drivers]:
    """A table of seasons may hold the yield again, in another unit and under another name."""
    kept = []
    for table in tables:
        copies = []
        if table.has("year") and not table.step:
            own = yields_at(yields, pd.Index(table.level("id")), table.level("year"))
            copies = [name for name, values in table.values.items() if _proportional(values.to_numpy(), own)]
        for name in copies:
            progress.say(
                f"The column {name} of {table.source} is the yield in another unit, and so no driver."
            )
        kept.append(replace(table, values=table.values.drop(columns=copies)) if copies else table)
    return kept


def _proportional(values: np.ndarray, yields: np.ndarray) -> bool:
    known = np.isfinite(values) & (yields > 0) & (values != 0)
    if known.sum() < 10:
        return False
    variation = np.std(np.log(np.abs(values[known]) / yields[known]))
    return bool(variation < min(ROUNDING, np.std(np.log(yields[known])) / 20))
