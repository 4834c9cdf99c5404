"""Gives labels of several years each their own season of a time stack."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import date

import numpy as np

from ..bands import LONGEST_REACH_DAYS, Band, all_days, days_uncovered, resampling
from ..errors import InputError
from ..io.labels import FeatureLabels
from ..io.spans import Spans
from ..progress import Progress

# The mapped season needs this share of the dates of the fullest one.
FULL_SEASON = 0.8


@dataclass(frozen=True)
class Seasons:
    """Seasons are counted in years after the mapped one."""

    bands: list[Band]  # The model's: those of the mapped season.
    matrices: dict[int, np.ndarray]  # For each season that the stack covers, from its bands to the model's.
    of_feature: np.ndarray


def match_seasons(
    labels: FeatureLabels, spans: Spans, stack: list[Band], progress: Progress
) -> Seasons | None:
    """The latest labelled season that the stack holds is mapped. None if the imagery is no time stack."""
    classed = ~np.isnan(labels.codes)
    years = spans.years_of(classed)
    if len(all_days(stack)) < 2:
        if len(years) > 1:
            raise InputError(
                f"By {spans.fields}, the labels {labels.source} hold for {len(years)} different years, but the "
                "imagery has no dates. Give --dates, or filter the labels to the imagery's year."
            )
        return None
    latest = _latest_full_year(spans, years, stack, labels.source)
    start, stop = spans.shifted(latest)
    bands = [band for band in stack if band.day is None or start <= band.day < stop]
    wanted = [year - latest for year in years]
    covered = [season for season in wanted if days_uncovered(stack, bands, season) <= LONGEST_REACH_DAYS]
    of_feature = spans.years - latest
    if labels.untested is not None:
        # Suggested points have no dates, and were labelled for the mapped season.
        of_feature[labels.untested & np.isnan(of_feature)] = 0
    progress.say(f"The labels cover {len(covered)} season(s). The map is of {start} to {stop}.")
    if lacking := int((classed & ~np.isin(of_feature, covered)).sum()):
        progress.say(f"Left out {lacking:,} labels that have no dates, or whose season the imagery lacks.")
    return Seasons(bands, {season: resampling(stack, bands, season) for season in covered}, of_feature)


def _latest_full_year(spans: Spans, years: list[int], stack: list[Band], source: str) -> int:
    counts = {year: _bands_between(stack, *spans.shifted(year)) for year in years}
    most = max(counts.values(), default=0)
    if not most:
        days = all_days(stack)
        raise InputError(
            f"The imagery runs from {min(days)} to {max(days)}, and has no date within the spans that "
            f"{spans.fields} of {source} give, such as {spans.start} to {spans.stop}. Check those, and --dates."
        )
    return max(year for year, count in counts.items() if count >= FULL_SEASON * most)


def _bands_between(stack: list[Band], start: date, stop: date) -> int:
    return sum(start <= band.day < stop for band in stack if band.day)
