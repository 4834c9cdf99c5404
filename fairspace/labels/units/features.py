"""The units of points and polygons."""

from __future__ import annotations

import numpy as np
import pandas as pd
import shapely

from ...fairness.overlay import distinct_rows
from ...io.labels import FeatureLabels
from ...io.values import is_blank
from ...legend import name_key
from ...space.grid import PixelGrid
from .grouping import NO_PAIRS, Grouping, Pieces, first_linked, group_pieces

# With no raster to say how fine places are, those this close are the same.
SAME_PLACE_METRES = 10
# Shapes a whole pixel apart do not touch, whatever reprojection has done to their last digits.
TOUCHING = 0.9


def group_features(labels: FeatureLabels, used: np.ndarray, on_raster: bool) -> Grouping:
    """The unit of every feature, numbered by its first row. Only the `used` rows are joined."""
    unit_of_feature = np.arange(labels.feature_count)
    groups = _group_numbers(labels.groups, labels.feature_count)[used]
    if labels.independent:
        unit_of_feature[used] = used[first_linked(len(used), _group_pairs(groups))]
        return Grouping(unit_of_feature)
    pixel_metres = labels.grid.pixel_metres or SAME_PLACE_METRES
    resolution = 1 if on_raster else min(SAME_PLACE_METRES / pixel_metres, 1)
    shapes = _in_pixels(labels.shapes[used], labels.grid)
    grouping = group_pieces(_pieces(shapes, labels.codes[used], groups, resolution), pixel_metres, resolution)
    unit_of_feature[used] = used[grouping.unit_of_piece]
    return Grouping(unit_of_feature, grouping.reach)


def _pieces(shapes: np.ndarray, classes: np.ndarray, groups: np.ndarray, resolution: float) -> Pieces:
    inner_points = shapely.point_on_surface(shapes)
    centres = shapely.get_coordinates(inner_points)
    pairs = _touching_pairs(shapes, TOUCHING * resolution)
    overlapping = shapely.contains(shapes[pairs], inner_points[pairs[:, ::-1]]).any(axis=1)
    same_pixel = _same_value_pairs(list(np.floor(centres / resolution).astype(np.int64).T))
    at_corner = _meet_at_corner(shapely.bounds(shapes), pairs, resolution)
    return Pieces(
        centres=centres,
        classes=classes,
        bound=np.vstack([same_pixel, pairs[overlapping], _group_pairs(groups)]),
        sides=pairs[~at_corner],
        corners=pairs[at_corner],
        grouped=groups >= 0,
    )


def _in_pixels(shapes: np.ndarray, grid: PixelGrid) -> np.ndarray:
    to_pixels = ~grid.transform
    moved: np.ndarray = shapely.transform(shapes, lambda points: np.column_stack(to_pixels @ tuple(points.T)))
    return moved


def _touching_pairs(shapes: np.ndarray, distance: float) -> np.ndarray:
    """Each polygon with what it touches. Points on neighbouring pixels are left to the test of nearness."""
    is_polygon = shapely.area(shapes) > 0
    polygons = np.flatnonzero(is_polygon)
    if not len(polygons):
        return NO_PAIRS
    margin = np.array([-distance, -distance, distance, distance])
    surroundings = shapely.box(*(shapely.bounds(shapes[polygons]) + margin).T)
    index, other = shapely.STRtree(shapes).query(surroundings)
    pairs = np.column_stack([polygons[index], other])
    pairs = pairs[(pairs[:, 0] < other) | ~is_polygon[other]]
    shapely.prepare(shapes)
    touching: np.ndarray = pairs[shapely.dwithin(shapes[pairs[:, 0]], shapes[pairs[:, 1]], distance)]
    return touching


def _meet_at_corner(bounds: np.ndarray, pairs: np.ndarray, resolution: float) -> np.ndarray:
    """Judged by the bounding boxes, which is enough for parcels on a lattice, where corners matter."""
    low = bounds[pairs, :2].max(axis=1)
    high = bounds[pairs, 2:].min(axis=1)
    return np.asarray((high - low).max(axis=1) < resolution / 2)


def _group_numbers(groups: pd.Series | None, count: int) -> np.ndarray:
    """From 0, and -1 for a feature with no group."""
    if groups is None:
        return np.full(count, -1)
    names = groups.mask(is_blank(groups)).map(lambda value: name_key(str(value)), na_action="ignore")
    return np.asarray(pd.factorize(names)[0])


def _group_pairs(groups: np.ndarray) -> np.ndarray:
    pairs: np.ndarray = _same_value_pairs([groups])[groups >= 0]
    return pairs


def _same_value_pairs(columns: list[np.ndarray]) -> np.ndarray:
    """Each row with the first that equals it."""
    first, combination = distinct_rows(columns)
    return np.column_stack([np.arange(len(combination)), first[combination]])
