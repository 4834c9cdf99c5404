"""Lays tables of drivers out as zone-years by periods by variables."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import timedelta

import numpy as np
import pandas as pd

from ...errors import InputError
from ...io.tables import column_named
from ...io.yieldtables import Drivers
from ...io.yieldtables.times import DEKADAL, MONTHLY, dates_of
from ...learning.yields.panel import Panel
from .calendar import Calendar
from .rows import PlacedRows, place_rows

MOST_VALUES = 2 * 10**8
YEARS_PER_ZONE = 4096  # For one number per zone and year.


@dataclass(frozen=True)
class Layout:
    """Some tables, read through a calendar, for the zones of `ids`."""

    calendar: Calendar
    tables: Sequence[Drivers]
    ids: pd.Index
    placed: list[tuple[Drivers, PlacedRows]]  # The tables that run through the season.

    @classmethod
    def of(cls, calendar: Calendar, tables: Sequence[Drivers], ids: pd.Index) -> Layout:
        return cls(
            calendar, tables, ids, [_place(table, calendar, ids) for table in tables if table.is_seasonal]
        )

    def zone_years(self) -> tuple[np.ndarray, np.ndarray]:
        """Every zone and year that has a row, sorted."""
        keys = [pd.unique(rows.zone * YEARS_PER_ZONE + rows.year) for _, rows in self.placed]
        return np.divmod(np.unique(np.concatenate(keys)), YEARS_PER_ZONE)

    def panel(self, zone: np.ndarray, year: np.ndarray) -> Panel:
        calendar = self.calendar
        if len(zone) * len(calendar.periods) * len(calendar.variables) > MOST_VALUES:
            raise InputError(
                f"These drivers make more than {MOST_VALUES:,} values. Give a longer --step, or fewer columns."
            )
        return Panel(zone, year, self._series(zone, year), self._fixed(zone, year))

    def _series(self, zone: np.ndarray, year: np.ndarray) -> np.ndarray:
        """The mean of each period's rows."""
        variables = self.calendar.variables
        shape = (len(zone), len(self.calendar.periods))
        series = np.full((*shape, len(variables)), np.nan, np.float32)
        _require(variables, [table for table, _ in self.placed], "--series")
        for table, rows in self.placed:
            slots = self._slots(rows, zone, year)
            used = rows.row[slots >= 0]
            slots = slots[slots >= 0]
            for index, name in enumerate(variables):
                if column := column_named(table.values, name):
                    means = _means(table.values[column].to_numpy()[used], slots, shape[0] * shape[1])
                    series[..., index] = means.reshape(shape)
        return series

    def _slots(self, rows: PlacedRows, zone: np.ndarray, year: np.ndarray) -> np.ndarray:
        """Each row's place among the zone-years by periods, or -1."""
        calendar = self.calendar
        sample = pd.Index(zone * YEARS_PER_ZONE + year).get_indexer(rows.zone * YEARS_PER_ZONE + rows.year)
        own_period = calendar.period_of(rows.day) - calendar.periods_later(self.ids)[rows.zone]
        period = pd.Index(calendar.periods).get_indexer(own_period)
        return np.where((sample >= 0) & (period >= 0), sample * len(calendar.periods) + period, -1)

    def _fixed(self, zone: np.ndarray, year: np.ndarray) -> np.ndarray:
        names = self.calendar.fixed
        tables = [table for table in self.tables if not table.is_seasonal]
        _require(names, tables, "--static")
        fixed = np.full((len(zone), len(names)), np.nan, np.float32)
        for table in tables:
            if table.has("year"):
                values = table.values.reindex(pd.MultiIndex.from_arrays([self.ids[zone], year]))
            else:
                values = table.values.set_axis(table.level("id")).reindex(self.ids[zone])
            for index, name in enumerate(names):
                if column := column_named(values, name):
                    fixed[:, index] = values[column].to_numpy()
        return fixed


def _place(table: Drivers, calendar: Calendar, ids: pd.Index) -> tuple[Drivers, PlacedRows]:
    if bool(table.phases) != bool(calendar.phases):
        wanted = "by season or phase, with no dates" if calendar.phases else "with dates"
        raise InputError(f"The model needs drivers {wanted}, unlike those of {table.source}.")
    if table.phases:
        return table, _by_phase(table, calendar.phases, ids)
    if calendar.one_date:
        table = _as_earlier_formats_read_it(table, calendar.as_of)
    return table, place_rows(table, calendar.season, ids, calendar.by_month)


def _require(names: list[str], tables: list[Drivers], option: str) -> None:
    for name in names:
        if not any(column_named(table.values, name) for table in tables):
            raise InputError(
                f"The model needs the column {name}, which no table of {option} has. Give the same drivers."
            )


def _means(values: np.ndarray, slots: np.ndarray, count: int) -> np.ndarray:
    known = np.isfinite(values)
    if not known.all():
        values = values[known]
        slots = slots[known]
    counts = np.bincount(slots, minlength=count)
    return np.asarray(np.bincount(slots, values, count) / np.where(counts, counts, np.nan))


def _by_phase(table: Drivers, phases: list[str], ids: pd.Index) -> PlacedRows:
    zone = table.zones(ids)
    day = pd.Index(phases).get_indexer(table.level("phase")) + 1
    row = np.flatnonzero((zone >= 0) & (day > 0))
    return PlacedRows(row, zone[row], table.level("year")[row], day[row])


def _as_earlier_formats_read_it(table: Drivers, as_of: str | None) -> Drivers:
    """By calendar year, as single days, and only the rows whose whole period has passed by the as-of date."""
    if not table.has("year"):
        raise InputError(f"This model reads calendar years, and {table.source} has none. Give it dates.")
    values = table.values.droplevel("season") if table.has("season") else table.values
    if as_of:
        days = 1 if table.period == DEKADAL else table.period
        length = pd.offsets.MonthEnd(0) if days == MONTHLY else timedelta(days - 1)
        ends = dates_of(table.level("year"), table.level("day")) + length
        passed = ends.month * 100 + ends.day <= int(as_of.replace("-", ""))
        values = values[passed & (ends.year == table.level("year"))]
    return replace(table, values=values, period=1)
