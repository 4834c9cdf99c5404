"""One training run of a benchmark. Its predictions are kept, so that tables can share runs and be resumed."""

from __future__ import annotations

import hashlib
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch
from sklearn.ensemble import HistGradientBoostingRegressor

from fairspace.commands.trainyield import YieldInputs, method_of, plan_of, read_inputs
from fairspace.learning.yields.panel import Panel
from fairspace.learning.yields.trainingset import TrainingSet
from fairspace.options.yields import YieldOptions
from fairspace.progress import Progress
from fairspace.yields.fitting import Fitted, fit_forecaster
from fairspace.yields.inputs.areas import areas_in
from fairspace.yields.inputs.panels import Panels
from fairspace.yields.inputs.training import yields_at
from fairspace.yields.scoring import Compared
from fairspace.yields.totals import mean_yield, regions_of

Options = dict[str, Any]


@dataclass(frozen=True)
class Runs:
    """Runs over some seeds, kept in a folder."""

    folder: Path
    seeds: range

    def __call__(
        self, inputs: Options, *, dates: tuple[str, ...] = (), only_to: str = "", **settings: Any
    ) -> pd.DataFrame:
        """Rows for each seed, target sample and state, on the run's own date ("") and on other `dates`.

        With `only_to`, the model is trained on drivers that end on that date.
        """
        tables = []
        for seed in self.seeds:
            names = {
                key: Path(value).name if isinstance(value, Path) else value for key, value in inputs.items()
            }
            key = repr((sorted(names.items()), dates, only_to, sorted(settings.items()), seed))
            path = self.folder / f"{hashlib.sha256(key.encode()).hexdigest()[:16]}.csv"
            if not path.exists():
                _run(inputs, settings | {"seed": seed}, dates, only_to).to_csv(path, index=False)
            tables.append(pd.read_csv(path).fillna({"date": ""}).assign(seed=seed))
        return pd.concat(tables, ignore_index=True)


@lru_cache(maxsize=1)
def prepared(*items: tuple[str, Any]) -> tuple[YieldOptions, YieldInputs]:
    options = YieldOptions(**dict(items), out="unused")
    return options, read_inputs(options, Progress())


def fit(inputs: Options, settings: Options, only_to: str = "") -> tuple[YieldInputs, Fitted]:
    torch.set_num_threads(1)
    options, read = prepared(*inputs.items())
    options = replace(options, **settings)
    if only_to:
        read = replace(read, panels=_cut(read.panels, only_to))
    fitted = fit_forecaster(
        read.panels,
        read.zones,
        read.simulation,
        plan=plan_of(options, torch.device("cpu")),
        method=method_of(options),
        progress=Progress(),
    )
    return read, fitted


def _run(inputs: Options, settings: Options, dates: tuple[str, ...], only_to: str) -> pd.DataFrame:
    read, fitted = fit(inputs, settings, only_to)
    tables = [_predictions(read, fitted, date) for date in ("", *dates)]
    kept = " ".join(choice.name for choice in fitted.trained.choices if not choice.objection)
    return pd.concat(tables).assign(kept=f"base {kept}", physics=fitted.trained.physics)


def _seen_by(panels: Panels, date: str) -> int:
    calendar = panels.training.calendar
    return int((calendar.last_days <= calendar.day_of(date)).sum())


def _cut(panels: Panels, date: str) -> Panels:
    periods = _seen_by(panels, date)

    def cut(panel: Panel) -> Panel:
        return replace(panel, series=panel.series[:, :periods].copy())

    calendar = replace(panels.training.calendar, periods=panels.training.calendar.periods[:periods])
    training = replace(panels.training, panel=cut(panels.training.panel), calendar=calendar)
    targets = replace(
        panels.targets, panel=cut(panels.targets.panel), seen=panels.targets.seen.clip(max=periods)
    )
    return replace(panels, training=training, targets=targets)


def _predictions(read: YieldInputs, fitted: Fitted, date: str) -> pd.DataFrame:
    """Of the zones that have yields and, if areas are known, of their states."""
    targets = read.panels.targets
    ids = read.panels.training.ids
    observed = yields_at(read.yields, ids[targets.panel.zone], targets.panel.year)
    known = np.isfinite(observed)
    seen = targets.seen[known].clip(max=_seen_by(read.panels, date) if date else None)
    panel = targets.panel[known].until(seen)
    model = fitted.trained.model
    forecast = model.forecast(panel, seen)
    compared = Compared.in_target_years(fitted, replace(targets, panel=panel, seen=seen), read.yields)
    zones = pd.DataFrame(compared.predicted).assign(
        level="zone",
        zone=panel.zone,
        region=read.zones.overlay.table[panel.zone, -1],
        year=panel.year,
        observed=observed[known],
        low=forecast.low,
        high=forecast.high,
        beyond=model.is_year_beyond_experience(forecast, np.arange(len(panel))),
        **{name: _alone(fitted, name, panel, seen) for name in model.predictor.parts},
        boosting=np.nan if read.simulation else _boosted(fitted.data, panel, seen.max()),
    )
    areas = areas_in(read.areas, ids, panel.year[0])[panel.zone]
    states = pd.DataFrame(
        {"level": "state", "year": region.year, "observed": region.shares @ observed[known][region.rows]}
        | mean_yield(model, forecast, panel, region)
        for region in regions_of(panel, areas, read.regions)
        if region.level in read.regions
    )
    return pd.concat([zones, states.rename(columns={"predicted": "model"})]).assign(date=date)


def _alone(fitted: Fitted, name: str, panel: Panel, seen: np.ndarray) -> np.ndarray:
    predictor = fitted.trained.model.predictor
    departures = predictor.parts[name].departures(panel, predictor.scaling, seen)
    return predictor.trend.at(panel.zone, panel.year) + predictor.deviation * departures


def _boosted(data: TrainingSet, panel: Panel, periods: int) -> np.ndarray:
    """scikit-learn's gradient boosting, on the same drivers and their anomalies, for what the same trend leaves."""

    def columns(own: Panel) -> np.ndarray:
        by_period = np.concatenate([own.series, data.scaling.anomalies(own)], 2)[:, :periods]
        return np.hstack([by_period.reshape(len(own), -1), own.fixed])

    past = columns(data.panel)
    filled = np.isfinite(past).any(0)
    trees = HistGradientBoostingRegressor(random_state=0).fit(past[:, filled], data.departures_from_trend)
    return data.trend.at(panel.zone, panel.year) + data.deviation * trees.predict(columns(panel)[:, filled])


def rmse(rows: pd.DataFrame, column: str = "model") -> float:
    """Of the zones, as the mean over the seeds."""
    zones = rows[rows["level"] == "zone"]
    return float(((zones[column] - zones["observed"]) ** 2).groupby(zones["seed"]).mean().pow(0.5).mean())


def covered(rows: pd.DataFrame, level: str = "zone") -> float:
    own = rows[rows["level"] == level]
    return float(own["observed"].between(own["low"], own["high"]).mean())


def half_width(rows: pd.DataFrame, level: str = "zone") -> float:
    own = rows[rows["level"] == level]
    return float((own["high"] - own["model"]).mean())


def by_partition(rows: pd.DataFrame, column: str, by: str) -> tuple[float, float]:
    """The spread and the worst of the RMSE by `region` or `zone`, as means over the seeds."""
    zones = rows[rows["level"] == "zone"]
    squares = (zones[column] - zones["observed"]) ** 2
    each = squares.groupby([zones["seed"], zones[by]]).mean() ** 0.5
    overall = squares.groupby(zones["seed"]).mean() ** 0.5
    return each.sub(overall, level="seed").abs().groupby("seed").mean().mean(), each.groupby(
        "seed"
    ).max().mean()


def header(*names: str) -> str:
    return f"{row(*names)}\n{'|---' * len(names)}|"


def row(*cells: str) -> str:
    return f"| {' | '.join(cells)} |"
