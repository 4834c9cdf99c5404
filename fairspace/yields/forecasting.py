"""Fits the yield models of a run: the plain trend, the base ensemble and the fair one."""

from __future__ import annotations

from dataclasses import asdict, dataclass

import numpy as np
import torch
from scipy import special

from ..assess.counting import BASE, MODEL
from ..errors import InputError
from ..learning.trainer import StageResult
from ..learning.yields.drivers import Climate
from ..learning.yields.forecaster import Forecaster
from ..learning.yields.kriging import Record
from ..learning.yields.training import Problem, train_yield
from ..learning.yields.trend import POOLING, Trend, left_out_trends
from ..options.yields import YieldOptions
from ..progress import Progress
from .harvests import Harvests
from .simulation import gpp_of, read_simulation
from .zones import Counties

TREND = "trend"
TREND_YEARS = 30
COVERAGE = 0.9


@dataclass(frozen=True)
class Forecast:
    """Each model's prediction of every sample: held out by year for the training samples, then the target years'."""

    model: Forecaster
    predictions: dict[str, np.ndarray]
    attention: np.ndarray
    influence: np.ndarray
    steps: list[StageResult]
    parts: list[str]  # What ran, in words.


def forecast(
    harvests: Harvests, counties: Counties, options: YieldOptions, device: torch.device, progress: Progress
) -> Forecast:
    panel, known, zone, zones = harvests.panel, harvests.known, harvests.zone, len(harvests.ids)
    yields = harvests.history[panel.keys[:known]].to_numpy()
    trend, line, without = _trend(harvests, options, POOLING)
    departures = yields - line[:known]
    deviation = max(float(departures.std()), 1e-9)
    samples = (panel.series, panel.fixed, zone, panel.years)
    series, fixed, past_zone, past_year = (one[:known] for one in samples)
    climate = Climate.fit(series, fixed, past_zone, past_year, zones, trend.leverage.sum())
    physics = ("pg-an" if options.simulation else "none") if options.physics == "auto" else options.physics
    if physics != "none" and not options.simulation:
        raise InputError(
            f"The physics {physics} needs a table of simulator output. Give --simulation, or choose none."
        )
    simulated, unit = (
        read_simulation(options.simulation, harvests, climate, options, progress)
        if options.simulation and physics != "none"
        else (None, 1.0)
    )
    gpp = gpp_of(panel.series, harvests.calendar.variables, options)
    steps = climate.encode(*samples)
    record = Record(
        climate.levels(steps[:known]),
        past_zone,
        past_year,
        (yields - trend.at(past_zone, past_year)) / deviation,
        (yields[:, None] - without) / deviation,
        counties.points,
        zones,
    )
    problem = Problem(
        steps,
        len(climate.varying),
        torch.from_numpy(gpp / unit),
        zone,
        panel.years,
        departures / deviation,
        counties.overlay,
        record,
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
    predictions, targets = {TREND: _trend(harvests, options, 0)[1]}, [one[known:] for one in samples]
    for name, ensemble in ((BASE, fitted.base), (MODEL, fitted.fair)):
        held_out = line[:known] + deviation * ensemble.held_out
        model = Forecaster(
            trend,
            climate,
            ensemble.members,
            fitted.simulator,
            deviation * ensemble.factor,
            _margin(held_out - yields, past_year),
            about,
            ensemble.response and ensemble.response.times(deviation),
        )
        predictions[name] = np.concatenate([held_out, model.predict(*targets)])
    parts = _parts(options, physics, bool(np.isfinite(gpp).any()), fitted.fair.share)
    return Forecast(
        model, predictions, model.attention(*targets), model.influence(*targets), fitted.steps, parts
    )


def _trend(harvests: Harvests, options: YieldOptions, pooling: float) -> tuple[Trend, np.ndarray, np.ndarray]:
    """The trend; its value at every sample, for a training sample as fitted without its own year; and its values
    at the training samples as fitted without each training year.
    """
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
    held, column = np.unique(panel.years[:known], return_inverse=True)
    without = np.column_stack(
        [one.at(harvests.zone[:known], panel.years[:known]) for one in left_out_trends(*record, held)]
    )
    without = np.where(np.isfinite(without), without, line[:known, None])
    line[:known] = without[np.arange(known), column]
    return trend, line, without


def _margin(errors: np.ndarray, years: np.ndarray) -> float:
    """Half the interval's width, from the errors in held-out years."""
    count, level = len(np.unique(years)), (1 + COVERAGE) / 2
    # A year's errors are shared by all zones, so few years understate them, as Student's t allows for.
    widening = special.stdtrit(2 * count, level) / special.ndtri(level) * np.sqrt(1 + 1 / count)
    return float(np.quantile(np.abs(errors), COVERAGE) * widening)


def _parts(options: YieldOptions, physics: str, has_gpp: bool, share: float) -> list[str]:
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
        f"Fairness: {options.method}."
        + f" The regional response has a share of {share:.0%} in the prediction, and the networks the rest."
        * bool(share),
        f"Training used the target years' drivers ({', '.join(uses_targets)}), but none of their yields."
        if uses_targets
        else "Training used nothing from the target years.",
    ]
