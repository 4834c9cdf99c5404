"""Joins yields and drivers into the panel of the training years."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ...errors import InputError
from ...io.yieldtables import Drivers
from ...io.yieldtables.keys import list_some
from ...learning.yields.panel import Panel
from ...learning.yields.trend import YieldHistory
from ...progress import Progress
from ..seasons.calendar import Calendar
from ..seasons.layout import Layout
from ..seasons.periods import usual_calendar
from .history import years_of

FEWEST_YEARS = 3
MOST_ZONES = 8000
TREND_YEARS = 30


@dataclass(frozen=True)
class TrainingYears:
    """All that a model learns from. It holds nothing of the target years."""

    calendar: Calendar
    ids: pd.Index
    panel: Panel
    yields: np.ndarray  # Of the panel's samples.
    history: YieldHistory  # For the trends, with years that have no drivers.

    @property
    def cover(self) -> np.ndarray:
        """Per period, the share of the variables that a sample usually has."""
        return np.asarray(np.isfinite(self.panel.series).mean((0, 2)))


def zones_with_drivers(yields: pd.Series, tables: Sequence[Drivers], progress: Progress) -> pd.Index:
    driven = pd.Index([one for table in tables if table.is_seasonal for one in table.ids]).unique()
    ids = yields.index.unique("id")
    if not ids.isin(driven).any():
        example = f"such as {ids[0]}" if len(ids) else "before the target years"
        raise InputError(
            f"No zone with yields, {example}, has drivers, whose zones include {driven[0]}. "
            "Check the identifiers and the years."
        )
    list_some("zone(s) have yields but no drivers, and are left out", ids.difference(driven), progress)
    list_some(
        "zone(s) have drivers but no past yields, and are not predicted", driven.difference(ids), progress
    )
    ids = ids[ids.isin(driven)]
    if len(ids) > MOST_ZONES:
        raise InputError(
            f"The tables have {len(ids):,} zones, and the limit is {MOST_ZONES:,}. Run each state or region apart."
        )
    return ids


def training_years(
    layout: Layout, yields: pd.Series, years: np.ndarray, trend_from: int, progress: Progress
) -> TrainingYears:
    """`yields` are those that the trends may use, and `years` those that train the networks."""
    ids = layout.ids
    yields = yields[yields.index.get_level_values("id").isin(ids)]
    zone, year = layout.zone_years()
    values = yields_at(yields, ids[zone], year)
    kept = np.isfinite(values) & np.isin(year, years)
    _require_years(year[kept], ids[0])
    panel = layout.panel(zone[kept], year[kept])
    calendar, series = usual_calendar(layout, panel.series)
    panel = replace(panel, series=series)

    share = np.isfinite(series).mean((1, 2))
    # A zone's only yield has no trend to depart from.
    has_trend = yields.groupby("id").size()[ids].to_numpy()[panel.zone] > 1
    usable = (share >= np.median(share) / 2) & has_trend
    list_some(
        "zone-year(s) have too few drivers or yields to train on", name_samples(panel[~usable], ids), progress
    )
    panel = panel[usable]
    _require_years(panel.year, ids[0])
    history = _history(yields, ids, trend_from, panel)
    return TrainingYears(calendar, ids, panel, values[kept][usable], history)


def yields_at(yields: pd.Series, ids: pd.Index, year: np.ndarray) -> np.ndarray:
    """NaN where there is none."""
    return np.asarray(yields.reindex(pd.MultiIndex.from_arrays([ids, year])), float)


def name_samples(panel: Panel, ids: pd.Index) -> list[str]:
    return [f"{one} in {year}" for one, year in zip(ids[panel.zone], panel.year)]


def _require_years(year: np.ndarray, example: str) -> None:
    count = len(np.unique(year))
    if count < FEWEST_YEARS:
        raise InputError(
            f"Only {count} year(s) that may train the model have both yields and drivers for the same zone, such as "
            f"{example}, and at least {FEWEST_YEARS} are needed. A forecast within the season uses earlier years "
            "only. Check the identifiers and --train-years, or add years."
        )


def _history(yields: pd.Series, ids: pd.Index, first: int, panel: Panel) -> YieldHistory:
    """From the year `first`. A zone whose yields ended before then keeps its last, and every sample its own."""
    year = years_of(yields)
    last = pd.Series(year, yields.index).groupby("id").transform("max").to_numpy()
    trains = yields.index.isin(pd.MultiIndex.from_arrays([ids[panel.zone], panel.year]))
    kept = (year >= np.minimum(first, last - 5)) | trains
    zone = ids.get_indexer(yields.index.get_level_values("id"))
    return YieldHistory(zone[kept], year[kept], yields.to_numpy()[kept], zones=len(ids))
