"""Reads vector layers and their fields."""

from __future__ import annotations

import warnings
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import pyogrio
import shapely
from pyogrio.errors import DataLayerError, DataSourceError
from pyproj.exceptions import CRSError
from rasterio.crs import CRS
from rasterio.warp import transform_bounds

from ..errors import InputError
from ..space.grid import PixelGrid
from .tables import TABLE_SUFFIXES, column_named, read_table
from .values import numbers

COORDINATE_COLUMNS = (("longitude", "latitude"), ("lon", "lat"), ("long", "lat"), ("lng", "lat"))
PLANE_COLUMNS = (("x", "y"), ("easting", "northing"))


def is_vector(source: str) -> bool:
    path = source.partition("|")[0]
    try:
        return path.lower().endswith(TABLE_SUFFIXES) or len(pyogrio.list_layers(path)) > 0
    except DataSourceError:
        return False


def read_layer(source: str, crs: str | None = None) -> gpd.GeoDataFrame:
    """A layer, named as `file.gpkg|layername=counties` where the file has several, with valid geometry."""
    path, _, layer = source.partition("|layername=")
    if path.lower().endswith(TABLE_SUFFIXES):
        return _points_of_table(path, crs)
    try:
        spatial = [name for name, kind in pyogrio.list_layers(path) if kind]
        if not layer and len(spatial) != 1:
            raise InputError(
                f'{path} holds the layers {", ".join(spatial)}. Name one, as "{path}|layername={spatial[0]}".'
                if spatial
                else f"{path} has no geometry. Give a layer of polygons or points."
            )
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Measured .M. geometry")
            frame = pyogrio.read_dataframe(path, layer=layer or spatial[0], force_2d=True, on_invalid="fix")
    except (DataSourceError, DataLayerError) as error:
        hint = "Check the path and the layer's name." if Path(path).exists() else "Check the path."
        raise InputError(f"Cannot open the layer {source}: {error}. {hint}") from error
    if frame.empty:
        raise InputError(f"{source} has no features. If it is filtered or a selection, widen that.")
    return frame.set_geometry(repaired(frame.geometry.to_numpy()), crs=frame.crs)


def read_rows(source: str, crs: str | None = None) -> pd.DataFrame:
    """Every row of a table or layer: a GeoDataFrame if the rows have places, and a DataFrame if not."""
    try:
        return read_layer(source, crs)
    except InputError:
        return read_table(source) if source.lower().endswith(TABLE_SUFFIXES) else read_attributes(source)


def read_attributes(source: str) -> pd.DataFrame:
    path, _, layer = source.partition("|layername=")
    try:
        return pyogrio.read_dataframe(path, layer=layer or None, read_geometry=False)
    except (DataSourceError, DataLayerError) as error:
        raise InputError(
            f"Cannot open the table {source}: {error}. Give a CSV, an Excel file or a layer."
        ) from error


def repaired(shapes: np.ndarray) -> np.ndarray:
    """Valid shapes. Parts of one multipolygon that overlap are united, and missing shapes become empty."""
    shapes = np.where(shapely.is_missing(shapes), shapely.Polygon(), shapes)
    broken = ~shapely.is_valid(shapes)
    shapes[broken] = shapely.make_valid(shapes[broken], method="structure", keep_collapsed=False)
    return shapes


def shapes_on(frame: gpd.GeoDataFrame, grid: PixelGrid, source: str) -> np.ndarray:
    """The layer's shapes in the grid's CRS. Those far from it, which may not project, become empty."""
    if (frame.crs is None) != (grid.crs is None):
        lacking = f"{source} has no CRS" if grid.crs else f"{source} has a CRS but the raster has none"
        raise InputError(
            f"{lacking}, so they cannot be matched. Assign one in QGIS, or restore the .prj file."
        )
    shapes: np.ndarray = frame.geometry.to_numpy().copy()
    if grid.crs is None or frame.crs.equals(grid.crs, ignore_axis_order=True):
        return shapes
    west, south, east, north = transform_bounds(
        grid.crs, frame.crs, *grid.outline.buffer(grid.outline.length / 100).bounds
    )
    left, bottom, right, top = shapely.bounds(shapes).T
    across = (right >= west) & (left <= east) if west <= east else (right >= west) | (left <= east)
    shapes[~(across & (top >= south) & (bottom <= north))] = shapely.Polygon()
    projected = gpd.GeoSeries(shapes, crs=frame.crs).to_crs(grid.crs).to_numpy()
    unprojectable = ~np.isfinite(shapely.bounds(projected)).all(1)
    return repaired(np.where(unprojectable, shapely.Polygon(), projected))


def grid_over(frame: gpd.GeoDataFrame) -> PixelGrid:
    """Pixels over a layer that comes with no raster."""
    return PixelGrid.over(frame.total_bounds, CRS.from_wkt(frame.crs.to_wkt()) if frame.crs else None)


def field_of(frame: pd.DataFrame, name: str, source: str) -> pd.Series:
    column = column_named(frame, name)
    if column is None:
        raise InputError(f"{source} has no field {name!r}. Its fields are {field_listing(frame)}.")
    return frame[column]


def field_listing(frame: pd.DataFrame) -> str:
    names = [str(name) for name in frame.columns if name != "geometry"]
    return ", ".join(names[:25]) + (", ..." if len(names) > 25 else "") or "none"


def _points_of_table(path: str, crs: str | None) -> gpd.GeoDataFrame:
    table = read_table(path)
    for names in (*PLANE_COLUMNS * bool(crs), *COORDINATE_COLUMNS, *PLANE_COLUMNS):
        x, y = (column_named(table, name) for name in names)
        if x and y:
            break
    else:
        raise InputError(
            f"{path} needs columns named longitude and latitude, or x and y; it has {field_listing(table)}."
        )
    if names in PLANE_COLUMNS and not crs:
        raise InputError(f"{path} has {x} and {y} columns but no CRS. Name it, as --labels-crs EPSG:32614.")
    coordinates = np.column_stack([numbers(table[axis], path) for axis in (x, y)])
    points = np.where(
        np.isnan(coordinates).any(1), shapely.Point(), shapely.points(np.nan_to_num(coordinates))
    )
    try:
        return gpd.GeoDataFrame(table, geometry=points, crs=crs or "EPSG:4326")
    except CRSError as error:
        raise InputError(f"--labels-crs is {crs!r}, which names no CRS. Write it as EPSG:32614.") from error
