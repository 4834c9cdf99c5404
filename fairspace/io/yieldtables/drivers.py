"""Tables of what drives a yield: through the season, by growth phase, by season, or never changing."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from ...errors import InputError
from ...progress import Progress
from ..tables import column_named
from ..values import holds_numbers
from .keys import ONE_ROW, index_of, merge_repeats, read_by_zone
from .measurements import measurements
from .times import read_timing

MOST_VARIABLES = 500
ONE_ROW_OR_TIME = (
    "If they are of different times, name their column date, or give year with month, day or phase. Otherwise keep "
    "one row for each."
)
ROW_NUMBERS = ("system:index", "fid", "objectid", "oid")


@dataclass(frozen=True)
class Drivers:
    """A table's numbers, indexed by `id` and the levels of its `Timing`."""

    source: str
    values: pd.DataFrame
    step: int = 0  # The usual days between rows; 0 if they have no dates.
    period: int = 1  # The days that a row covers.
    phases: list[str] = field(default_factory=list)
    columns: list[str] = field(default_factory=list)  # All of the file's, drivers or not.

    @property
    def is_seasonal(self) -> bool:
        """Whether its rows run through the season, by date or by phase."""
        return bool(self.step or self.phases)

    def has(self, level: str) -> bool:
        return level in self.values.index.names

    def level(self, name: str) -> np.ndarray:
        """Each row's value; whole numbers in a type that has room for sums."""
        values = np.asarray(self.values.index.get_level_values(name))
        return values.astype(np.int32) if values.dtype.kind == "i" else values

    @property
    def ids(self) -> pd.Index:
        return self.values.index.unique("id")

    def zones(self, ids: pd.Index) -> np.ndarray:
        """Each row's place among `ids`, or -1."""
        index = self.values.index
        if index.nlevels == 1:
            return np.asarray(ids.get_indexer(index.get_level_values("id")))
        return np.asarray(ids.get_indexer(index.levels[0])[index.codes[0]])


def read_drivers(source: str, id_field: str, skip: Sequence[str], progress: Progress) -> Drivers:
    """Every column of numbers is a driver, but for the keys and those in `skip`."""
    table, ids = read_by_zone(source, id_field, progress, np.float32)
    timing = read_timing(table, source)
    skipped = [name for name in (column_named(table, one) for one in (*skip, *ROW_NUMBERS)) if name]
    if skipped:
        progress.say(f"These columns of {source} are no drivers: {', '.join(dict.fromkeys(skipped))}.")
    names = table.columns.drop([*timing.columns, ids.name, *skipped], errors="ignore")
    numeric = [name for name in names if holds_numbers(table[name])]
    if not 0 < len(numeric) <= MOST_VARIABLES:
        raise InputError(
            f"{source} has {len(numeric)} columns of numbers besides its keys. "
            f"Give a long table with 1 to {MOST_VARIABLES}."
        )
    if texts := [name for name in names if name not in numeric]:
        progress.say(f"Left out the text or empty columns of {source}: {', '.join(texts)}.")
    if timing.phases:
        progress.say(f"The phases of {source}, in order: {', '.join(timing.phases)}.")
    columns = {
        name: measurements(table[name], source, progress).astype(np.float32, copy=False) for name in numeric
    }
    values = pd.DataFrame(columns, index_of(ids, timing.levels), copy=False)
    has_no_time = not (timing.step or timing.phases)
    return Drivers(
        source,
        merge_repeats(values, source, remedy=ONE_ROW_OR_TIME if has_no_time else ONE_ROW),
        step=timing.step,
        period=timing.period,
        phases=timing.phases,
        columns=list(table.columns),
    )
