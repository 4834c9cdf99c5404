"""The zone that a row belongs to, and rows that share a key."""

from __future__ import annotations

import numpy as np
import pandas as pd

from ...errors import InputError
from ...progress import Progress
from ..tables import column_named, is_table, is_total, read_table
from ..values import is_blank, numbers, per_value
from ..vectors import field_of, read_attributes

ONE_ROW = "Keep one row for each."
QUICK_STATS_CODES = ("State ANSI", "County ANSI")


@per_value
def zone_keys(ids: pd.Series) -> pd.Series:
    """Identifiers in a form that survives a spreadsheet: no leading zeros, `.0`, separators or letter case."""
    text = ids.astype(str).str.normalize("NFKC").str.strip().str.casefold().str.removesuffix(".")
    grouped = text.str.fullmatch(r"\d{1,3}([,\s]\d{3})+", na=False)
    text = text.mask(grouped, text.str.replace(r"\D", "", regex=True))
    return text.str.replace(r"^0*(\d+?)([.,]0+)?$", r"\1", regex=True).mask(is_blank(ids))


@per_value
def name_keys(names: pd.Series) -> pd.Series:
    """Names of phases or regions in one form, however they were typed. A blank is empty."""
    text = names.astype(str).mask(is_blank(names), "").str.normalize("NFKC").str.casefold()
    return text.str.replace(r"\s+", " ", regex=True).str.replace(r"^ | $|\.0?$", "", regex=True)


def read_by_zone(
    source: str, id_field: str, progress: Progress, dtype: type = float
) -> tuple[pd.DataFrame, pd.Series]:
    """The rows that name a zone, and their identifiers as spelt."""
    texts = [id_field, *QUICK_STATS_CODES]
    table = read_table(source, texts, dtype) if is_table(source) else read_attributes(source)
    ids = _identifiers(table, id_field, source)
    named = ~(is_blank(ids) | _is_total(ids))
    if not named.any():
        raise InputError(f"No row of {source} has a {id_field}. Give a table by zone.")
    if named.all():
        return table, ids
    progress.say(
        f"Left out {(~named).sum():,} row(s) of {source} that name no zone, such as totals or OTHER COUNTIES."
    )
    return table[named], ids[named]


@per_value
def _is_total(ids: pd.Series) -> pd.Series:
    return is_total(ids.astype(str))


def _identifiers(table: pd.DataFrame, id_field: str, source: str) -> pd.Series:
    """A NASS Quick Stats export has its FIPS code in two parts."""
    state = column_named(table, QUICK_STATS_CODES[0])
    county = column_named(table, QUICK_STATS_CODES[1])
    if state and county and column_named(table, id_field) in (None, county):
        codes = zone_keys(table[state]).str.zfill(2) + zone_keys(table[county]).str.zfill(3)
        return codes.rename(id_field)
    return field_of(table, id_field, source)


def index_of(ids: pd.Series, levels: dict[str, pd.Series]) -> pd.MultiIndex:
    """`id` and the other levels. Each distinct identifier is tidied once, since a daily table has millions."""
    spelling, spellings = pd.factorize(ids)
    key, keys = pd.factorize(zone_keys(pd.Series(np.asarray(spellings, object))), sort=True)
    others = [pd.factorize(cells, sort=True) for cells in levels.values()]
    return pd.MultiIndex(
        levels=[keys, *(distinct for _, distinct in others)],
        codes=[key[spelling], *(codes for codes, _ in others)],
        names=["id", *levels],
        verify_integrity=False,
    )


def merge_repeats(values: pd.DataFrame, source: str, remedy: str = ONE_ROW) -> pd.DataFrame:
    """Rows with the same key become one, unless they disagree."""
    if _is_unique(values.index):
        return values
    groups = values.groupby(level=list(range(values.index.nlevels)))
    differing = (groups.max() > groups.min()).any(axis=1)
    if differing.any():
        examples = differing[differing].index.to_frame().head(5).to_dict("records")
        keys = "; ".join(", ".join(f"{name} {part}" for name, part in key.items()) for key in examples)
        raise InputError(f"{source} has {differing.sum():,} key(s) whose rows disagree ({keys}). {remedy}")
    return groups.first()


def _is_unique(index: pd.Index) -> bool:
    if not isinstance(index, pd.MultiIndex):
        return bool(index.is_unique)
    keys = np.ravel_multi_index(index.codes, index.levshape)
    keys.sort(kind="stable")
    return bool(np.diff(keys).all())


@per_value
def whole_numbers(cells: pd.Series, source: str, low: int, high: int) -> pd.Series:
    values = pd.Series(numbers(cells, source), cells.index)
    bad = ~values.between(low, high) | (values % 1 != 0)
    if bad.any():
        row = bad.idxmax()
        raise InputError(
            f"{source}, row {row}, column {cells.name}: '{cells[row]}' is no whole number from {low} to {high}."
        )
    return values.astype(np.int16)


def list_some(what: str, items: pd.Index | list[str], progress: Progress) -> None:
    """Log how many there are, and the first 200."""
    if len(items):
        more = ", ..." if len(items) > 200 else ""
        progress.say(f"{len(items):,} {what}: {', '.join(map(str, items[:200]))}{more}.")
