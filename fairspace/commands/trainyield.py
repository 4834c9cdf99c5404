"""`fairspace yield`."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import geopandas as gpd
import pandas as pd
import torch

from ..assess.forecast import ForecastSummary
from ..errors import InputError
from ..io.yieldtables import YearlyTable, read_drivers
from ..io.yieldtables.calendars import read_calendar
from ..learning.device import announced_device
from ..learning.models.file import MODEL_FILE
from ..learning.yields.networks.ensemble import NetworkPlan
from ..learning.yields.networks.physics import Simulation
from ..learning.yields.training import Method
from ..options.yields import YieldOptions
from ..progress import Progress
from ..report.bulletin import BULLETIN_FILES, write_bulletin
from ..report.folder import results_folder
from ..report.run import Run
from ..yields.bulletin import bulletin_of
from ..yields.fitting import fit_forecaster
from ..yields.inputs.areas import read_areas, regions_by_field
from ..yields.inputs.drivers import excluded_names, outcome_names, read_tables, require_columns
from ..yields.inputs.panels import Panels, SeasonChoice, YearChoice, make_panels
from ..yields.inputs.polygons import polygons_of
from ..yields.inputs.simulation import simulation_of
from ..yields.inputs.zones import YieldZones
from ..yields.scoring import Compared
from ..yields.seasons.season import parse_years
from ..yields.summary import forecast_figures

DEFAULT_ALPHA = 0.02


@dataclass(frozen=True)
class YieldInputs:
    """All that the run's files hold."""

    panels: Panels
    yields: pd.Series
    spellings: list[str]
    unit: str
    polygons: gpd.GeoDataFrame | None
    zones: YieldZones
    areas: pd.Series | None
    regions: dict[str, list[str]]
    simulation: Simulation | None


def run(options: YieldOptions, progress: Progress) -> dict[str, Any]:
    with results_folder(Run.of("yield", options), (MODEL_FILE, *BULLETIN_FILES)) as folder:
        device = announced_device(options.device, progress)
        inputs = read_inputs(options, progress)
        method = method_of(options)
        fitted = fit_forecaster(
            inputs.panels,
            inputs.zones,
            inputs.simulation,
            plan=plan_of(options, device),
            method=method,
            progress=progress.part(0.05, 0.9),
        )
        forecaster = fitted.forecaster(
            inputs.spellings,
            yield_name=options.yield_field,
            unit=inputs.unit,
            areas=inputs.areas,
            regions=inputs.regions,
        )
        forecaster.save(folder.path / MODEL_FILE, fitted.trained.physics, options.settings())

        targets = inputs.panels.targets
        compared = Compared.in_target_years(fitted, targets, inputs.yields)
        bulletin = bulletin_of(
            forecaster,
            targets,
            areas=inputs.areas,
            polygons=inputs.polygons,
            known=compared.columns,
            progress=progress,
        )
        write_bulletin(folder.path, bulletin)
        if not compared.has_yields:
            progress.say(
                "The target years have no yields yet, so the scores are those of held-out training years."
            )
            compared = Compared.in_held_out_years(fitted, targets)
        assessment = compared.assessment(inputs.zones, options.seed)
        figures = forecast_figures(
            fitted,
            inputs.panels,
            assessment,
            bulletin,
            method=method,
            has_simulation=bool(options.simulation),
        )
        return folder.publish(
            assessment,
            progress.part(0.92, 1),
            section=ForecastSummary(figures, device.type),
            layers={"predictions": bulletin.layer},
        )


def read_inputs(options: YieldOptions, progress: Progress) -> YieldInputs:
    _refuse_unused(options)
    table = YearlyTable.read(options.yields, options.id_field, progress)
    yields = table.yields(options.yield_field, progress)
    panels = _read_panels(options, yields, progress)
    ids = panels.training.ids
    spellings = table.spellings[ids].tolist()
    polygons = None
    zones = YieldZones.without_polygons(options.id_field, spellings)
    if options.zones:
        polygons = polygons_of(
            options.zones[0], ids, id_field=options.id_field, zone_field=options.zone_field, progress=progress
        )
        zones = YieldZones.of(polygons, options.zones, spellings, options.regions)
    if options.areas:
        areas = read_areas(
            options.areas, ids, id_field=options.id_field, area_field=options.area_field, progress=progress
        )
    else:
        areas = table.areas(options.area_field, progress)
    return YieldInputs(
        panels=panels,
        yields=yields,
        spellings=spellings,
        unit=options.unit or table.unit,
        polygons=polygons,
        zones=zones,
        areas=areas,
        regions=regions_by_field(options.region_field, table, polygons, ids) | zones.regions,
        simulation=_read_simulation(options, panels, progress),
    )


def _read_panels(options: YieldOptions, yields: pd.Series, progress: Progress) -> Panels:
    years = YearChoice(
        targets=parse_years(options.test_years, "--test-years"),
        training=parse_years(options.train_years, "--train-years") if options.train_years else None,
        trend_from=options.trend_from,
        as_of=options.as_of,
    )
    season = SeasonChoice(
        start=options.season_start,
        end=options.season_end,
        calendar=read_calendar(options.calendar, options.id_field, progress) if options.calendar else None,
        step=options.step,
    )
    excluded = excluded_names(options.exclude)
    skip = [*outcome_names(options.yield_field, options.area_field), *excluded]
    drivers = read_tables(
        options.series, options.static, id_field=options.id_field, skip=skip, progress=progress
    )
    require_columns(excluded, drivers)
    return make_panels(drivers, yields, years, season, progress)


def _read_simulation(options: YieldOptions, panels: Panels, progress: Progress) -> Simulation | None:
    if not options.simulation or options.physics == "none":
        return None
    table = read_drivers(options.simulation, options.id_field, [], progress)
    return simulation_of(table, panels.layout, options.gpp_field, options.yield_field, progress)


def plan_of(options: YieldOptions, device: torch.device) -> NetworkPlan:
    return NetworkPlan(
        width=options.width,
        depth=options.depth,
        settings=options.training_settings(),
        device=device,
        seed=options.seed,
    )


def method_of(options: YieldOptions) -> Method:
    return Method(
        physics=options.physics,
        shift=options.shift,
        fairness=options.method,
        alpha=DEFAULT_ALPHA if options.alpha is None else options.alpha,
        strength=options.strength,
        local=options.location == "auto",
    )


def _refuse_unused(options: YieldOptions) -> None:
    if options.physics not in ("auto", "none") and not options.simulation:
        raise InputError(
            f"The physics {options.physics} needs a table of simulator output. Give --simulation, or choose none."
        )
    if not options.zones and (options.zone_field or (options.regions or 0) > 1):
        raise InputError(
            "--zone-field and --regions need the zones' polygons. Give --zones, or leave them out."
        )
