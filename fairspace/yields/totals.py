"""Yield and production for larger regions, with intervals that respect the errors that zones share."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..assess.forecast import ALL_ZONES
from ..learning.yields.model import Forecast, YieldModel
from ..learning.yields.panel import Panel


@dataclass(frozen=True)
class Region:
    """The samples of one region in one year, and the share of each."""

    level: str
    name: str
    year: int
    rows: np.ndarray
    shares: np.ndarray
    area: float  # NaN if no areas are known, and then the zones count alike.


def regions_of(panel: Panel, areas: np.ndarray, regions: Mapping[str, list[str]]) -> Iterator[Region]:
    """`areas` are per sample. If any is known, a sample with none is left out."""
    is_weighted = bool((areas > 0).any())
    weights = np.nan_to_num(areas) if is_weighted else np.ones(len(panel))
    by_level = {ALL_ZONES: np.full(len(panel), ALL_ZONES)}
    by_level |= {level: np.array(names)[panel.zone] for level, names in regions.items()}
    for level, names in by_level.items():
        samples = pd.DataFrame({"year": panel.year, "name": names})[(weights > 0) & (names != "")]
        for (year, name), own in samples.groupby(["year", "name"]):
            rows = own.index.to_numpy()
            area = weights[rows].sum()
            yield Region(
                level, name, year, rows, shares=weights[rows] / area, area=area if is_weighted else np.nan
            )


def mean_yield(model: YieldModel, forecast: Forecast, panel: Panel, region: Region) -> dict[str, float]:
    predicted = region.shares @ forecast.predicted[region.rows]
    margin = model.margin_of_mean(forecast, region.rows, panel.zone, region.shares)
    return {
        "predicted": predicted,
        "low": max(predicted - margin, 0),
        "high": predicted + margin,
        "pooled_trend": region.shares @ forecast.trend[region.rows],
    }


def observed_yield(observed: np.ndarray, region: Region) -> dict[str, float]:
    """Over the zones that have a yield, with their share of the region."""
    own = observed[region.rows]
    share = region.shares @ np.isfinite(own)
    return {
        "observed": region.shares @ np.nan_to_num(own) / share if share else np.nan,
        "observed_share": share,
    }


def with_production(totals: pd.DataFrame) -> pd.DataFrame:
    """The areas are taken as exact."""
    return totals.assign(
        production=totals["predicted"] * totals["area"],
        production_low=totals["low"] * totals["area"],
        production_high=totals["high"] * totals["area"],
    )
