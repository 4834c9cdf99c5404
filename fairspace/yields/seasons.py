"""Lays tables of drivers out as zone-years by steps by variables."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date, timedelta

import numpy as np
import pandas as pd

from ..errors import InputError
from ..io.tables import column_named
from ..io.yieldtables import MONTHLY, Drivers, dates_of, merge_repeats

# Daily drivers are pooled over this many days, which trains many times faster.
POOLED_DAYS = 14
MOST_VALUES = 2 * 10**8


@dataclass(frozen=True)
class Panel:
    """`series` is zone-years by steps by variables and `fixed` zone-years by variables, with NaN for gaps."""

    keys: pd.MultiIndex
    series: np.ndarray
    fixed: np.ndarray

    def __getitem__(self, rows: np.ndarray) -> Panel:
        return Panel(self.keys[rows], self.series[rows], self.fixed[rows])

    @property
    def ids(self) -> np.ndarray:
        return np.asarray(self.keys.get_level_values("id"))

    @property
    def years(self) -> np.ndarray:
        return np.asarray(self.keys.get_level_values("year"))


@dataclass(frozen=True)
class Calendar:
    """How a year's rows become a sample's inputs. It is stored with the model."""

    step: int  # Days; MONTHLY stands for calendar months.
    as_of: str | None
    steps: list[int]  # Which of the year's steps are used.
    variables: list[str]
    fixed: list[str]

    @classmethod
    def fit(
        cls, tables: Sequence[Drivers], step: int | None, as_of: str | None, training: pd.MultiIndex
    ) -> Calendar:
        """Steps as long as the coarsest table's, keeping those that most training samples have."""
        dated = [table for table in tables if table.step]
        if not dated:
            raise InputError(
                "No table of --series has dates. Give one with a date column, or year and day, or year and month."
            )
        native = max(table.step for table in dated)
        if step and step < native:
            raise InputError(
                f"--step is {step} days, but the series have a row only every {native}. Give a longer step."
            )
        step = min(step or native * max(POOLED_DAYS // native, 1), MONTHLY)
        names = [
            list(dict.fromkeys(str(name) for t in part for name in t.values))
            for part in (dated, [t for t in tables if not t.step])
        ]
        whole = cls(step, as_of, list(range(12 if step == MONTHLY else -(-365 // step))), *names)
        seen = np.isfinite(whole.panel(tables, training).series)
        seen = seen[seen.any((1, 2))]
        if not len(seen):
            raise InputError(
                "No zone and year has both a yield and drivers. Check the identifiers, the years and --as-of."
            )
        usual = seen.mean(0) > 0.5
        if not usual.any():
            raise InputError(
                "No part of the season has drivers for half of the zones and years. Give a longer --step."
            )
        variables = [name for name, kept in zip(whole.variables, usual.any(0)) if kept]
        return cls(step, as_of, np.flatnonzero(usual.any(1)).tolist(), variables, whole.fixed)

    def first_days(self) -> list[int]:
        """The day of the year on which each step begins."""
        monthly = self.step == MONTHLY
        return [
            date(2001, s + 1, 1).timetuple().tm_yday if monthly else s * self.step + 1 for s in self.steps
        ]

    def panel(self, tables: Sequence[Drivers], keys: pd.MultiIndex) -> Panel:
        if len(keys) * len(self.steps) * len(self.variables) > MOST_VALUES:
            raise InputError(
                f"These drivers make more than {MOST_VALUES:,} values. Give a longer --step, or fewer columns."
            )
        series = np.full((len(keys), len(self.steps), len(self.variables)), np.nan, np.float32)
        dated, index, cells = [table for table in tables if table.step], None, len(keys) * len(self.steps)
        for name, column in _columns(dated, self.variables, self._visible).items():
            if not column.index.is_(index):
                index, slots = column.index, self._slots(column.index, keys)
            used = (slots >= 0) & column.notna().to_numpy()
            sums, counts = (
                np.bincount(slots[used], weights, cells) for weights in (column.to_numpy()[used], None)
            )
            means = sums / np.where(counts, counts, np.nan)
            series[..., self.variables.index(name)] = means.reshape(series.shape[:2])
        fixed = np.full((len(keys), len(self.fixed)), np.nan, np.float32)
        for name, column in _columns(
            [table for table in tables if not table.step], self.fixed, lambda t: t.values
        ).items():
            by_year = "year" in column.index.names
            values = column if by_year else column.set_axis(column.index.get_level_values("id"))
            fixed[:, self.fixed.index(name)] = values.reindex(
                keys if by_year else keys.get_level_values("id")
            )
        return Panel(keys, series, fixed)

    def _slots(self, index: pd.MultiIndex, keys: pd.MultiIndex) -> np.ndarray:
        """Each row's place among the zone-years by steps, or -1."""
        sample, step = (
            keys.get_indexer(index.droplevel("day")),
            pd.Index(self.steps).get_indexer(self._step_of(index)),
        )
        return np.where((sample >= 0) & (step >= 0), sample * len(self.steps) + step, -1)

    def _step_of(self, index: pd.MultiIndex) -> np.ndarray:
        if self.step == MONTHLY:
            return np.asarray(_dates_of(index).month) - 1
        return (np.minimum(index.get_level_values("day"), 365) - 1) // self.step

    def _visible(self, table: Drivers) -> pd.DataFrame:
        """The rows whose whole period has passed by the as-of date."""
        if not self.as_of:
            return table.values
        ends = _dates_of(table.values.index) + (
            pd.offsets.MonthEnd(0) if table.period == MONTHLY else timedelta(table.period - 1)
        )
        same_year = ends.year == table.values.index.get_level_values("year")
        return table.values[same_year & (ends.month * 100 + ends.day <= int(self.as_of.replace("-", "")))]


def _dates_of(index: pd.MultiIndex) -> pd.DatetimeIndex:
    return dates_of(*(np.asarray(index.get_level_values(level)) for level in ("year", "day")))


def _columns(
    tables: Sequence[Drivers], names: list[str], rows: Callable[[Drivers], pd.DataFrame]
) -> dict[str, pd.Series]:
    """Each variable, from every table that has it."""
    frames, columns = [rows(table) for table in tables], {}
    for name in names:
        parts = [frame[found].rename(name) for frame in frames if (found := column_named(frame, name))]
        if not parts:
            raise InputError(
                f"The model needs the column {name}, which no table of --series has. Give the same drivers."
            )
        columns[name] = (
            parts[0]
            if len(parts) == 1
            else merge_repeats(pd.concat(parts).to_frame(), f"The column {name}")[name]
        )
    return columns


def parse_as_of(text: str | None) -> str | None:
    found = re.fullmatch(r"(?:\d{4}-)?(\d\d?)-(\d\d?)", text.strip()) if text else None
    try:
        return text and date(2000, int(found[1]), int(found[2])).strftime("%m-%d")  # type: ignore[index]
    except (TypeError, ValueError) as error:
        raise InputError(f"--as-of is {text!r}. Write the month and the day, as 07-31.") from error


def parse_years(text: str, option: str) -> list[int]:
    years: set[int] = set()
    for item in re.split(r"[,;\s]+", re.sub(r"\s*(?:-|\u2013|to|:)\s*", "-", text.strip())):
        found = re.fullmatch(r"(\d{4})(?:-(\d{4}|\d\d))?", item)
        last = found and int(found[1][: 4 - len(found[2] or "")] + (found[2] or ""))
        if not (found and last and int(found[1]) <= last):
            raise InputError(f"{option} is {text!r}. Write years as 2019, 2019-2020 or 2005,2012.")
        years |= set(range(int(found[1]), last + 1))
    return sorted(years)
