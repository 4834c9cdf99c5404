"""Labels that hold for a span of dates, such as a crop year."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import date, timedelta

import numpy as np
import pandas as pd

from ..bands import YEAR
from ..errors import InputError
from .tables import column_named
from .values import dates
from .vectors import field_of

USUAL_NAMES = (("from", "to"), ("start_date", "end_date"), ("valid_from", "valid_to"))


@dataclass(frozen=True)
class Spans:
    """Each feature's span, as whole years from the commonest span."""

    start: date
    stop: date
    years: np.ndarray  # NaN where a feature has no dates.

    def shifted(self, years: int) -> tuple[date, date]:
        shift = timedelta(round(years * YEAR))
        return self.start + shift, self.stop + shift

    def latest(self) -> tuple[date, date]:
        return self.shifted(int(np.nanmax(self.years)))


def find_spans(
    frame: pd.DataFrame, source: str, start: str | None = None, end: str | None = None
) -> Spans | None:
    """From the named fields, or from a pair with usual names that holds dates."""
    if bool(start) != bool(end):
        raise InputError("Give both --start-field and --end-field, or neither.")
    if not (start and end):
        pairs = ([column_named(frame, name) for name in pair] for pair in USUAL_NAMES)
        start, end = next((pair for pair in pairs if all(pair)), (None, None))
        if (
            not (start and end)
            or not frame[start].astype(str).str.contains(r"\d[-/. ]\w+[-/. ]\d|^\d{8}$|^[2-6]\d{4}$").any()
        ):
            return None
    firsts, lasts = (dates(field_of(frame, name, source), source) for name in (start, end))
    if not (lasts > firsts).any() or (lasts < firsts).any():
        raise InputError(f"In {source}, each date in {end} must be later than the one in {start}.")
    first, last = pd.DataFrame({"first": firsts, "last": lasts}).value_counts().sort_index().idxmax()
    years = (((firsts - first) + (lasts - last)).dt.days / 2 / YEAR).round()
    return Spans(first.date(), last.date(), years.to_numpy(float, na_value=np.nan))
