"""`fairspace predictyield`."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd

from ..assess.results import styles_of
from ..errors import InputError
from ..io.geopackage import write_layers
from ..io.tables import write_table
from ..io.zones import zone_labels
from ..learning.device import choose_device, describe_device
from ..learning.yields.forecaster import Forecaster
from ..options.yields import PredictYieldOptions
from ..progress import Progress
from ..publish import refuse_overwriting, staged
from ..yields.harvests import keys_of, read_series, target_panel
from ..yields.seasons import Calendar, parse_years
from ..yields.zones import shapes_by_id

PREDICTIONS, LAYER_FILE = "predictions.csv", "predictions.gpkg"
# In standard deviations of the training years. No weather moves a whole season's mean this far.
LARGEST_SHIFT = 2.5


def run(options: PredictYieldOptions, progress: Progress) -> dict[str, Any]:
    refuse_overwriting(options.inputs(), [Path(options.out, name) for name in (PREDICTIONS, LAYER_FILE)])
    device = choose_device(options.device)
    progress.say(f"Device: {describe_device(device)}")
    model = Forecaster.load(options.model, device)
    about, tables = model.about, read_series(options, [], progress)
    calendar, ids = Calendar(**about["calendar"]), pd.Index(about["ids"])
    years = (
        parse_years(options.years, "--years")
        if options.years
        else [int(keys_of(tables).get_level_values("year").max())]
    )
    panel = target_panel(tables, calendar, ids, years, about["cover"], progress)
    zone = ids.get_indexer(panel.ids)
    _check_units(model, panel.series, zone, calendar)
    table = prediction_table(
        model, zone, panel.years, model.predict(panel.series, panel.fixed, zone, panel.years)
    )
    with staged(Path(options.out), [LAYER_FILE]) as folder:
        write_table(folder / PREDICTIONS, table)
        if options.zones:
            frame = shapes_by_id(options.zones, options.id_field, ids, progress)
            layers = {
                "predictions": prediction_layer(
                    table, frame, zone_labels(frame, np.arange(len(ids)) + 1), zone
                )
            }
            write_layers(folder / LAYER_FILE, layers, styles_of(layers))
    as_of = f", as of {calendar.as_of}" if calendar.as_of else ""
    return {
        "summary": f"Predicted {len(table):,} yields for {', '.join(map(str, years))}{as_of}.",
        "rows": len(table),
    }


def prediction_table(
    model: Forecaster, zone: np.ndarray, year: np.ndarray, predicted: np.ndarray
) -> pd.DataFrame:
    ids = np.array(model.about["spellings"])[zone]
    return pd.DataFrame(
        {
            "id": ids,
            "year": year,
            "predicted": predicted,
            "low": (predicted - model.margin).clip(0),
            "high": predicted + model.margin,
        }
    )


def prediction_layer(
    table: pd.DataFrame, zones: gpd.GeoDataFrame, labels: list[str], zone: np.ndarray
) -> gpd.GeoDataFrame:
    """One partitioning per year, the latest first."""
    columns = table.assign(partitioning=table["year"].astype(str), label=np.array(labels)[zone])
    layer = gpd.GeoDataFrame(columns, geometry=zones.geometry.to_numpy()[zone], crs=zones.crs)
    return layer.sort_values("year", ascending=False, kind="stable", ignore_index=True)


def _check_units(model: Forecaster, series: np.ndarray, zone: np.ndarray, calendar: Calendar) -> None:
    usual = np.where(np.isfinite(series), model.climate.usual[zone], np.nan)
    for index, name in enumerate(calendar.variables):
        if not np.isfinite(usual[..., index]).any():
            raise InputError(
                f"The column {name} is blank in the years to predict. Fill it in, or train without it (--exclude)."
            )
        found, expected = np.nanmean(series[..., index]), np.nanmean(usual[..., index])
        if abs(found - expected) > LARGEST_SHIFT * model.climate.level[1, index] or (
            expected > model.climate.level[1, index] / 2 and not 0.1 < found / expected < 10
        ):
            raise InputError(
                f"The column {name} averages {found:.4g}, but {expected:.4g} in training. Give it in the same unit."
            )
