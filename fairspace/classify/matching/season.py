"""Which year of a time stack is the model's season."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import date

import numpy as np

from ...bands import LONGEST_REACH_DAYS, YEAR, Band, abridged, all_days, variables
from ...errors import InputError
from ...progress import Progress

NEAR_DAYS = 20  # Or more, for a model whose own dates lie further apart.


def choose_season(have: Sequence[Band], wanted: Sequence[Band], year: int | None, progress: Progress) -> int:
    """How many years after the model's season the mapped one lies. A season is called by its last date's year."""
    wanted = _changing(wanted)
    first, last = _span(wanted)
    start, stop = _span(have)
    shifts = range(start.year - last.year - 1, stop.year - first.year + 2)
    covered = [last.year + shift for shift in shifts if _covers(have, wanted, shift)]
    if not covered:
        raise InputError(
            f"The model was trained on {len(all_days(wanted))} dates from {first} to {last}, but the imagery's "
            f"{len(all_days(have))} dates from {start} to {stop} do not cover that season for every band. Give "
            "imagery of the same season, in any year."
        )
    listing = ", ".join(map(str, covered))
    if year is not None and year not in covered:
        raise InputError(f"--year is {year}, but the imagery covers the model's season only in {listing}.")
    chosen = covered[-1] if year is None else year
    others = f" The imagery covers {listing}; --year chooses." if len(covered) > 1 else ""
    progress.say(f"The map is of the season that ends in {last:%B} {chosen}.{others}")
    return chosen - last.year


def check_clear_dates(
    clear_days: np.ndarray, wanted: Sequence[Band], years: int, is_strict: bool, progress: Progress
) -> None:
    """Name the model's dates that no clear image is near, and refuse a season that is mostly filled in."""
    days = all_days(_changing(wanted)) + round(years * YEAR)
    near = np.clip(0.75 * np.median(np.diff(days)), NEAR_DAYS, LONGEST_REACH_DAYS)
    distances = np.abs(days[:, None] - clear_days)
    unseen = days[~(distances <= near).any(axis=1)]
    if not len(unseen):
        return
    listing = abridged([str(date.fromordinal(day)) for day in unseen])
    finding = f"{len(unseen)} of the model's {len(days)} dates have no clear image within {near:.0f} days: {listing}."
    clear_in_season = np.count_nonzero((distances <= LONGEST_REACH_DAYS).any(axis=0))
    if is_strict and len(unseen) > len(days) / 2 and clear_in_season <= len(days) / 2:
        raise InputError(
            f"{finding} Add clearer dates. To map from the few that there are, add --any-values."
        )
    progress.say(f"{finding} They are filled in from further dates, so the map may be worse.")


def _changing(bands: Sequence[Band]) -> list[Band]:
    """Without the variables that are seen once, such as elevation, whatever date their files bear."""
    return [bands[row] for rows, _ in variables(bands).values() if len(rows) > 1 for row in rows]


def _covers(have: Sequence[Band], wanted: Sequence[Band], years: int) -> bool:
    """Whether each variable reaches both ends of the season, and comes near most of the dates between."""
    available = variables(have)
    for key, (_, days) in variables(wanted).items():
        _, own_days = available[key]
        shifted = days + years * YEAR
        if max(own_days[0] - shifted[0], shifted[-1] - own_days[-1]) > LONGEST_REACH_DAYS:
            return False
        nearest = np.abs(shifted[:, None] - own_days).min(axis=1)
        if np.mean(nearest > LONGEST_REACH_DAYS) > 1 / 3:
            return False
    return True


def _span(bands: Sequence[Band]) -> tuple[date, date]:
    days = all_days(bands)
    return date.fromordinal(days[0]), date.fromordinal(days[-1])
