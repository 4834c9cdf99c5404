"""Compares a prediction field with a truth field. Each feature is one sample, at a point inside it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from ..assess.assessment import Assessment, class_score
from ..assess.counting import MODEL
from ..assess.partitionings import PartitioningSet
from ..errors import InputError
from ..fairness.overlay import Overlay
from ..fairness.scores import Rmse
from ..fairness.tally import Tally
from ..io.labels import FeatureLabels
from ..io.vectors import field_of, grid_over, is_vector
from ..io.zones import read_zones
from ..labels.inventory import inventory_of_points
from ..labels.layers import LabelLayer, groups_of, read_label_layer
from ..labels.marks import without_training_rows
from ..labels.source import spans_of
from ..legend import Legend
from ..options.labels import LabelSource
from ..progress import Progress
from .classmatch import check_codes_agree
from .fieldvalues import TRUTH, FieldValues, read_values

EQUAL_AREA = "EPSG:6933"  # Of the whole Earth.


@dataclass(frozen=True)
class CountedFields:
    """Predictions counted against the truth, before any sampling design is applied."""

    assessment: Assessment
    frame: gpd.GeoDataFrame  # The scored features: one for each row of a tally, in order.


def count_fields(
    source: LabelSource,
    *,
    fields: Mapping[str, str],
    zones: Sequence[str],
    grids: str,
    score: str,
    seed: int,
    independent: bool,
    progress: Progress,
) -> CountedFields:
    """`fields` has the field of MODEL, and maybe of BASE. `independent` says that each feature was drawn on its own."""
    layer = _read_layer(source, independent)
    layer = replace(layer, frame=without_training_rows(layer.frame, fields.values(), source.path, progress))
    cells = _cells(layer, fields, source.path)
    values = read_values(cells, layer.legend, source, score, progress)
    frame, values = _usable(layer.frame, values, source.path, progress)
    legend = values.legend or Legend()
    truth = values.columns[TRUTH]
    labels = FeatureLabels(
        source=source.path,
        frame=frame,
        codes=truth,
        legend=legend,
        grid=grid_over(frame),
        groups=groups_of(frame, source),
        independent=layer.independent,
    )
    _report_years(labels, source, progress)
    points = shapely.point_on_surface(labels.shapes)
    inventory = inventory_of_points(labels, points)
    inventory.report(progress)

    zone_layers = read_zones(zones, labels.grid)
    partitionings = PartitioningSet.of(zone_layers, grids, labels.grid, inventory.box, inventory.unit_count)
    table = np.column_stack([partitioning.locate(points) for partitioning in partitionings.reported])
    overlay, (atoms,) = Overlay.join([table], [len(one) for one in partitionings.reported])
    unit = np.asarray(inventory.layout.of_feature)
    tallies = {
        name: Tally(
            unit=unit, atom=atoms, truth=truth, predicted=predicted, count=np.ones(len(frame), np.int32)
        )
        for name, predicted in values.columns.items()
        if name != TRUTH
    }
    for name, tally in tallies.items() if legend else ():
        check_codes_agree(
            tally, legend, f"the field {cells[name].name}", f"the field {layer.class_field}", progress
        )
    lattice, units = inventory.lattice()
    assessment = Assessment(
        partitionings=partitionings,
        overlay=overlay,
        tallies=tallies,
        lattice=lattice,
        units=units,
        unit_name="features" if inventory.unit_count == len(frame) else "groups of features",
        score=class_score(score, legend) if legend else Rmse(),
        legend=legend,
        seed=seed,
    )
    return CountedFields(_with_areas(assessment, frame, table) if legend else assessment, frame)


def _read_layer(source: LabelSource, independent: bool) -> LabelLayer:
    if not is_vector(source.path) and Path(source.path).exists():
        raise InputError(
            f"--predicted-field needs points or polygons, and {source.path} holds none. For a raster, give --map."
        )
    return read_label_layer(source, independent)


def _cells(layer: LabelLayer, fields: Mapping[str, str], path: str) -> dict[str, pd.Series]:
    predictions = {name: field_of(layer.frame, field, path) for name, field in fields.items() if field}
    if any(cells.name == layer.class_field for cells in predictions.values()):
        raise InputError(
            f"The field {layer.class_field} of {path} is given as both the truth and a prediction. Name two fields."
        )
    return {TRUTH: layer.frame[layer.class_field], **predictions}


def _usable(
    frame: gpd.GeoDataFrame, values: FieldValues, path: str, progress: Progress
) -> tuple[gpd.GeoDataFrame, FieldValues]:
    """The features that have all that a score needs, with their values and the classes among those."""
    usable = ~np.isnan(sum(values.columns.values())) & ~frame.is_empty.to_numpy()
    if not usable.any():
        raise InputError(
            f"No feature of {path} has a geometry, a true value and a prediction. Check the fields."
        )
    if not usable.all():
        progress.say(
            f"Left out {(~usable).sum():,} features that lack a geometry, a true value or a prediction."
        )
    columns = {name: column[usable] for name, column in values.columns.items()}
    if values.legend is None:
        return frame[usable], FieldValues(columns, None)
    codes = {name: column.astype(np.int32) for name, column in columns.items()}
    return frame[usable], FieldValues(codes, values.legend.only(np.unique(list(codes.values()))))


def _report_years(labels: FeatureLabels, source: LabelSource, progress: Progress) -> None:
    """Each feature has a prediction of its own, so all years can be scored."""
    spans = spans_of(labels, source, progress)
    years = spans.years_of(np.arange(labels.feature_count)) if spans else []
    if len(years) > 1:
        progress.say(
            f"The features are of {len(years)} years, scored together. Those of one place are one unit."
        )


def _with_areas(assessment: Assessment, frame: gpd.GeoDataFrame, table: np.ndarray) -> Assessment:
    """Polygons are a census of their own area."""
    if frame.crs is None or not (shapely.area(frame.geometry.to_numpy()) > 0).all():
        return assessment
    hectares = frame.to_crs(EQUAL_AREA).area.to_numpy() / 1e4
    codes = assessment.tallies[MODEL].predicted
    mapped = pd.concat(
        pd.DataFrame(
            {"partitioning": number, "partition": table[:, number], "code": codes, "hectares": hectares}
        )
        for number in range(assessment.partitionings.with_areas)
    )
    return replace(assessment, mapped=mapped, sample_hectares=hectares)
