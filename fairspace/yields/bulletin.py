"""The tables of a bulletin: the zones' forecasts, the regions' totals, and both through the season."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from ..assess.forecast import ZONE, Bulletin, TargetYear
from ..io.yieldtables.keys import list_some
from ..learning.yields.model import Forecast
from ..learning.yields.regression import span_ends
from ..progress import Progress
from .forecaster import Forecaster
from .inputs.areas import areas_in
from .inputs.polygons import labels_of
from .inputs.targets import TargetYears
from .totals import Region, mean_yield, observed_yield, regions_of, with_production

MOST_DATES_SHOWN = 12


def bulletin_of(
    forecaster: Forecaster,
    targets: TargetYears,
    *,
    areas: pd.Series | None,
    polygons: gpd.GeoDataFrame | None,
    known: dict[str, np.ndarray] | None = None,
    progress: Progress,
) -> Bulletin:
    """`known` are more columns for the predictions, among which `observed` also joins the totals."""
    tables = _Tables(forecaster, targets, areas)
    known = known or {}
    if areas is not None:
        unknown = np.unique(targets.panel.zone[np.isnan(tables.area)])
        list_some(
            "zone(s) have no harvested area, and are left out of the totals",
            forecaster.ids[unknown],
            progress,
        )
    predictions = tables.predictions().assign(**known)
    if polygons is None:
        polygons = gpd.GeoDataFrame(geometry=[shapely.Polygon()] * len(forecaster.ids))
    layer = prediction_layer(
        predictions.assign(unit=forecaster.unit),
        polygons,
        labels=labels_of(polygons, forecaster.spellings),
        zone=targets.panel.zone,
    )
    calendar = forecaster.calendar
    return Bulletin(
        yield_name=forecaster.yield_name,
        unit=forecaster.unit,
        season=", ".join(calendar.phases) or calendar.season.describe(),
        years=[tables.year(int(year)) for year in np.unique(targets.panel.year)],
        predictions=predictions,
        totals=tables.totals(known.get("observed")),
        through_season=tables.through_season(),
        layer=layer,
        backtest=forecaster.backtest,
    )


def prediction_layer(
    table: pd.DataFrame, polygons: gpd.GeoDataFrame, labels: list[str], zone: np.ndarray
) -> gpd.GeoDataFrame:
    """One partitioning per year, the latest first."""
    columns = table.assign(partitioning=table["year"].astype(str), label=np.array(labels)[zone])
    layer = gpd.GeoDataFrame(columns, geometry=polygons.geometry.to_numpy()[zone], crs=polygons.crs)
    return layer.sort_values("year", ascending=False, kind="stable", ignore_index=True)


@dataclass(frozen=True)
class _Tables:
    forecaster: Forecaster
    targets: TargetYears
    areas: pd.Series | None

    @cached_property
    def forecast(self) -> Forecast:
        return self.forecaster.model.forecast(self.targets.panel, self.targets.seen)

    @cached_property
    def area(self) -> np.ndarray:
        panel = self.targets.panel
        years, year = np.unique(panel.year, return_inverse=True)
        by_year = np.array([areas_in(self.areas, self.forecaster.ids, one) for one in years])
        return np.asarray(by_year[year, panel.zone])

    @cached_property
    def regions(self) -> list[Region]:
        return list(regions_of(self.targets.panel, self.area, self.forecaster.regions))

    def year(self, year: int) -> TargetYear:
        model = self.forecaster.model
        rows = np.flatnonzero(self.targets.panel.year == year)
        day = int(self.targets.day[rows].max())
        backtest = self.forecaster.backtest
        date = int(np.median(self.forecast.date[rows]))
        return TargetYear(
            year=year,
            as_of=self.forecaster.calendar.name(day),
            in_words=self.forecaster.calendar.in_words(day),
            is_complete=bool((self.targets.seen[rows] == self.targets.panel.periods).all())
            and not (self.forecaster.calendar.one_date and self.forecaster.calendar.as_of),
            zones=len(rows),
            beyond_experience=model.is_year_beyond_experience(self.forecast, rows),
            zones_beyond_experience=int(model.is_beyond_experience(self.forecast)[rows].sum()),
            held_out_rmse=backtest.dates[date - 1].rmse if backtest and date else np.nan,
        )

    def predictions(self) -> pd.DataFrame:
        table = _with_departure(self._zones(self.forecast).rename(columns={"name": "id"}))
        return table.assign(
            as_of=[self.forecaster.calendar.name(day) for day in self.targets.day],
            novelty=self.forecast.novelty,
            beyond_experience=self.forecaster.model.is_beyond_experience(self.forecast).astype(int),
        )

    def totals(self, observed: np.ndarray | None) -> pd.DataFrame:
        table = _with_departure(self._regions(self.forecast, self.regions)).assign(
            as_of=[self.forecaster.calendar.name(self.targets.day[one.rows].max()) for one in self.regions],
            zones=[len(one.rows) for one in self.regions],
            area=[one.area for one in self.regions],
        )
        table = with_production(table)
        if observed is None:
            return table
        return table.join(pd.DataFrame([observed_yield(observed, one) for one in self.regions]))

    def through_season(self) -> pd.DataFrame:
        """The forecasts as they would have been on earlier dates, and as they are."""
        calendar = self.forecaster.calendar
        panel = self.targets.panel
        last_days = calendar.last_days_of(self.forecaster.ids)[panel.zone]
        latest = pd.Series(self.targets.day).groupby(panel.year).transform("max").to_numpy()
        ends = np.unique(last_days[last_days < latest.max()]) if not calendar.one_date else np.empty(0, int)
        earlier = ends[span_ends(len(ends), MOST_DATES_SHOWN) - 1] if len(ends) else ends
        tables = []
        for day in np.union1d(earlier, latest):
            seen = np.minimum((last_days <= day).sum(1), self.targets.seen)
            is_final = (seen == self.targets.seen).all()
            forecast = self.forecast if is_final else self.forecaster.model.forecast(panel, seen)
            regions = self._regions(forecast, [one for one in self.regions if latest[one.rows[0]] >= day])
            zones = self._zones(forecast)[latest >= day].assign(level=ZONE)
            tables.append(pd.concat([regions, zones]).assign(as_of=calendar.name(day), day=day))
        return pd.concat(tables, ignore_index=True)

    def _zones(self, forecast: Forecast) -> pd.DataFrame:
        panel = self.targets.panel
        columns = {
            "name": np.array(self.forecaster.spellings)[panel.zone],
            "year": panel.year,
            "predicted": forecast.predicted,
            "low": forecast.low,
            "high": forecast.high,
            "pooled_trend": forecast.trend,
        }
        return pd.DataFrame(columns)

    def _regions(self, forecast: Forecast, regions: list[Region]) -> pd.DataFrame:
        model = self.forecaster.model
        return pd.DataFrame(
            {"level": one.level, "name": one.name, "year": one.year}
            | mean_yield(model, forecast, self.targets.panel, one)
            for one in regions
        )


def _with_departure(table: pd.DataFrame) -> pd.DataFrame:
    departure = table["predicted"] - table["pooled_trend"]
    trend = table["pooled_trend"].where(table["pooled_trend"] > 0)
    return table.assign(departure=departure, departure_percent=100 * departure / trend)
