"""The plots of a yield forecast."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from ..assess.forecast import Backtest, ForecastSummary
from .charts import Line, Plot, plot

MOST_TICKS = 6


def plots(summary: ForecastSummary) -> dict[str, Plot | None]:
    """For the report's section on the forecast."""
    periods = summary.forecast.attention
    days = [period.day for period in periods]
    lines = [
        Line("attention", days, [period.weight for period in periods], dashed=True),
        Line("influence", days, [period.influence for period in periods]),
    ]
    return {
        "attention": plot(
            lines, "day, from 1 January of the harvest year", "share of the season", from_zero=True
        ),
        "backtest": backtest_plot(summary.forecast.backtest, ""),
    }


def backtest_plot(backtest: Backtest, unit: str) -> Plot | None:
    days = [date.day for date in backtest.dates]
    lines = [
        Line("the model", days, [date.rmse for date in backtest.dates]),
        Line("the trend", days, [backtest.trend_rmse] * len(days), dashed=True),
    ]
    title = f"held-out RMSE, {unit}" if unit else "held-out RMSE"
    return _by_date(lines, [date.as_of for date in backtest.dates], title, from_zero=True)


def season_plot(rows: pd.DataFrame, title: str) -> Plot | None:
    """`rows` are one region's and one year's, of the forecasts through the season."""
    days = rows["day"].tolist()
    band = (rows["low"].tolist(), rows["high"].tolist())
    lines = [
        Line("forecast, with its 90% interval", days, rows["predicted"].tolist(), band=band),
        Line("trend", days, rows["pooled_trend"].tolist(), dashed=True),
    ]
    return _by_date(lines, rows["as_of"].tolist(), title, from_zero=False)


def _by_date(lines: Sequence[Line], names: Sequence[str], y_title: str, from_zero: bool) -> Plot | None:
    """With the dates' own names along the bottom. A lone date makes no plot."""
    drawn = plot(lines, "as of", y_title, from_zero=from_zero) if len(names) > 1 else None
    if drawn is None:
        return None
    marks = drawn.lines[0].marks
    shown = np.arange(len(names))[:: -(-len(names) // MOST_TICKS)]
    return replace(drawn, x_ticks=[(marks[index][0], names[index]) for index in shown])
