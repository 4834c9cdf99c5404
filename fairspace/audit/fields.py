"""Compares a prediction field with a truth field. Each feature is one sample, at a point inside it."""

from __future__ import annotations

from dataclasses import replace

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from rasterio.windows import Window

from ..assess.assessment import Assessment, class_score
from ..assess.counting import BASE, MODEL
from ..assess.partitionings import PartitioningSet
from ..errors import InputError
from ..fairness.overlay import Overlay
from ..fairness.scores import Rmse
from ..fairness.tally import Tally, Units
from ..io.classes import Recoding, code_values
from ..io.values import is_blank, numbers
from ..io.vectors import field_listing, field_of, grid_over, read_layer
from ..io.zones import read_zones
from ..legend import MOST_CLASSES, Legend
from ..options.audit import AuditOptions
from ..progress import Progress
from ..sampling.design import design_of_fields
from ..space.blocks import feature_block_size
from .classmatch import check_codes_agree

TRUTH = "truth"


def audit_fields(options: AuditOptions, progress: Progress) -> Assessment:
    source = options.labels
    frame = read_layer(source, options.labels_crs)
    if not options.class_field:
        raise InputError(
            f"Name the field of {source} that holds the truth (--class-field): one of {field_listing(frame)}."
        )
    names = {TRUTH: options.class_field, MODEL: options.predicted_field, BASE: options.base_field}
    values, legend = _read_values(
        {key: field_of(frame, name, source) for key, name in names.items() if name}, options
    )
    usable = ~np.isnan(sum(values.values())) & ~frame.is_empty.to_numpy()
    if not usable.any():
        raise InputError(
            f"No feature of {source} has a geometry, a true value and a prediction. Check the fields."
        )
    if not usable.all():
        progress.say(
            f"Left out {(~usable).sum():,} features that lack a geometry, a true value or a prediction."
        )
    frame, values = frame[usable], {name: column[usable] for name, column in values.items()}
    if legend:
        values, legend = (
            {name: v.astype(np.int32) for name, v in values.items()},
            legend.only(np.unique(list(values.values()))),
        )

    grid, points = grid_over(frame), shapely.point_on_surface(frame.geometry.to_numpy())
    partitionings = PartitioningSet.of(
        read_zones(options.zones, grid),
        options.grids,
        grid,
        Window(0, 0, grid.width, grid.height),
        len(frame),
    )
    table = np.column_stack([partitioning.locate(points) for partitioning in partitionings.reported])
    overlay, (atoms,) = Overlay.join([table], [len(one) for one in partitionings.reported])
    truth, ones = values.pop(TRUTH), np.ones(len(frame), np.int32)
    tallies = {
        name: Tally(np.arange(len(frame)), atoms, truth, predicted, ones)
        for name, predicted in values.items()
    }
    for name, tally in tallies.items() if legend else ():
        check_codes_agree(tally, legend, f"the field {names[name]}", f"the field {names[TRUTH]}", progress)
    rows, columns = grid.pixels(*shapely.get_coordinates(points).T)
    block = max(feature_block_size(rows, columns), 8)
    assessment = Assessment(
        partitionings,
        overlay,
        tallies,
        grid.coarsen(block),
        Units(rows // block, columns // block, ones * 1.0, ones * 0),
        "features",
        class_score(options.score, legend) if legend else Rmse(),
        legend,
        options.seed,
    )
    assessment = _with_areas(assessment, frame, table) if legend else assessment
    return design_of_fields(assessment, frame=frame, stated=options.stated_design(), progress=progress)


def _read_values(fields: dict[str, pd.Series], options: AuditOptions) -> tuple[dict[str, np.ndarray], Legend]:
    """Numbers with an empty legend, or class codes."""
    stacked, score = pd.concat(fields.values(), ignore_index=True), options.score.strip().lower()
    given = stacked[~is_blank(stacked)].astype(str)
    numeric = given.str.fullmatch(r"[-+]?[\d.,\s]+([eE][-+]?\d+)?").all()
    if score == "rmse" or (score == "auto" and numeric):
        values = {name: numbers(column, options.labels) for name, column in fields.items()}
        distinct = np.unique(np.nan_to_num(list(values.values())))
        if score == "rmse" or (distinct != np.rint(distinct)).any() or len(distinct) > MOST_CLASSES:
            return values, Legend()
        if len(distinct) > 30 and np.mean(values[TRUTH] == values[MODEL]) < 0.2:
            raise InputError(
                f"The fields of {options.labels} hold {len(distinct)} different whole numbers that seldom agree, so they "
                "may be amounts or classes. Say which, with --score rmse or --score f1."
            )
    codes, legend = code_values(stacked, f"The fields of {options.labels}")
    recoding = Recoding.parse(legend, options.ignore, options.merge)
    columns = zip(fields, codes.reshape(len(fields), -1))
    return {
        name: (recoding if name == TRUTH else recoding.merges_only())(column) for name, column in columns
    }, legend


def _with_areas(assessment: Assessment, frame: gpd.GeoDataFrame, table: np.ndarray) -> Assessment:
    """Polygons are a census of their own area."""
    if frame.crs is None or not (shapely.area(frame.geometry.to_numpy()) > 0).all():
        return assessment
    hectares = frame.to_crs("EPSG:6933").area.to_numpy() / 1e4  # An equal-area projection of the whole Earth.
    codes = assessment.tallies[MODEL].predicted
    mapped = pd.concat(
        pd.DataFrame(
            {"partitioning": number, "partition": table[:, number], "code": codes, "hectares": hectares}
        )
        for number in range(assessment.partitionings.with_areas)
    )
    return replace(assessment, mapped=mapped, sample_hectares=hectares)
