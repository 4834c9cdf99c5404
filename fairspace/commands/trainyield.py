"""`fairspace yield`."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np

from ..assess.assessment import Assessment
from ..assess.counting import BASE, MODEL
from ..assess.findings import headline
from ..assess.results import result_folder, write_results
from ..fairness.scores import Rmse
from ..fairness.tally import Tally, Units
from ..fairness.years import YearAudit, spatial_patterns
from ..io.tables import write_table
from ..learning.device import choose_device, describe_device
from ..learning.modelfile import MODEL_FILE
from ..learning.trainer import tell_choices
from ..legend import Legend
from ..options.yields import YieldOptions
from ..progress import Progress
from ..yields.forecasting import COVERAGE, TREND, Forecast, forecast
from ..yields.harvests import Harvests, read_harvests
from ..yields.zones import Counties, open_counties
from .predictyield import PREDICTIONS, prediction_layer, prediction_table

LATTICE_BLOCK = 16


def run(options: YieldOptions, progress: Progress) -> dict[str, Any]:
    with result_folder(options, (MODEL_FILE, PREDICTIONS)) as folder:
        device = choose_device(options.device)
        progress.say(f"Device: {describe_device(device)}")
        harvests = read_harvests(options, progress)
        counties = open_counties(options, harvests.ids, harvests.spellings, progress)
        known, calendar, years = harvests.known, harvests.calendar, harvests.panel.years
        progress.say(
            f"Training on {known:,} zone-years of {len(np.unique(years[:known]))} years, "
            "with "
            f"{len(calendar.steps)} steps of "
            f"{', '.join(calendar.variables + calendar.fixed)}."
        )
        found = forecast(harvests, counties, options, device, progress.part(0.05, 0.92))
        tell_choices(found.steps, progress)
        found.model.save(folder / MODEL_FILE)
        zone = harvests.zone[known:]
        table = prediction_table(found.model, zone, years[known:], found.predictions[MODEL][known:]).assign(
            base=found.predictions[BASE][known:],
            trend=found.predictions[TREND][known:],
            observed=harvests.observed,
        )
        write_table(folder / PREDICTIONS, table)
        tested = bool(np.isfinite(harvests.observed).any())
        if not tested:
            progress.say(
                "The target years have no yields yet, so the scores are those of held-out training years."
            )
        assessment = assessment_of(harvests, counties, found, options.seed)
        inside = table["observed"].between(table["low"], table["high"])[table["observed"].notna()]
        figures = {
            "trend": headline(assessment.audits[TREND], assessment.audits[BASE]),
            "scored_on": "the target years" if tested else "held-out training years",
            "interval": {"nominal": COVERAGE, "margin": found.model.margin, "coverage": inside.mean()},
            "attention": [
                {"day": day, "weight": weight, "influence": influence}
                for day, weight, influence in zip(calendar.first_days(), found.attention, found.influence)
            ],
            "parts": found.parts,
            "stages": [
                {"name": step.name, "kept": step.kept, "reason": step.objection} for step in found.steps[1:]
            ],
        }
        main = counties.partitionings.reported[0]
        layers = {"predictions": prediction_layer(table, main.frame, main.labels, zone)}
        return write_results(
            folder,
            "yield",
            options,
            assessment,
            {"forecast": figures, "device": device.type},
            progress.part(0.92, 1),
            layers,
        )


def assessment_of(harvests: Harvests, counties: Counties, found: Forecast, seed: int) -> Assessment:
    """From the target years that have yields or, if none has, from the held-out training years."""
    known, panel = harvests.known, harvests.panel
    truth = np.concatenate([harvests.history[panel.keys[:known]], harvests.observed])
    rows = known + np.flatnonzero(np.isfinite(harvests.observed))
    rows = rows if len(rows) else np.arange(known)
    zone, ones = harvests.zone[rows], np.ones(len(rows), int)
    tallies = {
        name: Tally(np.arange(len(rows)), zone, truth[rows], values[rows], ones)
        for name, values in found.predictions.items()
    }
    lattice = counties.grid.coarsen(LATTICE_BLOCK)
    cells = (0 * ones, 0 * ones) if counties.points is None else lattice.pixels(*counties.points[zone].T)
    audit = partial(
        YearAudit, year=panel.years[rows], patterns=spatial_patterns(counties.points, len(harvests.ids))
    )
    units = Units(*cells, 1.0 * ones, 0 * ones)
    return Assessment(
        counties.partitionings,
        counties.overlay,
        tallies,
        lattice,
        units,
        "zone-years",
        Rmse(),
        Legend(),
        seed,
        make_audit=audit,
    )
