"""Tables of yields, of drivers through the season, and of what never changes, all keyed by zone."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..errors import InputError
from ..progress import Progress
from .tables import TABLE_SUFFIXES, column_named, read_table
from .values import dates, is_blank, numbers, per_value
from .vectors import field_listing, field_of, read_attributes

MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
MONTHLY = 30
MOST_VARIABLES = 500


@dataclass(frozen=True)
class Drivers:
    """A table's numbers, indexed by `id` and, as far as it has them, `year` and `day` (of the year)."""

    source: str
    values: pd.DataFrame
    step: int = 0  # The usual days between rows: MONTHLY for months, and 0 if there is no day.
    period: int = (
        1  # The days that a row covers from its own day on; MONTHLY stands for the rest of its month.
    )


@per_value
def zone_keys(ids: pd.Series) -> pd.Series:
    """Identifiers in a form that survives a spreadsheet: no leading zeros, no `.0`, no separators, no letter case."""
    text = ids.astype(str).str.strip().str.casefold()
    text = text.mask(
        text.str.fullmatch(r"\d{1,3}([,\s]\d{3})+", na=False), text.str.replace(r"\D", "", regex=True)
    )
    return text.str.replace(r"^0*(\d+?)([.,]0+)?$", r"\1", regex=True).mask(is_blank(ids))


def read_yields(source: str, id_field: str, yield_field: str, progress: Progress) -> pd.DataFrame:
    """The columns `yield` and `spelling` (of the identifier), indexed by `id` and `year`."""
    table, ids = _keyed_table(source, id_field, progress)
    year = column_named(table, "year", "yr", "season")
    if year is None:
        raise InputError(f"{source} needs a column named year. It has {field_listing(table)}.")
    if column_named(table, "Data Item") and not column_named(table, yield_field):
        yield_field = "Value"
    values = numbers(field_of(table, yield_field, source), source)
    if (values < 0).any():
        raise InputError(
            f"{source}, row {table.index[np.argmax(values < 0)]}: a yield is negative. Leave missing yields blank."
        )
    if blank := int(np.isnan(values).sum()):
        progress.say(f"{blank:,} row(s) of {source} have a blank or withheld yield.")
    index = pd.MultiIndex.from_arrays(
        [zone_keys(ids), _whole(table[year], source, 1000, 3000)], names=["id", "year"]
    )
    yields = merge_repeats(pd.DataFrame({"yield": values}, index).dropna(), source)
    spelling = (
        ids.astype(str)
        .str.replace(r"\.0$", "", regex=True)
        .groupby(zone_keys(ids))
        .agg(lambda s: max(s, key=len))
    )
    return yields.assign(spelling=spelling[yields.index.get_level_values("id")].to_numpy())


def read_drivers(source: str, id_field: str, skip: Sequence[str], progress: Progress) -> Drivers:
    table, ids = _keyed_table(source, id_field, progress)
    keys, used, step, period = _time_keys(table, source)
    columns, texts = {}, []
    for name in table.columns.drop(
        [*used, ids.name, *filter(None, (column_named(table, one) for one in skip))], errors="ignore"
    ):
        given = table[name].dropna().head(5000).astype(str)
        given = given[~is_blank(given)]
        if given.str.fullmatch(r"[-+\u2212]?[\d.,'\s]+([eE][-+]?\d+)?").sum() > len(given) / 2:
            columns[name] = numbers(table[name], source).astype(np.float32)
        else:
            texts.append(name)
    if not 0 < len(columns) <= MOST_VARIABLES:
        raise InputError(
            f"{source} has {len(columns)} columns of numbers besides its keys. Give a long table with 1 to {MOST_VARIABLES}."
        )
    if texts:
        progress.say(f"Left out the text or empty columns of {source}: {', '.join(texts)}.")
    values = pd.DataFrame(columns, pd.MultiIndex.from_frame(pd.DataFrame({"id": zone_keys(ids), **keys})))
    filled = (values == -9999) | (values == -999)
    if fills := int(filled.to_numpy().sum()):
        progress.say(f"{fills:,} cell(s) of {source} hold -9999 or -999, which is taken as blank.")
    return Drivers(source, merge_repeats(values.mask(filled), source), step, period)


def merge_repeats(values: pd.DataFrame, source: str) -> pd.DataFrame:
    """Rows with the same key become one, unless they disagree."""
    if values.index.is_unique:
        return values.sort_index()
    groups = values.groupby(level=list(range(values.index.nlevels)))
    differing = (groups.max() > groups.min()).any(axis=1)
    if differing.any():
        keys = "; ".join(
            ", ".join(f"{name} {part}" for name, part in row.items())
            for row in differing[differing].index.to_frame().head(5).to_dict("records")
        )
        raise InputError(
            f"{source} has {differing.sum():,} key(s) whose rows disagree ({keys}). Keep one row for each."
        )
    return groups.first()


def _keyed_table(source: str, id_field: str, progress: Progress) -> tuple[pd.DataFrame, pd.Series]:
    """The rows that name a zone, and their identifiers. A NASS Quick Stats export has its FIPS code in two parts."""
    table = (
        read_table(source, [id_field, "State ANSI", "County ANSI"])
        if source.lower().endswith(TABLE_SUFFIXES)
        else read_attributes(source)
    )
    state, county = column_named(table, "State ANSI"), column_named(table, "County ANSI")
    if state and county and column_named(table, id_field) in (None, county):
        ids = (zone_keys(table[state]).str.zfill(2) + zone_keys(table[county]).str.zfill(3)).rename(id_field)
    else:
        ids = field_of(table, id_field, source)
    named = ~is_blank(ids)
    if not named.any():
        raise InputError(f"No row of {source} has a {id_field}. Give a table by zone.")
    if not named.all():
        progress.say(
            f"Left out {(~named).sum():,} row(s) of {source} that name no zone, such as totals or OTHER COUNTIES."
        )
    return table[named], ids[named]


def _time_keys(table: pd.DataFrame, source: str) -> tuple[dict[str, pd.Series], list[str], int, int]:
    """Each row's year and day, the columns that they came from, and the table's step and period."""
    spellings = (
        ("date", "time", "datetime"),
        ("year", "yr"),
        ("month", "mon"),
        ("doy", "day of year", "yday", "day"),
    )
    date, year, month, day = found = [column_named(table, *names) for names in spellings]
    used = [name for name in found if name]
    if date or (day and not year):
        days = dates(table[date or day], source)
        if days.isna().any():
            raise InputError(
                f"{source}, row {days.isna().idxmax()}: the date is blank. Fill it in, or remove the row."
            )
        years, of_year = days.dt.year.astype(int), days.dt.day_of_year.astype(int)
    elif year and (month or day):
        years = _whole(table[year], source, 1000, 3000)
        of_year = _whole(table[day], source, 1, 366) if day else pd.Series(1, table.index)
        # Beside a month, a day above 31 can only be a day of the year.
        if month and of_year.max() <= 31:
            months = _whole(_month_numbers(table[month]), source, 1, 12)
            of_year += (
                pd.to_datetime(pd.DataFrame({"year": years, "month": months, "day": 1})).dt.day_of_year - 1
            )
    else:
        return ({"year": _whole(table[year], source, 1000, 3000)} if year else {}), used, 0, 1
    distinct = dates_of(years.to_numpy(), of_year.to_numpy()).unique().sort_values()
    step = int(np.median(np.diff(distinct) / np.timedelta64(1, "D"))) if len(distinct) > 1 else MONTHLY
    # A monthly row stands for its whole month, and a MODIS composite is dated by its first day.
    period = MONTHLY if step >= 28 else step if step in (8, 16) and (of_year % 8 == 1).all() else 1
    return {"year": years, "day": of_year}, used, MONTHLY if step >= 28 else step, period


def dates_of(years: np.ndarray, days: np.ndarray) -> pd.DatetimeIndex:
    """Day 366 of a common year, with which some tables pad it, counts as its last."""
    starts = (years - 1970).astype("datetime64[Y]")
    return pd.DatetimeIndex(
        np.minimum(starts.astype("datetime64[D]") + (days - 1), (starts + 1).astype("datetime64[D]") - 1)
    )


@per_value
def _month_numbers(cells: pd.Series) -> pd.Series:
    text = cells.astype(str)
    return (
        text.str[:3]
        .str.lower()
        .map({name: str(number) for number, name in enumerate(MONTHS, 1)})
        .fillna(text)
    )


def _whole(cells: pd.Series, source: str, low: int, high: int) -> pd.Series:
    values = pd.Series(numbers(cells, source), cells.index)
    bad = ~values.between(low, high) | (values % 1 != 0)
    if bad.any():
        raise InputError(
            f"{source}, row {bad.idxmax()}, column {cells.name}: {cells[bad.idxmax()]!r} is no "
            "whole "
            f"number from {low} to {high}."
        )
    return values.astype(int)
