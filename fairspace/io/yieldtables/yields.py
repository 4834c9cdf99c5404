"""Tables of yields and of harvested areas, with a row per zone and year."""

from __future__ import annotations

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...errors import InputError
from ...progress import Progress
from ..tables import column_named
from ..vectors import field_listing, field_of
from .keys import index_of, merge_repeats, name_keys, read_by_zone, zone_keys
from .measurements import measurements
from .times import YEAR_NAMES, harvest_year_column, harvest_years

AREA_NAMES = (
    "harvested area",
    "harvest area",
    "area harvested",
    "acres harvested",
    "harvested acres",
    "harvested ha",
    "harvested area ha",
    "area harvested ha",
    "harvest area ha",
)
PRODUCTION_NAMES = ("production", "production t", "production tonnes", "production bu", "prod")


@dataclass(frozen=True)
class YearlyTable:
    """The rows of a file, each with its key: `id` and, if the file has years, `year`."""

    source: str
    rows: pd.DataFrame
    keys: pd.MultiIndex
    spellings: pd.Series  # By key: the identifier as it is written, with any leading zeros.

    @classmethod
    def read(cls, source: str, id_field: str, progress: Progress) -> YearlyTable:
        rows, ids = read_by_zone(source, id_field, progress)
        levels = {}
        if year := harvest_year_column(rows) or column_named(rows, *YEAR_NAMES):
            levels["year"] = harvest_years(rows[year], source)
        written = ids.astype(str).str.replace(r"\.0$", "", regex=True)
        longest_last = np.argsort(written.str.len().to_numpy(), kind="stable")
        spellings = written.iloc[longest_last].groupby(zone_keys(ids).to_numpy()[longest_last]).last()
        return cls(source, rows, index_of(ids, levels), spellings)

    @property
    def data_item(self) -> str:
        """What the Value of a NASS Quick Stats export measures; empty for other tables."""
        column = column_named(self.rows, "Data Item")
        items = [] if column is None else self.rows[column].unique().tolist()
        if len(items) > 1:
            raise InputError(
                f"{self.source} holds {len(items)} data items, such as {items[0]!r} and {items[1]!r}. Export one."
            )
        return str(items[0]) if items else ""

    def amounts(self, column: str, what: str, progress: Progress) -> pd.Series:
        """A column that cannot be negative, by key and without its blanks."""
        values = measurements(field_of(self.rows, column, self.source), self.source, progress)
        if (values < 0).any():
            row = np.argmax(values < 0)
            raise InputError(
                f"{self.source}, row {self.rows.index[row]}: the {what} is {values[row]:g}. "
                f"Leave a missing {what} blank."
            )
        if blank := int(np.isnan(values).sum()):
            progress.say(f"{blank:,} row(s) of {self.source} have a blank or withheld {what}.")
        return merge_repeats(pd.DataFrame({what: values}, self.keys).dropna(), self.source)[what].sort_index()

    def yields(self, yield_field: str, progress: Progress) -> pd.Series:
        """Without zeros: a yield is per harvested area, and statistics write 0 where there was none."""
        if "year" not in self.keys.names:
            raise InputError(
                f"{self.source} needs a column named year or harvest_year. It has {field_listing(self.rows)}."
            )
        if not column_named(self.rows, yield_field) and "YIELD" in self.data_item:
            progress.say(f"The yields are the Value of {self.data_item}.")
            yield_field = "Value"
        yields = self.amounts(yield_field, "yield", progress)
        if zeros := int((yields == 0).sum()):
            progress.say(
                f"{zeros:,} yield(s) of {self.source} are 0, as for a crop not grown, and are left out."
            )
        return yields[yields > 0]

    def areas(self, area_field: str | None, progress: Progress) -> pd.Series | None:
        """The named column, or the one whose name or data item says that it is the harvested area."""
        column = area_field or column_named(self.rows, *AREA_NAMES)
        if column is None and "ACRES HARVESTED" in self.data_item:
            column = "Value"
        if column is None:
            return None
        progress.say(f"The harvested areas are the column {column} of {self.source}.")
        return self.amounts(column, "area", progress)

    def names(self, column: str) -> pd.Series:
        """Each zone's text in a column, such as its state."""
        cells = field_of(self.rows, column, self.source)
        written = cells.astype(str).str.removesuffix(".0")
        keys = name_keys(cells)
        commonest = written[keys != ""].groupby(keys).agg(lambda spellings: spellings.mode()[0])
        names = keys.map(commonest).set_axis(self.keys.get_level_values("id")).dropna()
        counts = names.groupby(level=0).nunique()
        if (counts > 1).any():
            raise InputError(
                f"In {self.source}, the zone {counts.idxmax()} has {counts.max()} values of {column}. Give it one."
            )
        return names.groupby(level=0).first()

    @property
    def unit(self) -> str:
        found = re.search(r"MEASURED IN (.+)", self.data_item)
        return found[1].lower().replace(" / ", "/") if found else ""
