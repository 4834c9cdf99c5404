"""When each row of a table applies: its date, its harvest year or its growth phase."""

from __future__ import annotations

import re
from contextlib import suppress
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from ...errors import InputError
from ..tables import column_named
from ..values import dates, is_blank, month_number, per_value
from .keys import name_keys, whole_numbers

# As a step or a period, these stand for calendar months and their thirds.
MONTHLY = 30
DEKADAL = 10
DATE_NAMES = ("date", "time", "datetime", "timestamp", "system:time_start", "fecha", "datum")
# These hold dates in some tables, and something else in others.
LIKELY_DATE_NAMES = ("data", "dt", "period", "system:index")
YEAR_NAMES = ("year", "yr")
HARVEST_YEAR_NAMES = (
    "harvest year",
    "harvest yr",
    "year of harvest",
    "year harvested",
    "crop year",
    "season year",
    "harvest season",
    "crop season",
    "growing season",
    "agricultural year",
    "ag year",
    "water year",
    "marketing year",
    "market year",
    "yield year",
    "season",
    "harvest",
    "campaign",
    "safra",
)
PHASE_NAMES = ("phase", "growth phase", "stage", "growth stage", "crop stage", "phenophase", "period")
STAGES = (
    "sow|plant",
    "emerg|establish|^early$",
    "tiller",
    "veget",
    "joint|stem",
    "head",
    "flower|silk|anthesis|reproduct|^mid",
    "fill|pod",
    "ripen|matur|^late$",
    "harvest",
)
YEAR_OR_SPAN = r"([12]\d{3})(?:\.0)?(?:\s*[-/\u2013_]\s*(\d\d|\d{4}))?"


@dataclass(frozen=True)
class Timing:
    """Index levels for a table's rows, out of `year`, `day` (of that year), `season` (harvest year) and `phase`."""

    levels: dict[str, pd.Series]
    columns: list[str]  # Those that the levels came from.
    step: int = 0  # The usual days between rows; 0 if they have no dates.
    period: int = 1  # The days that a row covers.
    phases: list[str] = field(default_factory=list)


def read_timing(table: pd.DataFrame, source: str) -> Timing:
    year = column_named(table, *YEAR_NAMES)
    month = column_named(table, "month", "mon")
    day = column_named(table, "doy", "day of year", "yday", "day")
    season = harvest_year_column(table)
    date = column_named(table, *DATE_NAMES) or (None if day else _likely_dates(table, month, source))
    columns = [name for name in (date, year, month, day, season) if name]
    label = season or year
    if date or (day and not label):
        levels = _from_dates(table[date or day], source)
    elif label and (month or day):
        years = harvest_years(table[year or season], source)
        levels = {"year" if year else "season": years, "day": _days(table, years, month, day, source)}
    elif label:
        return _by_season(table, harvest_years(table[label], source), columns, source)
    elif month:
        raise InputError(f"{source} has the column {month} but no year. Add a column named year.")
    else:
        return Timing({}, columns)
    if label and "year" in levels:
        levels |= _season_beside_dates(table[label], levels["year"], source)
    step, period = _rhythm(levels.get("year", levels.get("season")), levels["day"])
    return Timing(levels, columns, step, period)


def _likely_dates(table: pd.DataFrame, month: str | None, source: str) -> str | None:
    """A column of months holds dates if it has their years too, as 201003 or Mar-10."""
    for name in [month] if month else filter(None, (column_named(table, one) for one in LIKELY_DATE_NAMES)):
        cells = table[name].drop_duplicates().astype(str)
        if table[name].dtype.kind != "f" and cells.str.contains(r"\d{5}|\w[-/. ]\d\d", na=False).all():
            with suppress(InputError):
                dates(cells, source)
                return name
    return None


def harvest_year_column(table: pd.DataFrame) -> str | None:
    """A column such as `season` may also hold "winter", so its cells must be years."""
    for name in filter(None, (column_named(table, one) for one in HARVEST_YEAR_NAMES)):
        cells = table[name].drop_duplicates().astype(object)
        cells = cells[~is_blank(cells)].astype(str)
        if cells.str.fullmatch(YEAR_OR_SPAN).mean() > 0.5:
            return name
    return None


@per_value
def harvest_years(cells: pd.Series, source: str) -> pd.Series:
    """Years, in which 2019/20 stands for 2020."""
    parts = cells.astype(str).str.extract(f"^{YEAR_OR_SPAN}$").astype(float)
    following = parts[0] + 1
    is_span = following % 100 == parts[1] % 100
    years = cells.astype(object).mask(is_span, following)
    return whole_numbers(years, source, 1000, 3000)


def dates_of(years: np.ndarray, days: np.ndarray) -> pd.DatetimeIndex:
    """Day 366 of a common year, with which some tables pad it, counts as its last."""
    starts = (years - 1970).astype("datetime64[Y]")
    last_days = (starts + 1).astype("datetime64[D]") - 1
    return pd.DatetimeIndex(np.minimum(starts.astype("datetime64[D]") + (days - 1), last_days))


def _from_dates(cells: pd.Series, source: str) -> dict[str, pd.Series]:
    days = dates(cells, source)
    if days.isna().any():
        raise InputError(
            f"{source}, row {days.isna().idxmax()}: the date is blank. Fill it in, or remove the row."
        )
    which, distinct = pd.factorize(days)
    return {
        "year": pd.Series(distinct.year.to_numpy(np.int16)[which], cells.index),
        "day": pd.Series(distinct.day_of_year.to_numpy(np.int16)[which], cells.index),
    }


def _days(
    table: pd.DataFrame, years: pd.Series, month: str | None, day: str | None, source: str
) -> pd.Series:
    """The day of the year. Beside a month, a day above 31 can only be that already."""
    days = whole_numbers(table[day], source, 1, 366) if day else pd.Series(1, table.index)
    if not month or days.max() > 31:
        return days
    months = whole_numbers(_month_numbers(table[month]), source, 1, 12)
    new_years = (years.to_numpy(int) - 1970).astype("datetime64[Y]")
    firsts = new_years.astype("datetime64[M]") + (months.to_numpy(int) - 1)
    return days + (firsts.astype("datetime64[D]") - new_years.astype("datetime64[D]")).astype(np.int32)


@per_value
def _month_numbers(cells: pd.Series) -> pd.Series:
    return cells.map(lambda cell: str(month_number(str(cell)) or cell))


def _season_beside_dates(cells: pd.Series, years: pd.Series, source: str) -> dict[str, pd.Series]:
    """A column that only repeats the dates' own year says nothing of the season."""
    seasons = harvest_years(cells, source)
    distant = (seasons - years).abs() > 2
    if distant.any():
        row = distant.idxmax()
        raise InputError(
            f"{source}, row {row}: {cells.name} is {cells[row]}, but the date is in {years[row]}. Correct one."
        )
    return {} if (seasons == years).all() else {"season": seasons}


def _by_season(table: pd.DataFrame, years: pd.Series, columns: list[str], source: str) -> Timing:
    """One row a season, or one for each growth phase."""
    column = column_named(table, *PHASE_NAMES)
    if column is None:
        return Timing({"year": years}, columns)
    names = name_keys(table[column])
    phases = _in_order(names.unique().tolist())
    if len(phases) == 1:
        return Timing({"year": years}, [*columns, column])
    if "" in phases:
        raise InputError(
            f"{source}, row {(names == '').idxmax()}: {column} is blank. Fill it in, or remove the row."
        )
    return Timing({"year": years, "phase": names}, [*columns, column], phases=phases)


def _in_order(phases: list[str]) -> list[str]:
    """By their numbers, or by the stages that they name, or else as the file has them."""
    numbers = [re.match(r"(?:phase|stage|period|p|s)?[\s_]*(\d+)", phase) for phase in phases]
    by_number = {int(found[1]): phase for found, phase in zip(numbers, phases) if found}
    by_stage = {
        rank: phase for phase in phases for rank, stage in enumerate(STAGES) if re.search(stage, phase)
    }
    for ranked in (by_number, by_stage):
        if sorted(ranked.values()) == sorted(phases):
            return [ranked[rank] for rank in sorted(ranked)]
    return phases


def _rhythm(years: pd.Series, days: pd.Series) -> tuple[int, int]:
    """The step and the period. A MODIS composite is dated by its first day."""
    codes = pd.unique(years.to_numpy(np.int32) * 1000 + days.to_numpy())
    distinct = dates_of(codes // 1000, codes % 1000).unique().sort_values()
    gaps = np.diff(distinct) / np.timedelta64(1, "D")
    step = int(np.median(gaps)) if len(gaps) else MONTHLY
    if step >= 28:
        return MONTHLY, MONTHLY
    if step in (10, 11) and distinct.day.nunique() <= 7:
        return DEKADAL, DEKADAL
    is_composite = step in (8, 16) and (codes % 1000 % 8 == 1).all()
    return step, step if is_composite else 1
