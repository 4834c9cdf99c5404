"""Opens the user's labels, whether a raster, polygons or points."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import shapely

from ..errors import InputError
from ..io.labels import ClassRaster, FeatureLabels, Labels
from ..io.recoding import Recoding
from ..io.spans import Spans, find_spans
from ..io.vectors import field_listing, grid_over, is_vector
from ..options.labels import LabelSource
from ..options.spec import flag
from ..progress import Progress
from ..space.grid import PixelGrid
from .classes import code_field, plan_recoding, raster_legend
from .layers import LabelLayer, chosen_for_training, field_by_field, groups_of, read_label_layer
from .more import with_more

FEWEST_IDENTIFIERS = 30


def open_labels(source: LabelSource, grid: PixelGrid, progress: Progress) -> Labels:
    """The labels on a grid, after the user's merges and omissions."""
    labels = read_labels(source, grid, progress)
    for path in source.more:
        labels = with_more(labels, read_labels(LabelSource(path), grid, progress), progress)
    return recoded(labels, recoding_of(labels, source, progress))


def open_unmapped_labels(source: LabelSource, progress: Progress) -> FeatureLabels:
    """The same for features that come with no raster, each as a point inside it."""
    if source.more:
        raise InputError("--more-labels needs imagery (--image). Put all the series in one layer.")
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
        layer = replace(layer, frame=field_by_field(layer.frame))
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
    named = f"{source.path} (field {layer.class_field})"
    coded = code_field(layer.frame[layer.class_field], layer.legend, source.legend, named, progress)
    if len(coded.legend) == len(layer.frame) >= FEWEST_IDENTIFIERS:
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
        untested=chosen_for_training(layer.frame),
    )
