"""Finds the season: from the options, a calendar, a harvest-year column, or the drivers and yields themselves."""

from __future__ import annotations

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from ...errors import InputError
from ...io.yieldtables import Drivers
from ...io.yieldtables.calendars import DAYS_BEFORE_MONTH
from ...io.yieldtables.keys import list_some
from ...progress import Progress
from .evidence import Evidence
from .rows import days_covered
from .season import YEAR, Season, parse_day

FIRST_OF_JULY = 182
FIRST_OF_MARCH = 60
SHORTEST_BREAK = 25  # Days without drivers that part two seasons.
GREENNESS = re.compile(r"(?<![a-z])(ndvi|evi|fa?par|lai|gpp|sif|gcvi|nirv|savi)", re.IGNORECASE)
# Below this share of its yearly range, greenness is that of bare or dormant fields.
DORMANT = 0.25


def find_season(
    tables: Sequence[Drivers],
    yields: pd.Series,
    start: str | None,
    end: str | None,
    calendar: pd.DataFrame | None,
    progress: Progress,
) -> Season:
    """`yields` are those that may be learnt from, and `calendar` has each zone's days."""
    dated = [table for table in tables if table.step]
    if not dated:
        if start or end or calendar is not None:
            raise InputError(
                "The drivers have no dates, so a season or a calendar cannot cut them. Leave it out."
            )
        return Season()
    evidence = Evidence(dated, yields)
    if calendar is not None:
        if start or end:
            raise InputError(
                "--calendar already gives the season. Leave out --season-start and --season-end."
            )
        list_some(
            "zone(s) are not in the calendar, and get the usual season",
            yields.index.unique("id").difference(calendar.index),
            progress,
        )
        season = _from_calendar(calendar)
        reason = "for the usual zone of the calendar"
    elif start or end:
        season = _from_options(dated, start, end)
        reason = "as given"
    else:
        season, reason = _from_data(dated, evidence)
    if labelled := [table for table in dated if table.has("season") and table.has("year")]:
        named = _from_harvest_years(labelled)
        season = season.moved(YEAR * round((named.start + named.end - season.start - season.end) / 2 / YEAR))
    elif season.crosses_new_year and all(table.has("year") for table in dated):
        other = season.moved(YEAR if season.start < 1 else -YEAR)
        if evidence.prefers(other, season):
            season = other
            reason += ", in the years that the yields respond to"
    progress.say(f"The season of a year's yield runs from {season.describe()}, {reason}.")
    return season


def _between(start: int, end: int | None) -> Season:
    """From days of the year. A yield is filed under its harvest year, unless that has barely begun."""
    last = start + (YEAR - 1 if end is None else (end - start) % YEAR or YEAR - 1)
    ends_late = end is not None and last - YEAR >= FIRST_OF_MARCH
    in_next_year = last > YEAR and (start >= FIRST_OF_JULY or ends_late)
    return Season(start, last).moved(-YEAR if in_next_year else 0)


def _from_options(tables: Sequence[Drivers], start: str | None, end: str | None) -> Season:
    last = parse_day(end, "--season-end") if end else None
    first = parse_day(start, "--season-start") if start else (last or 0) % YEAR + 1
    covered = _covered(tables)
    if last is None and covered is not None:
        last = (covered[1] - 1) % YEAR + 1
    return _between(first, last)


def _from_calendar(calendar: pd.DataFrame) -> Season:
    """Zones are aligned at their harvests, or else at their starts. All get as many days as the long seasons have."""
    if "end" not in calendar:
        anchors = pd.Series({zone: _between(day, None).start for zone, day in calendar["start"].items()})
        start = int(anchors.median())
        return Season(start, start + YEAR - 1, (anchors - start).to_dict())
    lengths = (calendar["end"] - calendar["start"] - 1) % YEAR + 1
    anchors = _unwrapped(calendar["end"])
    end = int(anchors.median())
    length = min(int(lengths.quantile(0.9)), YEAR - 1)
    return Season(end - length, end, (anchors - end).to_dict())


def _unwrapped(days: pd.Series) -> pd.Series:
    """Harvests in late December and in early January are days apart, and belong to one year's crop."""
    in_january = days < FIRST_OF_MARCH
    if not (days > YEAR - FIRST_OF_MARCH).any() or days.between(FIRST_OF_MARCH, FIRST_OF_JULY).any():
        return days
    return days + YEAR * in_january


def _from_data(tables: Sequence[Drivers], evidence: Evidence) -> tuple[Season, str]:
    if labelled := [table for table in tables if table.has("season") and table.has("year")]:
        return _from_harvest_years(labelled), "as the column of harvest years has it"
    if covered := _covered(tables):
        return _between(*covered), "where the drivers begin and end"
    if undated := [table for table in tables if not table.has("year")]:
        raise InputError(
            f"{undated[0].source} has harvest years and all twelve months, so the order of the season is unknown. "
            "Give --season-start."
        )
    start, reason = _first_guess(tables)
    guess = _between(start, None)
    better = evidence.better_year(guess)
    if better:
        return better, "since the yields respond to those months"
    return guess, f"{reason}. Give --season-start if the crop's differs"


def _from_harvest_years(tables: Sequence[Drivers]) -> Season:
    starts = []
    ends = []
    for table in tables:
        first, last = days_covered(table)
        days = YEAR * (table.level("year") - table.level("season"))
        starts.append((first + days).min())
        ends.append((last + days).max())
    return Season(int(min(starts)), int(max(ends)))


def _covered(tables: Sequence[Drivers]) -> tuple[int, int] | None:
    """The days of the year on either side of the drivers' longest break; None if they run all year."""
    covered = np.zeros(YEAR, bool)
    for table in tables:
        filled = table.values.notna().any(axis=1).to_numpy()
        first, last = days_covered(table)
        spans, counts = np.unique(first[filled] * 1000 + last[filled], return_counts=True)
        for span in spans[counts >= np.median(counts) / 10]:
            covered[(np.arange(span // 1000, span % 1000 + 1) - 1) % YEAR] = True
    days = np.flatnonzero(covered) + 1
    breaks = np.diff(days, append=days[0] + YEAR) - 1
    if breaks.max() < max(SHORTEST_BREAK, *(2 * table.step for table in tables if table.period == 1), 0):
        return None
    # Of breaks that are about as long, the one at New Year.
    longest = len(days) - 1 if breaks[-1] >= 0.8 * breaks.max() else int(breaks.argmax())
    return int(days[(longest + 1) % len(days)]), int(days[longest])


def _first_guess(tables: Sequence[Drivers]) -> tuple[int, str]:
    """The calendar year, unless the fields are green at New Year. Then, the month after they are least so."""
    for table in tables:
        for name in filter(GREENNESS.search, table.values.columns):
            month = np.searchsorted(DAYS_BEFORE_MONTH, days_covered(table, by_month=True)[0]) - 1
            cycle = table.values[name].groupby(month).mean().dropna()
            if len(cycle) < 12:
                continue
            if cycle[[0, 11]].mean() - cycle.min() > DORMANT * (cycle.max() - cycle.min()):
                after_lowest = (int(cycle.idxmin()) + 1) % 12
                return int(DAYS_BEFORE_MONTH[after_lowest]) + 1, f"from one low of {name} to the next"
    return 1, "since nothing shows a crop that grows across New Year"
