"""Divides a season into periods: days, dekads, months or growth phases."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from ...errors import InputError
from ...io.yieldtables.times import MONTHLY
from .rows import EDGES
from .season import YEAR, Season, day_in_words, month_day, parse_day

WHOLE_SEASON = "the season"


@dataclass(frozen=True)
class Calendar:
    """How a season's rows become a sample's inputs. It is stored with the model.

    With `phases` the drivers have no dates, and a day is the number of a phase, from 1.
    """

    step: int  # Days in a period.
    periods: list[int]  # Those in use. Period 0 is the first of the year that the yield is filed under.
    variables: list[str]
    fixed: list[str]
    season: Season = field(default_factory=Season)
    origin: int = 0  # The day before period 0.
    last_day: int = YEAR  # Of the usual season's drivers, which may end within a period.
    phases: list[str] = field(default_factory=list)
    as_of: str | None = None  # The date of a forecast that names none.
    # Models of formats 1 and 2 were trained on rows up to `as_of` alone, each in the period of its first day.
    one_date: bool = False

    @classmethod
    def from_stored(cls, stored: dict[str, Any]) -> Calendar:
        if "steps" in stored:
            return cls(
                step=stored["step"],
                periods=stored["steps"],
                variables=stored["variables"],
                fixed=stored["fixed"],
                as_of=stored["as_of"],
                one_date=True,
            )
        return replace(cls(**stored), season=Season(**stored["season"]))

    @property
    def by_month(self) -> bool:
        return self.step == MONTHLY if self.one_date else self.step in EDGES

    def period_of(self, day: np.ndarray) -> np.ndarray:
        if not self.by_month:
            return (day - self.origin - 1) // self.step
        edges = EDGES[self.step]
        years, days = np.divmod(day - 1, YEAR)
        return np.asarray(years * (len(edges) - 1) + np.searchsorted(edges, days, "right") - 1)

    def end_of(self, period: np.ndarray) -> np.ndarray:
        if not self.by_month:
            return self.origin + (period + 1) * self.step
        edges = EDGES[self.step]
        years, within = np.divmod(period, len(edges) - 1)
        return np.asarray(years * YEAR + edges[within + 1])

    def periods_later(self, ids: pd.Index) -> np.ndarray:
        """Each zone's shift in whole periods, so that every row keeps to one period."""
        days = YEAR / (len(EDGES[self.step]) - 1) if self.by_month else self.step
        return np.rint(self.season.shift_of(ids) / days).astype(int)

    @property
    def first_days(self) -> np.ndarray:
        return self.end_of(np.array(self.periods) - 1) + 1

    @property
    def last_days(self) -> np.ndarray:
        return np.minimum(self.end_of(np.array(self.periods)), self.last_day)

    def last_days_of(self, ids: pd.Index) -> np.ndarray:
        """Zones by periods."""
        ends = self.end_of(np.array(self.periods) + self.periods_later(ids)[:, None])
        return np.asarray(np.minimum(ends, self.last_day + self.season.shift_of(ids)[:, None]))

    def day_of(self, as_of: str, shift: np.ndarray | int = 0) -> np.ndarray:
        """The day of the season that `--as-of` names."""
        if not self.phases:
            return self.season.place(parse_day(as_of, "--as-of"), shift)
        phase = as_of.strip().casefold()
        if self.phases == [WHOLE_SEASON]:
            raise InputError(
                "--as-of needs drivers with dates or phases, and these have one row a season. Leave it out."
            )
        if phase not in self.phases:
            raise InputError(
                f"--as-of is {as_of!r}, but the drivers have no dates. Name the last phase to use: "
                f"{', '.join(self.phases)}."
            )
        return np.full(np.shape(shift), self.phases.index(phase) + 1)

    def name(self, day: int) -> str:
        """As `--as-of` takes it."""
        return self.phases[day - 1] if self.phases else month_day(day)

    def in_words(self, day: int) -> str:
        return f"the end of {self.phases[day - 1]}" if self.phases else day_in_words(day)
