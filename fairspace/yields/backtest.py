"""How each held-out training year would have been forecast on each date."""

from __future__ import annotations

import numpy as np

from ..assess.forecast import Backtest, BacktestDate
from ..learning.yields.trainingset import TrainingSet
from .seasons.calendar import Calendar

# A smaller gain over the trend is within the noise of a few years.
LEAST_GAIN = 0.05


def backtest(data: TrainingSet, held_out: np.ndarray, calendar: Calendar) -> Backtest:
    """`held_out` is dates by samples. The first date has seen no drivers, and is left out."""
    counts = np.bincount(data.year_index)

    def by_year(errors: np.ndarray) -> np.ndarray:
        return np.asarray(data.deviation * np.sqrt(np.bincount(data.year_index, errors**2) / counts))

    def pooled(rmse: np.ndarray) -> np.ndarray:
        return np.asarray(np.sqrt(rmse**2 @ counts / counts.sum()))

    trend = by_year(data.departures)
    model = np.array([by_year(predicted - data.departures) for predicted in held_out[1:]])
    days = calendar.last_days[data.dates[1:] - 1].tolist()
    names = [calendar.in_words(day) for day in days]
    beats = model < trend
    clearly = (pooled(model) < (1 - LEAST_GAIN) * pooled(trend)) & (beats.mean(1) > 0.5)
    return Backtest(
        years=data.years.tolist(),
        trend_rmse=float(pooled(trend)),
        trend_by_year=trend.tolist(),
        dates=[
            BacktestDate(
                day, calendar.name(day), in_words=name, rmse=float(pooled(rmse)), by_year=rmse.tolist()
            )
            for day, name, rmse in zip(days, names, model)
        ],
        beats_trend_from=_first_for_good(clearly, names),
        beats_trend_from_by_year=[_first_for_good(own, names) for own in beats.T],
    )


def _first_for_good(beats: np.ndarray, names: list[str]) -> str | None:
    """The first date after the last that fails."""
    first = np.flatnonzero(~beats).max(initial=-1) + 1
    return names[first] if first < len(names) else None
