"""What a yield run adds to report.json, and what its bulletin shows."""

from __future__ import annotations

from dataclasses import dataclass

import geopandas as gpd
import pandas as pd

from .headline import Headline

ALL_ZONES = "all zones"
ZONE = "zone"


@dataclass(frozen=True)
class BacktestDate:
    """Held-out training years, each forecast as of one date."""

    day: int  # Of the season.
    as_of: str
    in_words: str
    rmse: float
    by_year: list[float]


@dataclass(frozen=True)
class Backtest:
    """From which date the model beats the pooled trend, and goes on doing so. None if it never does."""

    years: list[int]
    trend_rmse: float
    trend_by_year: list[float]
    dates: list[BacktestDate]
    beats_trend_from: str | None
    beats_trend_from_by_year: list[str | None]


@dataclass(frozen=True)
class TargetYear:
    """A forecast season."""

    year: int
    as_of: str
    in_words: str
    is_complete: bool
    zones: int
    beyond_experience: bool
    zones_beyond_experience: int
    held_out_rmse: float  # Of the backtest, on this date.


@dataclass(frozen=True)
class IntervalFigures:
    """The intervals of the target years."""

    nominal: float
    margin: float  # The mean half width.
    coverage: float  # NaN until the target years have yields.


@dataclass(frozen=True)
class PeriodFigures:
    """How much one period of the season counts."""

    day: int
    weight: float  # The LSTM's attention.
    influence: float


@dataclass(frozen=True)
class StageFigures:
    """Whether a stage was kept, or why not."""

    name: str
    kept: bool
    reason: str


@dataclass(frozen=True)
class ForecastFigures:
    """`trend` is each zone's own line, and `pooled_trend` the steadier one that the model starts from."""

    model: Headline
    trend: Headline
    pooled_trend: Headline
    scored_on: str
    has_places: bool
    season: str
    years: list[TargetYear]
    interval: IntervalFigures
    backtest: Backtest
    attention: list[PeriodFigures]
    physics: str
    parts: list[str]  # What ran, in words.
    stages: list[StageFigures]


@dataclass(frozen=True)
class ForecastSummary:
    """Its fields are keys of report.json."""

    forecast: ForecastFigures
    device: str


@dataclass(frozen=True)
class Bulletin:
    """The tables have the columns of the CSV files of their names."""

    yield_name: str
    unit: str
    season: str
    years: list[TargetYear]
    predictions: pd.DataFrame
    totals: pd.DataFrame
    through_season: pd.DataFrame
    layer: gpd.GeoDataFrame  # The predictions on their zones, whose shapes may be empty.
    backtest: Backtest | None
