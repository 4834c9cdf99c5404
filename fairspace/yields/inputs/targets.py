"""The panel of the years to predict, as far as each season has come."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...errors import InputError
from ...io.yieldtables.keys import list_some
from ...learning.yields.panel import Panel
from ...progress import Progress
from ..seasons.layout import Layout
from ..seasons.periods import last_day_by_year
from .training import name_samples

# With less than this share of the usual drivers, a year would be predicted mostly from the averages.
LEAST_COVER = 0.75
LEAST_OWN_COVER = 0.5


@dataclass(frozen=True)
class TargetYears:
    """The panel holds nothing from after the as-of date."""

    panel: Panel
    seen: np.ndarray  # Per sample: how many of the periods have passed.
    day: np.ndarray  # Per sample: the day of the season that its forecast is of.


def target_years(
    layout: Layout, years: list[int] | None, as_of: str | None, cover: np.ndarray, progress: Progress
) -> TargetYears:
    """`cover` is the share of the variables that a training sample usually has in each period."""
    zone, year = layout.zone_years()
    if not len(zone):
        raise InputError(
            f"The series have no row in the season for any zone of the model, such as {layout.ids[0]}. "
            "Check the identifiers and the dates."
        )
    years = years or [int(year.max())]
    wanted = np.isin(year, years)
    panel = layout.panel(zone[wanted], year[wanted])
    last_days = layout.calendar.last_days_of(layout.ids)[panel.zone]
    day = last_days[:, -1].copy()
    if as_of:
        day = _day_named(layout, as_of, last_days, panel.zone)
    if layout.calendar.one_date:
        seen = np.full(len(panel), panel.periods)
    else:
        for one in years:
            own = panel.year == one
            day[own] = _day_reached(layout, panel[own], day[own], last_days[own], cover, progress)
        seen = (last_days <= day[:, None]).sum(1)
    panel = panel.until(seen)

    share = _share_of_usual(panel, seen, cover)
    for one in years:
        _require_cover(share[panel.year == one], one, layout.calendar.one_date)
    kept = share >= LEAST_OWN_COVER
    list_some(
        "zone-year(s) have under half of the usual drivers, and are not predicted",
        name_samples(panel[~kept], layout.ids),
        progress,
    )
    list_some("zone(s) have no drivers in the years to predict", layout.ids.delete(panel.zone), progress)
    return TargetYears(panel[kept], seen[kept], day[kept])


def _day_named(layout: Layout, as_of: str, last_days: np.ndarray, zone: np.ndarray) -> np.ndarray:
    calendar = layout.calendar
    day = calendar.day_of(as_of, calendar.season.shift_of(layout.ids)[zone])
    if len(day) and not calendar.one_date and (day < last_days[:, 0]).all():
        raise InputError(
            f"--as-of is {as_of}, but the season's first drivers are complete only on "
            f"{calendar.in_words(int(last_days[:, 0].min()))}. Give that day or a later one."
        )
    return day


def _day_reached(
    layout: Layout,
    panel: Panel,
    day: np.ndarray,
    last_days: np.ndarray,
    cover: np.ndarray,
    progress: Progress,
) -> np.ndarray:
    """For one year's samples: `day`, unless the drivers end before it."""
    if not len(panel):
        return day
    year = int(panel.year[0])
    shift = layout.calendar.season.shift_of(layout.ids)[panel.zone]
    reach = last_day_by_year(layout, until_next_row=True)[year] + shift
    due = (last_days <= day[:, None]) & (last_days <= reach[:, None])
    # Days on which periods end, and whether the samples have their usual drivers for those.
    ends, end = np.unique(last_days[due], return_inverse=True)
    found = np.bincount(end, np.isfinite(panel.series).mean(2)[due])
    expected = np.bincount(end, np.broadcast_to(cover, due.shape)[due])
    filled = ends[found >= LEAST_COVER * expected]
    if not len(filled) or filled[-1] >= last_days[last_days <= day[:, None]].max():
        return day
    progress.say(
        f"The drivers of {year} are complete to {layout.calendar.in_words(filled[-1])}, so it is forecast as of then."
    )
    return np.minimum(day, filled[-1])


def _share_of_usual(panel: Panel, seen: np.ndarray, cover: np.ndarray) -> np.ndarray:
    """Of the periods that have passed. A zone whose season has not begun lacks nothing."""
    expected = np.append(0, np.cumsum(cover))[seen]
    found = np.isfinite(panel.series).mean(2).sum(1)
    return np.where(seen > 0, found / expected.clip(1e-9), 1)


def _require_cover(share: np.ndarray, year: int, one_date: bool) -> None:
    usual = np.median(share) if len(share) else 0
    if usual < LEAST_COVER:
        remedy = " or, to forecast within the season, train the model again" if one_date else ""
        raise InputError(
            f"The series hold {usual:.0%} of the usual drivers for {year}. Add the rest{remedy}."
        )
