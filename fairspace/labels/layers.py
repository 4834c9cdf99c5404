"""Reads a layer of labels, and the fields that say what its features are."""

from __future__ import annotations

import json
from dataclasses import dataclass

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from ..errors import InputError
from ..io.legendtables import HEX_COLOUR
from ..io.values import is_blank
from ..io.vectors import field_listing, field_of, grid_over, read_layer
from ..legend import Legend
from ..options.labels import LabelSource
from ..options.samplefields import CLASSES, FOR_REFERENCE, FOR_TRAINING, PURPOSE, REFERENCE

# The parts of a feature are separate fields if they spread this far, or over this share of the layer.
WIDEST_FIELD_METRES = 3000
WIDEST_FIELD_SHARE = 1 / 4


@dataclass(frozen=True)
class LabelLayer:
    """Vector labels as they are stored."""

    frame: gpd.GeoDataFrame
    class_field: str
    independent: bool  # Each feature was drawn on its own.
    legend: Legend  # The names and colours that it carries.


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


def chosen_for_training(frame: pd.DataFrame) -> np.ndarray:
    """Which features come from `suggest`."""
    if REFERENCE not in frame or PURPOSE not in frame:
        return np.zeros(len(frame), bool)
    return np.asarray(frame[PURPOSE].isin([FOR_TRAINING]))


def field_by_field(frame: gpd.GeoDataFrame) -> gpd.GeoDataFrame:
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
