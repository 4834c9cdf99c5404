"""From the tables of a yield job to its two panels: the training years and the target years."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ...errors import InputError
from ...io.yieldtables import Drivers
from ...progress import Progress
from ..seasons.finding import find_season
from ..seasons.layout import Layout
from ..seasons.periods import full_calendar
from .drivers import without_copies_of
from .history import usable_years, without_absurd, years_of
from .targets import TargetYears, target_years
from .training import TREND_YEARS, TrainingYears, training_years, zones_with_drivers


@dataclass(frozen=True)
class YearChoice:
    """Which years to predict, and which to learn from."""

    targets: list[int]
    training: list[int] | None
    trend_from: int | None
    as_of: str | None


@dataclass(frozen=True)
class SeasonChoice:
    """What the user says of the season."""

    start: str | None
    end: str | None
    calendar: pd.DataFrame | None
    step: int | None


@dataclass(frozen=True)
class Panels:
    """The target years' yields are in neither."""

    training: TrainingYears
    targets: TargetYears
    layout: Layout

    @property
    def looks_ahead(self) -> bool:
        return bool(self.training.history.year.max() > self.targets.panel.year.min())


def make_panels(
    tables: Sequence[Drivers], yields: pd.Series, years: YearChoice, season: SeasonChoice, progress: Progress
) -> Panels:
    trains, in_trends = usable_years(
        years_of(yields), years.targets, years.training, is_forecast=bool(years.as_of)
    )
    past = yields[np.isin(years_of(yields), in_trends)]
    if past.empty:
        raise InputError(
            f"There are no yields to learn from before {years.targets[0]}: they run from {years_of(yields).min()} "
            f"to {years_of(yields).max()}. Choose later --test-years, or other --train-years."
        )
    past = without_absurd(past, progress)
    tables = without_copies_of(past, tables, progress)
    ids = zones_with_drivers(past, tables, progress)
    learnt = past[past.index.get_level_values("id").isin(ids) & np.isin(years_of(past), trains)]
    found = find_season(tables, learnt, season.start, season.end, season.calendar, progress)
    calendar = full_calendar(tables, found, season.step, years.as_of)
    trend_from = years.trend_from or min(years.targets[0], years_of(past).max()) - TREND_YEARS
    whole = Layout.of(calendar, tables, ids)
    training = training_years(whole, past, trains, trend_from, progress)
    layout = replace(whole, calendar=training.calendar)
    return Panels(
        training, target_years(layout, years.targets, years.as_of, training.cover, progress), layout
    )
