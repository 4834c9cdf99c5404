"""`fairspace predictyield`."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import Any

from ..assess.layers import styles_of
from ..assess.records import as_json
from ..errors import InputError
from ..io.geopackage import write_layers
from ..learning.device import announced_device
from ..options.yields import PredictYieldOptions
from ..progress import Progress
from ..publish import refuse_overwriting, staged
from ..report.bulletin import BULLETIN_FILES, write_bulletin
from ..report.wording.forecast import outlook
from ..yields.bulletin import bulletin_of
from ..yields.forecaster import Forecaster
from ..yields.inputs.areas import read_areas
from ..yields.inputs.drivers import read_tables
from ..yields.inputs.polygons import polygons_of
from ..yields.seasons.season import parse_years

LAYER_FILE = "predictions.gpkg"


def run(options: PredictYieldOptions, progress: Progress) -> dict[str, Any]:
    out = Path(options.out)
    names = [*BULLETIN_FILES, LAYER_FILE] if options.zones else BULLETIN_FILES
    refuse_overwriting(options.inputs(), [out / name for name in names])
    if (options.zone_field and not options.zones) or (options.area_field and not options.areas):
        raise InputError(
            "--zone-field needs --zones, and --area-field needs --areas. Give those, or leave it out."
        )
    device = announced_device(options.device, progress)
    forecaster = Forecaster.load(options.model, device)
    forecaster = replace(forecaster, unit=options.unit or forecaster.unit)
    id_field = options.id_field
    ids = forecaster.ids
    years = parse_years(options.years, "--years") if options.years else None
    tables = read_tables(options.series, options.static, id_field=id_field, progress=progress)
    targets = forecaster.targets(tables, years, options.as_of, progress)

    areas = forecaster.areas
    if options.areas:
        areas = read_areas(
            options.areas, ids, id_field=id_field, area_field=options.area_field, progress=progress
        )
    polygons = None
    if options.zones:
        polygons = polygons_of(
            options.zones, ids, id_field=id_field, zone_field=options.zone_field, progress=progress
        )
    bulletin = bulletin_of(forecaster, targets, areas=areas, polygons=polygons, progress=progress)
    with staged(out, [LAYER_FILE]) as folder:
        write_bulletin(folder, bulletin)
        if options.zones:
            layers = {"predictions": bulletin.layer}
            write_layers(folder / LAYER_FILE, layers, styles_of(layers))
    rows = len(bulletin.predictions)
    predicted = f"Predicted {rows:,} yields for {', '.join(str(one.year) for one in bulletin.years)}."
    return {
        "summary": " ".join([predicted, *outlook(bulletin)]),
        "rows": rows,
        "years": as_json(bulletin.years),
    }
