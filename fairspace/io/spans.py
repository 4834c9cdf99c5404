"""Labels that hold for a span of dates, such as a crop year."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import date, timedelta

import numpy as np
import pandas as pd

from ..bands import YEAR
from ..errors import InputError
from .tables import column_named
from .values import dates, is_blank
from .vectors import field_of

USUAL_NAMES = (("from", "to"), ("start_date", "end_date"), ("valid_from", "valid_to"))
# A written date, or a spreadsheet's count of days from 1982 to 2036.
DATE_LIKE = r"\d[-/. ]\w+[-/. ]\d|^(?:19|20)\d{6}$|^[34]\d{4}$"
WHOLE_YEAR = r"(?:19|20)\d\d(?:\.0)?"


@dataclass(frozen=True)
class Spans:
    """Each feature's span, as whole years from the commonest span."""

    start: date
    stop: date
    years: np.ndarray  # NaN where a feature has no dates.
    fields: str  # Where they were found, for messages.

    def shifted(self, years: int) -> tuple[date, date]:
        shift = timedelta(round(years * YEAR))
        return self.start + shift, self.stop + shift

    def latest(self) -> tuple[date, date]:
        return self.shifted(int(np.nanmax(self.years)))

    def years_of(self, features: np.ndarray) -> list[int]:
        """The distinct years of some features, in order."""
        years = self.years[features]
        return [int(year) for year in np.unique(years[~np.isnan(years)])]


def find_spans(
    frame: pd.DataFrame, source: str, start: str | None = None, end: str | None = None
) -> Spans | None:
    """From the named fields, or from a pair with usual names that holds dates."""
    if bool(start) != bool(end):
        raise InputError("Give both --start-field and --end-field, or neither.")
    pair = (start, end) if start and end else _usual_pair(frame)
    if pair is None:
        return None
    start, end = pair
    firsts = _days(field_of(frame, start, source), "01-01", source)
    lasts = _days(field_of(frame, end, source), "12-31", source)
    if not (lasts > firsts).any() or (lasts < firsts).any():
        raise InputError(f"In {source}, each date in {end} must be later than the one in {start}.")
    first, last = pd.DataFrame({"first": firsts, "last": lasts}).value_counts().sort_index().idxmax()
    days_later = ((firsts - first) + (lasts - last)).dt.days / 2
    years = (days_later / YEAR).round().to_numpy(float, na_value=np.nan)
    return Spans(first.date(), last.date(), years, f"the fields {start} and {end}")


def _usual_pair(frame: pd.DataFrame) -> tuple[str, str] | None:
    """Fields named from and to may as well hold classes or addresses."""
    for usual_start, usual_end in USUAL_NAMES:
        start = column_named(frame, usual_start)
        end = column_named(frame, usual_end)
        if start and end and _holds_dates(frame[start]) and _holds_dates(frame[end]):
            return start, end
    return None


def _holds_dates(cells: pd.Series) -> bool:
    return bool(cells[~is_blank(cells)].astype(str).str.contains(DATE_LIKE).mean() > 0.5)


def _days(cells: pd.Series, day_of_bare_year: str, source: str) -> pd.Series:
    text = cells.astype(str).str.strip()
    bare_year = text.str.fullmatch(WHOLE_YEAR, na=False)
    if bare_year.any():
        cells = text.mask(bare_year, text.str[:4] + f"-{day_of_bare_year}").mask(is_blank(cells))
    return dates(cells, source)
