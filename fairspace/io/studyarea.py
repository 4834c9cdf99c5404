"""Reads the area that is to be partitioned, from a layer or a raster."""

from __future__ import annotations

import geopandas as gpd
import numpy as np
import shapely
from rasterio import features

from ..errors import InputError
from ..notes import note
from ..space.cells import StudyArea
from .rasters import Raster
from .vectors import grid_over, is_vector, read_layer
from .vectors.shapes import local_crs

# A raster's valid pixels are looked at with no more than this many across.
COARSE_SIDE = 1024
MOST_DISTORTION = 0.02


def read_study_area(source: str, clip: bool, with_points: bool, in_metres: bool) -> StudyArea:
    """Its bounding box or, with `clip`, its own outline. `in_metres` asks for a CRS whose unit is a true length."""
    if is_vector(source):
        layer = read_layer(source)
        shapes = layer.geometry[~layer.is_empty]
        points = shapes.representative_point()
    else:
        shapes, points = _raster_area(source, clip, with_points)
    if in_metres and shapes.crs is None:
        note(f"{source} has no CRS, so its unit is taken to be the metre.")
    elif in_metres and _distorts(shapes):
        crs = local_crs(shapes)
        # Extra vertices keep the outlines in place.
        shapes = shapes.segmentize(shapely.length(shapes.to_numpy()).max() / 100 or 1).to_crs(crs)
        points = points.to_crs(crs)
    outline = _outline(shapes.to_numpy()) if clip else shapely.box(*shapes.total_bounds)
    if not 0 < outline.area < np.inf:
        raise InputError(f"The study area {source} has no extent. Give a layer that covers an area.")
    shapely.prepare(outline)
    return StudyArea(outline, points=shapely.get_coordinates(points.to_numpy()), crs=shapes.crs)


def _outline(shapes: np.ndarray) -> shapely.Geometry:
    if shapely.area(shapes).all():
        return shapely.union_all(shapes)
    return shapely.convex_hull(shapely.geometrycollections(shapes))


def _distorts(shapes: gpd.GeoSeries) -> bool:
    """Whether a map unit is no fixed length on the ground, as with degrees and Web Mercator."""
    if shapes.crs.is_geographic:
        return True
    grid = grid_over(shapes)
    nominal_metres = grid.transform.a * shapes.crs.axis_info[0].unit_conversion_factor
    return bool(abs(grid.pixel_metres / nominal_metres - 1) > MOST_DISTORTION)


def _raster_area(source: str, clip: bool, with_points: bool) -> tuple[gpd.GeoSeries, gpd.GeoSeries]:
    """The raster's outline or, where they are asked for, its valid pixels seen at a coarser size."""
    raster = Raster(source)
    grid = raster.grid
    shapes = [grid.outline]
    points = []
    if clip or with_points:
        coarse = grid.coarsen(-(-max(grid.shape) // COARSE_SIDE))
        raster.indexes = raster.indexes[:1]
        [window] = coarse.windows(COARSE_SIDE)
        valid = ~np.isnan(raster.align(coarse).read(window)[0])
        if not valid.any():
            raise InputError(f"The study area {source} has no valid pixel. Check its nodata value.")
        points = [shapely.multipoints(np.column_stack(coarse.centres(*np.nonzero(valid))))]
    if clip:
        outlines = features.shapes(valid.astype(np.uint8), valid, transform=coarse.transform)
        shapes = [shapely.geometry.shape(outline) for outline, _ in outlines]
    return gpd.GeoSeries(shapes, crs=grid.crs), gpd.GeoSeries(points, crs=grid.crs)
