"""Fits the yield models of a run: the plain trend, the base ensemble and the fair one."""

from __future__ import annotations

from dataclasses import asdict, dataclass

import numpy as np
import torch
from scipy import special

from ..errors import InputError
from ..learning.location import Frame
from ..learning.trainer import Step
from ..learning.yields.drivers import Climate
from ..learning.yields.forecaster import Forecaster
from ..learning.yields.training import Problem, train_yield, trust
from ..learning.yields.trend import POOLING, Trend, left_out_trend
from ..options.yields import YieldOptions
from ..progress import Progress
from .counties import Counties
from .counting import BASE, MODEL
from .harvests import Harvests
from .simulation import gpp_of, read_simulation

TREND = "trend"
TREND_YEARS = 30
COVERAGE = 0.9


@dataclass(frozen=True)
class Forecast:
    """Each model's prediction of every sample: held out by year for the training samples, then the target years'."""

    model: Forecaster
    predictions: dict[str, np.ndarray]
    attention: np.ndarray
    steps: list[Step]
    parts: list[str]  # What ran, in words.


def forecast(
    harvests: Harvests, counties: Counties, options: YieldOptions, device: torch.device, progress: Progress
) -> Forecast:
    panel, known, zone, zones = harvests.panel, harvests.known, harvests.zone, len(harvests.ids)
    yields = harvests.history[panel.keys[:known]].to_numpy()
    trend, line = _trend(harvests, options, POOLING)
    departures = yields - line[:known]
    deviation = max(float(departures.std()), 1e-9)
    climate, places = (
        Climate.fit(
            panel.series[:known],
            panel.fixed[:known],
            zone[:known],
            panel.years[:known],
            zones,
            trend.leverage.sum(),
        ),
        _places(counties),
    )
    physics = ("pg-an" if options.simulation else "none") if options.physics == "auto" else options.physics
    if physics != "none" and not options.simulation:
        raise InputError(
            f"The physics {physics} needs a table of simulator output. Give --simulation, or choose none."
        )
    simulated, unit = (
        read_simulation(options.simulation, harvests, climate, places, options, progress)
        if options.simulation and physics != "none"
        else (None, 1.0)
    )
    gpp = gpp_of(panel.series, harvests.calendar.variables, options)
    problem = Problem(
        climate.encode(panel.series, panel.fixed, zone, panel.years),
        len(climate.varying),
        None if places is None else places[zone],
        torch.from_numpy(gpp / unit),
        zone,
        panel.years,
        departures / deviation,
        counties.overlay,
    )
    fitted = train_yield(problem, simulated, physics, options, device, progress)

    about = {
        "ids": harvests.ids.tolist(),
        "spellings": harvests.spellings,
        "calendar": asdict(harvests.calendar),
        "cover": float(np.median(np.isfinite(panel.series[:known]).mean((1, 2)))),
        "physics": physics,
        "options": options.settings(),
    }
    predictions = {TREND: _trend(harvests, options, 0)[1]}
    for name, ensemble in ((BASE, fitted.base), (MODEL, fitted.fair)):
        scale = deviation * trust(ensemble.held_out, problem.departures)
        held_out = line[:known] + scale * ensemble.held_out
        margin = _margin(held_out - yields, panel.years[:known])
        model = Forecaster(trend, climate, places, ensemble.members, fitted.simulator, scale, margin, about)
        inputs = model.inputs(panel.series[known:], panel.fixed[known:], zone[known:], panel.years[known:])
        predictions[name] = np.concatenate(
            [held_out, model.predict(inputs, zone[known:], panel.years[known:])]
        )
    return Forecast(
        model,
        predictions,
        model.attention(inputs),
        fitted.steps,
        _parts(options, physics, bool(np.isfinite(gpp).any())),
    )


def _trend(harvests: Harvests, options: YieldOptions, pooling: float) -> tuple[Trend, np.ndarray]:
    """The trend, and its value at every sample: for a training sample, as fitted without its own year."""
    panel, known, history = harvests.panel, harvests.known, harvests.history
    years = history.index.get_level_values("year")
    first = options.trend_from or min(panel.years[known:].min(), years.max()) - TREND_YEARS
    last = years.to_series(history.index).groupby("id").transform("max")
    # A zone whose record ended long ago keeps its last years, and so does every year that trains the network.
    history = history[(years >= np.minimum(first, last - 5)) | history.index.isin(panel.keys[:known])]
    zone, year = (
        harvests.ids.get_indexer(history.index.get_level_values("id")),
        history.index.get_level_values("year"),
    )
    record = (zone, np.asarray(year), history.to_numpy(), len(harvests.ids), pooling)
    trend = Trend.fit(*record)
    line = trend.at(harvests.zone, panel.years)
    left_out = left_out_trend(*record)[history.index.get_indexer(panel.keys[:known])]
    line[:known] = np.where(np.isfinite(left_out), left_out, line[:known])
    return trend, line


def _places(counties: Counties) -> np.ndarray | None:
    if counties.points is None:
        return None
    low, high = counties.points.min(0), counties.points.max(0)
    return Frame((low[0] + high[0]) / 2, (low[1] + high[1]) / 2, max((high - low).max(), 1e-9)).place(
        *counties.points.T
    )


def _margin(errors: np.ndarray, years: np.ndarray) -> float:
    """Half the interval's width, from the errors in held-out years."""
    count, level = len(np.unique(years)), (1 + COVERAGE) / 2
    # A year's errors are shared by all zones, so few years understate them, as Student's t allows for.
    widening = special.stdtrit(2 * count, level) / special.ndtri(level) * np.sqrt(1 + 1 / count)
    return float(np.quantile(np.abs(errors), COVERAGE) * widening)


def _parts(options: YieldOptions, physics: str, has_gpp: bool) -> list[str]:
    conserved = (
        "with carbon conservation"
        if has_gpp
        else "without carbon conservation on the real years, since the series have no GPP"
    )
    uses_targets = [
        name
        for name, used in (
            (options.shift, options.shift != "none"),
            (physics, physics == "pg-an" and has_gpp),
        )
        if used
    ]
    return [
        f"Physics: {physics}"
        + {
            "pg-an": f", {conserved}.",
            "none": "." if options.simulation else ", since no simulation was given.",
        }.get(physics, "."),
        f"Shift between years: {options.shift}.",
        f"Fairness: {options.method}.",
        f"Training used the target years' drivers ({', '.join(uses_targets)}), but none of their yields."
        if uses_targets
        else "Training used nothing from the target years.",
    ]
