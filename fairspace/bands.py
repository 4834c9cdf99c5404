"""Bands, their dates, and how one stack's bands give another's."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

import numpy as np

from .errors import InputError

YEAR = 365.25
# A date further than this outside the imagery's own cannot be filled in.
LONGEST_REACH_DAYS = 45


@dataclass(frozen=True)
class Band:
    """One variable, on one date if it belongs to a time stack."""

    name: str
    day: date | None = None
    declared: bool = False  # The file names the band; otherwise the name was made up from the file's.

    def __str__(self) -> str:
        return f"{self.day} {self.name}" if self.day else self.name

    @property
    def key(self) -> str:
        """The name, without what differs between spellings such as B4 and b04."""
        return re.sub(r"(?<!\d)0+(?=\d)|[\s_-]", "", self.name.casefold())


def variables(bands: Sequence[Band]) -> dict[str, tuple[np.ndarray, np.ndarray]]:
    """Each variable's band indices and day numbers, in order of date."""
    found: dict[str, list[tuple[int, int]]] = {}
    for index, band in enumerate(bands):
        found.setdefault(band.key, []).append((band.day.toordinal() if band.day else 0, index))
    series = {}
    for key, entries in found.items():
        days, indices = np.array(sorted(entries)).T
        # Two passes on one day stay apart, and in order.
        series[key] = indices, days + 1e-3 * (np.arange(len(days)) - np.searchsorted(days, days))
    return series


def all_days(bands: Sequence[Band]) -> np.ndarray:
    return np.unique([band.day.toordinal() for band in bands if band.day])


def fill_gaps(values: np.ndarray, bands: Sequence[Band]) -> None:
    """Replace NaN in (bands, pixels) by each variable's linear course between its nearest clear dates."""
    for indices, days in variables(bands).values():
        if len(indices) == 1:
            continue
        missing = np.isnan(values[indices])
        gappy = np.flatnonzero(missing.any(0) & ~missing.all(0))
        series, missing = values[np.ix_(indices, gappy)], missing[:, gappy]
        step = np.arange(len(days), dtype=np.int16)[:, None]
        before = np.maximum.accumulate(np.where(missing, -1, step))
        after = np.minimum.accumulate(np.where(missing, len(days), step)[::-1])[::-1]
        before, after = np.where(before < 0, after, before), np.where(after == len(days), before, after)
        when = (days - days[0]).astype(np.float32)
        share = (when[:, None] - when[before]) / np.where(after > before, when[after] - when[before], np.inf)
        low, high = (np.take_along_axis(series, at, 0) for at in (before, after))
        values[np.ix_(indices, gappy)] = low + share * (high - low)


def resampling(source: Sequence[Band], target: Sequence[Band], years: int = 0) -> np.ndarray:
    """The matrix that gives the target's bands, so many years on, from the source's of the same names."""
    matrix = np.zeros((len(target), len(source)), np.float32)
    available = variables(source)
    for key, (rows, wanted) in variables(target).items():
        columns, days = available[key]
        weights = [np.interp(wanted + round(years * YEAR), days, column) for column in np.eye(len(days))]
        matrix[np.ix_(rows, columns)] = np.transpose(weights)
    return matrix


def days_uncovered(source: Sequence[Band], target: Sequence[Band], years: int) -> float:
    """How far the target's dates, so many years on, run past the source's."""
    have, wanted = all_days(source), all_days(target) + years * YEAR
    return float(max(have[0] - wanted[0], wanted[-1] - have[-1], 0))


def match(source: Sequence[Band], target: Sequence[Band], by_position: bool = False) -> np.ndarray:
    """The matrix that gives a model's bands from the imagery's: by name where it can, and by day of year."""
    if list(source) == list(target):
        return np.eye(len(source), dtype=np.float32)
    dated = len(all_days(source)) > 1 and len(all_days(target)) > 1
    have, wanted = variables(source), variables(target)
    named = any(band.declared for band in source) and any(band.declared for band in target)
    counted = all(re.fullmatch(r"band\d+", key) for key in wanted)
    if by_position or not wanted.keys() <= have.keys() or (counted and len(have) != len(wanted)):
        same_size = len(have) == len(wanted) if dated else len(source) == len(target)
        if not same_size or (named and not by_position):
            raise InputError(
                f"The model needs {_listing(target)}, but the imagery has {_listing(source)}. Give the same "
                "bands; if only their names differ, add --by-position."
            )
        if not dated:
            return np.eye(len(source), dtype=np.float32)
        names = dict(zip(have, wanted))
        source = [Band(names[band.key], band.day) for band in source]
    elif not dated and any(len(have[key][0]) != len(wanted[key][0]) for key in wanted):
        raise InputError(
            f"The model needs {_listing(target)}, but the imagery has {_listing(source)}. Give imagery with "
            "dates like the model's."
        )
    return resampling(source, target, _best_years(source, target) if dated else 0)


def _best_years(source: Sequence[Band], target: Sequence[Band]) -> int:
    """The latest shift in whole years at which the imagery covers the model's season."""
    have, wanted = all_days(source), all_days(target)
    shifts = range(int((have[-1] - wanted[0]) // YEAR) + 1, int((have[0] - wanted[-1]) // YEAR) - 1, -1)
    for years in shifts:
        if days_uncovered(source, target, years) <= LONGEST_REACH_DAYS:
            return years
    (first, last), (start, stop) = (
        (date.fromordinal(days[0]), date.fromordinal(days[-1])) for days in (wanted, have)
    )
    raise InputError(
        f"The model was trained on {first} to {last}, but the imagery runs from {start} to {stop}. Give imagery "
        "of the same season, in any year."
    )


def _listing(bands: Sequence[Band]) -> str:
    names = list(dict.fromkeys(band.name for band in bands))
    dates = len(all_days(bands))
    shown = ", ".join(names[:14]) + (", ..." if len(names) > 14 else "")
    return f"{len(names)} band(s) ({shown})" + (f" on {dates} dates" if dates > 1 else "")
