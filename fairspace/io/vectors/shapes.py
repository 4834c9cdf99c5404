"""Repairs shapes, and brings them onto a grid of pixels."""

from __future__ import annotations

import geopandas as gpd
import numpy as np
import pyproj
import shapely
from pyproj.exceptions import ProjError
from rasterio.crs import CRS

from ...errors import InputError
from ...space.grid import PixelGrid
from ...space.longitudes import TURN, unbroken

EMPTY = shapely.Polygon()
# The outline of a wider grid may leave the Earth, and says little of what lies inside it.
WIDEST_LOCAL_METRES = 5e6
MARGIN_DEGREES = 0.5


def repaired(shapes: np.ndarray) -> np.ndarray:
    """Valid shapes. Parts of one multipolygon that overlap are united, and missing shapes become empty."""
    shapes = np.where(shapely.is_missing(shapes), EMPTY, shapes)
    broken = ~shapely.is_valid(shapes)
    shapes[broken] = shapely.make_valid(shapes[broken], method="structure", keep_collapsed=False)
    return shapes


def without_collections(shapes: np.ndarray) -> np.ndarray:
    """Of a mixed collection, such as a field with the pin of its label, only the parts of the highest dimension."""
    shapes = shapes.copy()
    is_collection = shapely.get_type_id(shapes) == shapely.GeometryType.GEOMETRYCOLLECTION
    for index in np.flatnonzero(is_collection):
        parts = repaired(shapely.get_parts(shapely.get_parts(shapes[index])))
        highest = parts[shapely.get_dimensions(parts) == shapely.get_dimensions(shapes[index])]
        shapes[index] = shapely.union_all(highest) if len(highest) else EMPTY
    return shapes


def shapes_on(frame: gpd.GeoDataFrame, grid: PixelGrid, source: str) -> np.ndarray:
    """The layer's shapes in the grid's CRS and longitudes. Those far from it, which may not project, become empty."""
    if (frame.crs is None) != (grid.crs is None):
        lacking = f"{source} has no CRS" if grid.crs else f"{source} has a CRS but the raster has none"
        raise InputError(
            f"{lacking}, so they cannot be matched. Assign one in QGIS, or restore the .prj file."
        )
    shapes: np.ndarray = frame.geometry.to_numpy().copy()
    if grid.crs is None or frame.crs.equals(grid.crs, ignore_axis_order=True):
        return grid.wrap(shapes)
    try:
        shapes[_far_from(grid, frame)] = EMPTY
        projected = gpd.GeoSeries(shapes, crs=frame.crs).to_crs(grid.crs).to_numpy()
    except ProjError as error:
        raise InputError(
            f"The CRS of {source}, {frame.crs.name}, cannot be turned into that of the other data. "
            "Assign the right one to each in QGIS."
        ) from error
    projected = np.where(np.isfinite(shapely.bounds(projected)).all(axis=1), projected, EMPTY)
    return grid.wrap(repaired(unbroken(projected) if grid.is_in_degrees else projected))


def _far_from(grid: PixelGrid, frame: gpd.GeoDataFrame) -> np.ndarray:
    """A local projection folds the far side of the Earth back onto its own area."""
    crs = pyproj.CRS(grid.crs)
    extent = grid.outline.length / 4 * crs.axis_info[0].unit_conversion_factor
    if not crs.is_projected or extent > WIDEST_LOCAL_METRES:
        return np.zeros(len(frame), bool)
    to_degrees = pyproj.Transformer.from_crs(crs, "EPSG:4326", always_xy=True)
    west, south, east, north = to_degrees.transform_bounds(*grid.outline.bounds)
    if not np.isfinite([west, south, east, north]).all():
        return np.zeros(len(frame), bool)
    if east < west:
        east += TURN
    left, bottom, right, top = _bounds_in_degrees(frame)
    with np.errstate(invalid="ignore"):
        # A box's sides bend in degrees, the more the longer they are.
        margin = MARGIN_DEGREES + np.maximum(right - left, top - bottom) / 2
        apart = np.abs(((left + right) / 2 - (west + east) / 2 + TURN / 2) % TURN - TURN / 2)
        far: np.ndarray = apart > (right - left + east - west) / 2 + margin
        return far | (bottom > north + margin) | (top < south - margin)


def _bounds_in_degrees(frame: gpd.GeoDataFrame) -> np.ndarray:
    """Four rows, with the bounds of the corners of each shape's box."""
    bounds: np.ndarray = shapely.bounds(frame.geometry.to_numpy()).T
    if frame.crs.is_geographic and frame.crs.prime_meridian.longitude == 0:
        return bounds
    to_degrees = pyproj.Transformer.from_crs(frame.crs, "EPSG:4326", always_xy=True)
    x, y = to_degrees.transform(bounds[[0, 0, 2, 2]], bounds[[1, 3, 1, 3]])
    return np.array([x.min(axis=0), y.min(axis=0), x.max(axis=0), y.max(axis=0)])


def grid_over(frame: gpd.GeoDataFrame) -> PixelGrid:
    """Pixels over a layer that comes with no raster."""
    return PixelGrid.over(frame.total_bounds, CRS.from_wkt(frame.crs.to_wkt()) if frame.crs else None)


def in_metres(frame: gpd.GeoDataFrame) -> gpd.GeoDataFrame:
    """A layer in degrees, projected about its own middle so that distances compare. Any other is left as it is."""
    if not (frame.crs and frame.crs.is_geographic):
        return frame
    return frame.to_crs(local_crs(frame.geometry))


def local_crs(shapes: gpd.GeoSeries) -> pyproj.CRS:
    """The UTM zone at the middle of the shapes or, if they are too wide for one, an equal-area projection there."""
    in_degrees = unbroken(shapes.envelope.to_crs("EPSG:4326").to_numpy())
    west, south, east, north = shapely.total_bounds(in_degrees)
    longitude = ((west + east) / 2 + TURN / 2) % TURN - TURN / 2
    latitude = (south + north) / 2
    if east - west > 30 or abs(latitude) > 80:
        return pyproj.CRS(proj="laea", lat_0=round(latitude), lon_0=round(longitude), datum="WGS84")
    zone = int((longitude + TURN / 2) // 6) + 1
    return pyproj.CRS.from_epsg((32600 if latitude >= 0 else 32700) + zone)
