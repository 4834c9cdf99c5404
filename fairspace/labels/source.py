"""Opens the user's labels, whether a raster, polygons or points."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from ..errors import InputError
from ..io.labels import ClassRaster, FeatureLabels, Labels
from ..io.legendtables import HEX_COLOUR
from ..io.recoding import Recoding
from ..io.spans import Spans, find_spans
from ..io.values import is_blank
from ..io.vectors import field_listing, field_of, grid_over, is_vector, read_layer
from ..legend import Legend
from ..options.labels import LabelSource
from ..options.samplefields import CLASSES, FOR_REFERENCE, PURPOSE, REFERENCE
from ..options.spec import flag
from ..progress import Progress
from ..space.grid import PixelGrid
from .classes import code_field, plan_recoding, raster_legend

# The parts of a feature are separate fields if they spread this far, or over this share of the layer.
WIDEST_FIELD_METRES = 3000
WIDEST_FIELD_SHARE = 1 / 4
FEWEST_IDENTIFIERS = 20


@dataclass(frozen=True)
class LabelLayer:
    """Vector labels as they are stored."""

    frame: gpd.GeoDataFrame
    class_field: str
    independent: bool  # Each feature was drawn on its own.
    legend: Legend  # The names and colours that it carries.


def open_labels(source: LabelSource, grid: PixelGrid, progress: Progress) -> Labels:
    """The labels on a grid, after the user's merges and omissions."""
    labels = read_labels(source, grid, progress)
    return recoded(labels, recoding_of(labels, source, progress))


def open_unmapped_labels(source: LabelSource, progress: Progress) -> FeatureLabels:
    """The same for features that come with no raster, each as a point inside it."""
    layer = read_label_layer(source)
    points = layer.frame.set_geometry(layer.frame.representative_point())
    labels = _feature_labels(replace(layer, frame=points), source, grid_over(points), progress)
    return replace(labels, codes=recoding_of(labels, source, progress)(labels.codes))


def read_labels(
    source: LabelSource, grid: PixelGrid, progress: Progress, independent: bool = False
) -> Labels:
    """The labels on a grid, with their classes as stored."""
    if not is_vector(source.path):
        return _raster_labels(source, grid, progress)
    layer = read_label_layer(source, independent)
    if (shapely.get_dimensions(layer.frame.geometry.to_numpy()) == 1).any():
        raise InputError(
            f"{source.path} holds lines. Labels must be polygons or points: buffer the lines first."
        )
    if not layer.independent:
        layer = replace(layer, frame=_field_by_field(layer.frame))
    return _feature_labels(layer, source, grid, progress)


def recoding_of(
    labels: Labels, source: LabelSource, progress: Progress, maps: Sequence[ClassRaster] = ()
) -> Recoding:
    rasters = [labels, *maps] if isinstance(labels, ClassRaster) else maps
    return plan_recoding(labels.legend, source.ignore, source.merge, rasters, progress)


def recoded(labels: Labels, recoding: Recoding) -> Labels:
    if isinstance(labels, FeatureLabels):
        return replace(labels, codes=recoding(labels.codes))
    labels.recoding = recoding
    return labels


def read_label_layer(source: LabelSource, independent: bool = False) -> LabelLayer:
    """A layer from `sample` or `suggest` needs no class field named."""
    frame = read_layer(source.path, source.crs)
    is_own = REFERENCE in frame and PURPOSE in frame
    class_field = source.class_field or (REFERENCE if is_own else None)
    if not class_field:
        raise InputError(
            f"{source.path} is a vector layer, so name its class field: one of {field_listing(frame)} (--class-field)."
        )
    values = field_of(frame, class_field, source.path)
    if is_blank(values).all():
        raise InputError(
            f"No point of {source.path} is labelled yet. Fill in its field {values.name} first."
            if is_own
            else f"The field {values.name} of {source.path} is empty. Its fields are {field_listing(frame)}."
        )
    if frame.is_empty.all():
        raise InputError(f"No feature of {source.path} has a geometry. Labels must be polygons or points.")
    is_sample = is_own and bool((frame[PURPOSE] == FOR_REFERENCE).all())
    legend = _listed_classes(frame, source.path) if is_own and values.name == REFERENCE else Legend()
    return LabelLayer(frame, str(values.name), independent or is_sample, legend)


def _listed_classes(frame: pd.DataFrame, path: str) -> Legend:
    """Those that a layer of points to label offers."""
    lists = frame[CLASSES][~is_blank(frame[CLASSES])] if CLASSES in frame else ()
    try:
        rows = [
            (int(code), str(name), str(colour)) for text in lists for code, name, colour in json.loads(text)
        ]
    except (ValueError, TypeError) as error:
        raise InputError(
            f"The field {CLASSES} of {path} is no longer a list of classes. Clear it."
        ) from error
    names = {code: name for code, name, _ in rows if name != str(code)}
    return Legend((), names, {code: colour for code, _, colour in rows if HEX_COLOUR.fullmatch(colour)})


def groups_of(frame: pd.DataFrame, source: LabelSource) -> pd.Series | None:
    if not source.group_field:
        return None
    groups = field_of(frame, source.group_field, source.path)
    if is_blank(groups).all():
        raise InputError(
            f"The field {groups.name} of {source.path} is empty. Give --group-field one that identifies each field."
        )
    return groups


def spans_of(labels: FeatureLabels, source: LabelSource, progress: Progress) -> Spans | None:
    spans = find_spans(labels.frame, source.path, source.start_field, source.end_field)
    if spans and not source.start_field:
        progress.say(f"Took {spans.fields} as the dates for which each label holds.")
    return spans


def _raster_labels(source: LabelSource, grid: PixelGrid, progress: Progress) -> ClassRaster:
    raster = ClassRaster(source.path, grid)
    for_layers = {
        "class_field": source.class_field,
        "group_field": source.group_field,
        "start_field": source.start_field,
        "end_field": source.end_field,
        "labels_crs": source.crs,
    }
    if given := [name for name, value in for_layers.items() if value]:
        raise InputError(
            f"{flag(given[0])} is for points and polygons, but the labels {source.path} are a raster. Leave it out."
        )
    if raster.footprint is None:
        raise InputError(
            f"The labels {source.path} do not overlap the raster. Check both CRSs, and the area."
        )
    raster.legend = raster_legend(raster, source.legend, progress)
    return raster


def _feature_labels(
    layer: LabelLayer, source: LabelSource, grid: PixelGrid, progress: Progress
) -> FeatureLabels:
    named = f"the field {layer.class_field} of {source.path}"
    coded = code_field(layer.frame[layer.class_field], layer.legend, source.legend, named, progress)
    if (
        len(coded.legend) == len(layer.frame) >= FEWEST_IDENTIFIERS
        and not coded.legend.names.keys() - coded.made_up
    ):
        raise InputError(
            f"Each of the {len(layer.frame)} features has a value of its own in {named}, so it is an identifier. "
            f"Give --class-field the field of classes: one of {field_listing(layer.frame)}."
        )
    return FeatureLabels(
        source=source.path,
        frame=layer.frame,
        codes=coded.codes,
        legend=coded.legend,
        grid=grid,
        made_up=coded.made_up,
        groups=groups_of(layer.frame, source),
        independent=layer.independent,
    )


def _field_by_field(frame: gpd.GeoDataFrame) -> gpd.GeoDataFrame:
    """A layer dissolved by class has features of many parts, and the parts are the real fields."""
    shapes = frame.geometry.to_numpy()
    counts = shapely.get_num_geometries(shapes)
    if counts.max() < 2:
        return frame
    grid = grid_over(frame)
    west, south, east, north = shapely.bounds(shapes).T
    spread = np.maximum(east - west, north - south) / abs(grid.transform.a)
    is_wide = (spread > WIDEST_FIELD_SHARE * max(grid.shape)) | (
        spread * grid.pixel_metres > WIDEST_FIELD_METRES
    )
    dissolved = is_wide & (counts > 1)
    parted = pd.concat([frame[~dissolved], frame[dissolved].explode()])
    return parted.sort_index(kind="stable").reset_index(drop=True)
