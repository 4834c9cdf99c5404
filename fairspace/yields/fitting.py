"""Fits the model of a run to its training years."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..assess.forecast import Backtest
from ..errors import InputError
from ..learning.yields.networks.ensemble import NetworkPlan
from ..learning.yields.networks.physics import Simulation
from ..learning.yields.networks.shift import completed
from ..learning.yields.training import Method, Trained, train_model
from ..learning.yields.trainingset import TrainingSet
from ..progress import Progress
from .backtest import backtest
from .forecaster import Forecaster
from .inputs.areas import areas_in
from .inputs.panels import Panels
from .inputs.training import TrainingYears
from .inputs.units import require_same_units
from .inputs.zones import YieldZones


@dataclass(frozen=True)
class Fitted:
    """A trained model, with what it was trained on."""

    trained: Trained
    data: TrainingSet
    training: TrainingYears
    backtest: Backtest

    def forecaster(
        self,
        spellings: list[str],
        *,
        yield_name: str,
        unit: str,
        areas: pd.Series | None,
        regions: dict[str, list[str]],
    ) -> Forecaster:
        ids = self.training.ids
        return Forecaster(
            model=self.trained.model,
            calendar=self.training.calendar,
            ids=ids,
            spellings=spellings,
            cover=self.training.cover,
            yield_name=yield_name,
            unit=unit,
            areas=None if areas is None else pd.Series(areas_in(areas, ids, year=9999), ids),
            regions=regions,
            backtest=self.backtest,
        )


def fit_forecaster(
    panels: Panels,
    zones: YieldZones,
    simulation: Simulation | None,
    *,
    plan: NetworkPlan,
    method: Method,
    progress: Progress,
) -> Fitted:
    training = panels.training
    targets = panels.targets
    calendar = training.calendar
    if simulation and method.physics in ("sim-ptr", "pretrain") and np.isnan(simulation.departures).all():
        raise InputError(
            f"The physics {method.physics} needs simulated yields. Give the simulation a column named yield."
        )
    data = TrainingSet(training.panel, training.yields, training.history, zones.overlay, zones.places)
    require_same_units(targets, data.scaling, calendar)
    progress.say(
        f"Training on {len(data.panel):,} zone-years of {len(data.years)} years from {data.years[0]} to "
        f"{data.years[-1]}, with {len(calendar.periods)} period(s) of {', '.join(calendar.variables + calendar.fixed)}."
    )
    whole_seasons = completed(targets.panel, targets.seen, training.panel, plan.seed)
    trained = train_model(data, whole_seasons, simulation, plan=plan, method=method, progress=progress)
    for choice in trained.choices:
        if choice.objection:
            progress.say(f"Dropped the {choice.name} stage: {choice.objection}.")
        else:
            progress.say(f"Kept the {choice.name} stage.")
    return Fitted(trained, data, training, backtest(data, trained.blend.held_out, calendar))
