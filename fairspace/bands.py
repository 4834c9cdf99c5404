"""Bands, their dates, and how one stack's bands give another's."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date
from functools import lru_cache

import numpy as np

YEAR = 365.25
# A date further than this from the imagery's own cannot be filled in.
LONGEST_REACH_DAYS = 45
# Two passes on one day are set this many days apart, so that they stay in order.
PASS_INTERVAL = 1e-3
NAMES_SHOWN = 14


@dataclass(frozen=True)
class Band:
    """One variable, on one date if it belongs to a time stack."""

    name: str
    day: date | None = None
    declared: bool = False  # The file names the band; otherwise the name was made up from the file's.
    sensor: str | None = field(default=None, compare=False)  # Known only from a scene's identifier.

    def __str__(self) -> str:
        return f"{self.day} {self.name}" if self.day else self.name

    @property
    def key(self) -> str:
        """The name, without what differs between spellings such as B4 and b04."""
        return _key_of(self.name)


@lru_cache(maxsize=2**14)
def _key_of(name: str) -> str:
    return re.sub(r"(?<!\d)0+(?=\d)|[\s_-]", "", name.casefold())


def variables(bands: Sequence[Band]) -> dict[str, tuple[np.ndarray, np.ndarray]]:
    """Each variable's band indices and day numbers, in order of date."""
    entries: dict[str, list[tuple[int, int]]] = defaultdict(list)
    for index, band in enumerate(bands):
        day_number = band.day.toordinal() if band.day else 0
        entries[band.key].append((day_number, index))
    series = {}
    for key, dated_indices in entries.items():
        days, indices = np.array(sorted(dated_indices)).T
        earlier_passes = np.arange(len(days)) - np.searchsorted(days, days)
        series[key] = (indices, days + PASS_INTERVAL * earlier_passes)
    return series


def abridged(names: Sequence[str]) -> str:
    return ", ".join(names[:NAMES_SHOWN]) + (", ..." if len(names) > NAMES_SHOWN else "")


def all_days(bands: Sequence[Band]) -> np.ndarray:
    return np.unique([band.day.toordinal() for band in bands if band.day])


def is_time_stack(bands: Sequence[Band]) -> bool:
    """Whether some variable is seen on two dates."""
    sightings = {(band.key, band.day) for band in bands if band.day}
    return len(sightings) > len({key for key, _ in sightings})


def fill_gaps(values: np.ndarray, bands: Sequence[Band]) -> None:
    """Replace NaN in (bands, pixels) by each variable's linear course between its nearest clear dates."""
    gaps = None
    filled = np.ascontiguousarray(values)
    for indices, days in variables(bands).values():
        if len(indices) == 1:
            continue
        missing = np.stack([np.isnan(filled[index]) for index in indices])
        lowest = indices.min()
        # A cloud hides every variable of its date, so one variable's gaps usually serve the next.
        if gaps is None or not gaps.are(missing, days, rows=indices - lowest):
            gaps = _Gaps.find(missing, days, rows=indices - lowest)
        gaps.fill(filled[lowest:].ravel())
    if filled is not values:
        values[:] = filled


@dataclass(frozen=True)
class _Gaps:
    """Each missing value of a variable, and the clear ones on either side, as places from its lowest band on."""

    missing: np.ndarray
    days: np.ndarray
    rows: np.ndarray  # Of the variable's bands, from the lowest.
    places: np.ndarray
    before: np.ndarray
    after: np.ndarray
    share: np.ndarray  # Of the way from `before` to `after`.

    @classmethod
    def find(cls, missing: np.ndarray, days: np.ndarray, rows: np.ndarray) -> _Gaps:
        fillable = missing & ~missing.all(axis=0)
        by_period = [np.flatnonzero(row) for row in fillable]
        forwards = range(len(days))
        before = _latest_clear(missing, by_period, order=forwards)
        after = _latest_clear(missing, by_period, order=forwards[::-1])
        before = np.where(before < 0, after, before)
        after = np.where(after < 0, before, after)
        periods = np.repeat(forwards, [len(pixels) for pixels in by_period])
        when = (days - days[0]).astype(np.float32)
        span = np.where(after > before, when.take(after) - when.take(before), np.float32(np.inf))
        starts = rows * missing.shape[1]
        pixels = np.concatenate(by_period)
        return cls(
            missing=missing,
            days=days,
            rows=rows,
            places=starts.take(periods) + pixels,
            before=starts.take(before) + pixels,
            after=starts.take(after) + pixels,
            share=(when.take(periods) - when.take(before)) / span,
        )

    def are(self, missing: np.ndarray, days: np.ndarray, rows: np.ndarray) -> bool:
        pairs = ((self.days, days), (self.rows, rows), (self.missing, missing))
        return all(np.array_equal(own, other) for own, other in pairs)

    def fill(self, flat: np.ndarray) -> None:
        earlier = flat.take(self.before)
        filled = flat.take(self.after)
        filled -= earlier
        filled *= self.share
        filled += earlier
        flat[self.places] = filled


def _latest_clear(missing: np.ndarray, by_period: list[np.ndarray], order: range) -> np.ndarray:
    """For each gap, the last clear period met on the way to it, or -1."""
    latest = np.full(missing.shape[1], -1, np.int16)
    found = {}
    for period in order:
        found[period] = latest[by_period[period]]
        latest = np.where(missing[period], latest, np.int16(period))
    return np.concatenate([found[period] for period in sorted(order)]).astype(np.intp)


def resampling(source: Sequence[Band], target: Sequence[Band], years: int = 0) -> np.ndarray:
    """The matrix that gives the target's bands, so many years on, from the source's of the same names."""
    matrix = np.zeros((len(target), len(source)), np.float32)
    available = variables(source)
    for key, (rows, wanted) in variables(target).items():
        columns, days = available[key]
        position = np.interp(wanted + round(years * YEAR), days, np.arange(len(days)))
        earlier = np.floor(position).astype(int)
        later = np.ceil(position).astype(int)
        share = position - earlier
        matrix[rows, columns[later]] = share
        matrix[rows, columns[earlier]] = 1 - share
    return matrix


def days_uncovered(source: Sequence[Band], target: Sequence[Band], years: int) -> float:
    """How far the target's dates, so many years on, run past the source's."""
    have = all_days(source)
    wanted = all_days(target) + years * YEAR
    return float(max(have[0] - wanted[0], wanted[-1] - have[-1], 0))
