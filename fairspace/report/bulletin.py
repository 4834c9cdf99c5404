"""The bulletin of a yield forecast: one page, and its tables as CSV files."""

from __future__ import annotations

from pathlib import Path

import geopandas as gpd
import pandas as pd

from .. import __version__
from ..assess.forecast import ZONE, Backtest, Bulletin
from ..io.tables import write_table
from ..io.vectors import grid_over, in_metres
from ..styles import Scale
from .forecast import backtest_plot, season_plot
from .maps import Frame, Map, Shape
from .page import template
from .wording import forecast as wording

BULLETIN_FILES = ("bulletin.html", "predictions.csv", "totals.csv", "through_season.csv", "backtest.csv")
MOST_PLOTS = 6
MOST_COLUMNS = 8


def write_bulletin(folder: Path, bulletin: Bulletin) -> None:
    write_table(folder / "predictions.csv", bulletin.predictions)
    write_table(folder / "totals.csv", bulletin.totals, digits=10)
    write_table(folder / "through_season.csv", bulletin.through_season)
    write_table(folder / "backtest.csv", _backtest_table(bulletin.backtest))
    (folder / "bulletin.html").write_text(_page(bulletin), encoding="utf-8")


def _backtest_table(backtest: Backtest | None) -> pd.DataFrame:
    """Empty for a model of an earlier release."""
    rows = (
        [
            (year, date.as_of, date.day, date.by_year[index], backtest.trend_by_year[index])
            for index, year in enumerate(backtest.years)
            for date in backtest.dates
        ]
        if backtest
        else []
    )
    return pd.DataFrame(rows, columns=["year", "as_of", "day", "rmse", "trend_rmse"])


def _page(bulletin: Bulletin) -> str:
    latest = bulletin.years[-1]
    unit = bulletin.unit or bulletin.yield_name
    backtest = bulletin.backtest
    every = -(-len(backtest.dates) // MOST_COLUMNS) if backtest else 1
    return template("bulletin.html").render(
        bulletin=bulletin,
        version=__version__,
        unit=unit,
        production_unit=bulletin.unit.partition("/")[0].strip() if "/" in bulletin.unit else "",
        when=wording.when,
        amount=wording.amount,
        large=wording.large_amount,
        outlook=wording.outlook(bulletin),
        maps=_maps(bulletin.layer[bulletin.layer["year"] == latest.year], unit, wording.when(latest)),
        totals=bulletin.totals.to_dict("records"),
        seasons=_season_plots(bulletin, latest.year, unit),
        backtest_plot=backtest_plot(backtest, unit) if backtest else None,
        backtest_dates=backtest.dates[::-every][::-1] if backtest else [],
    )


def _season_plots(bulletin: Bulletin, year: int, unit: str) -> dict[str, object]:
    """For the largest regions."""
    rows = bulletin.through_season
    rows = rows[(rows["year"] == year) & (rows["level"] != ZONE)]
    totals = bulletin.totals[bulletin.totals["year"] == year]
    largest = totals.sort_values(["area", "zones"], ascending=False, kind="stable").head(MOST_PLOTS)
    plots = {
        name: season_plot(rows[(rows["level"] == level) & (rows["name"] == name)], unit)
        for level, name in zip(largest["level"], largest["name"])
    }
    return {name: one for name, one in plots.items() if one}


def _maps(layer: gpd.GeoDataFrame, unit: str, when: str) -> list[Map]:
    layer = layer[~layer.is_empty]
    if layer.empty:
        return []
    layer = in_metres(layer)
    frame = Frame.over(grid_over(layer))
    paths = frame.paths(layer.geometry.to_numpy())
    tips = [
        f"{row.label}: {wording.amount(row.predicted)} ({wording.amount(row.low)} to {wording.amount(row.high)}), "
        f"{row.departure_percent:+.1f}% from trend"
        for row in layer.itertuples()
    ]
    marks = [path for path, is_beyond in zip(paths, layer["beyond_experience"]) if is_beyond]

    def coloured(title: str, values: pd.Series, view: str) -> Map:
        scale = Scale.of([{view: float(value)} for value in values], view)
        return Map(
            title=title,
            size=frame.size,
            shapes=[Shape(path, scale.colour(value), tip) for path, value, tip in zip(paths, values, tips)],
            marks=marks if len(marks) < len(paths) / 2 else [],
            key=scale.entries(),
            line_key={"marks": "outside all experience"},
        )

    return [
        coloured(f"Yield in {unit}: {when}", layer["predicted"], "predicted"),
        coloured(f"Departure from trend in %: {when}", layer["departure_percent"].fillna(0), "change"),
    ]
