"""Any table or vector file, as features with valid shapes and a settled CRS."""

from __future__ import annotations

import re

import geopandas as gpd
import numpy as np
import pandas as pd
import pyogrio
import pyproj
import shapely
from pyogrio.errors import DataSourceError

from ...errors import InputError
from ...notes import note
from ...space.longitudes import unbroken
from ..tables import is_table, read_measurements, read_table
from .crs import WGS84, CrsOption, parse_crs
from .fields import field_listing
from .files import gdal_path, read_file
from .places import Places, find_places, names_coordinate
from .shapes import repaired, without_collections

# Formats that never hold a raster, so that a damaged file is still blamed as a layer.
VECTOR_SUFFIXES = (".shp", ".dbf", ".geojson", ".json", ".geojsonl", ".kml", ".gml", ".gpx", ".fgb", ".tab")
# A table of series has hundreds of such columns, and reading them as text would be slow.
SERIES_COLUMN = re.compile(r"t\d+[_ ].+|.*(?:19|20)\d\d[-_]?\d\d[-_]?\d\d.*", re.IGNORECASE)


def is_vector(source: str) -> bool:
    path = source.partition("|")[0]
    if is_table(path) or path.lower().endswith(VECTOR_SUFFIXES) or "|layername=" in source:
        return True
    try:
        return len(pyogrio.list_layers(gdal_path(path))) > 0
    except DataSourceError as error:
        return "database disk image is malformed" in str(error)  # A GeoPackage that is cut short.


def read_layer(source: str, crs: str | None = None) -> gpd.GeoDataFrame:
    """A layer, named as `file.gpkg|layername=counties` where the file has several, or a table with places.

    `crs` is for one that states none.
    """
    frame = _read(source, CrsOption.parse(crs, "--labels-crs"), need_places=True)
    if not isinstance(frame, gpd.GeoDataFrame):
        raise InputError(
            f"{source} has no geometry. It needs columns named longitude and latitude, x and y, .geo or WKT; "
            f"it has {field_listing(frame)}."
        )
    if frame.is_empty.all():
        raise InputError(f"No feature of {source} has a geometry. Export it again, with its shapes.")
    return frame


def read_rows(source: str, crs: str | None = None, crs_flag: str = "--labels-crs") -> pd.DataFrame:
    """Every row of a table or layer: a GeoDataFrame if the rows have places, and a DataFrame if not."""
    return _read(source, CrsOption.parse(crs, crs_flag), need_places=False)


def read_attributes(source: str) -> pd.DataFrame:
    """The fields of a table or layer."""
    if is_table(source):
        return read_table(source)
    frame = read_file(source, need_geometry=False)
    return pd.DataFrame(frame.drop(columns="geometry", errors="ignore"))


def _read(source: str, given: CrsOption, need_places: bool) -> pd.DataFrame:
    if is_table(source):
        frame = read_measurements(source, _is_measure, keep_lone_ids=True)
    else:
        frame = read_file(source, need_geometry=True)
    if not len(frame):
        raise InputError(f"{source} has no features. If it is filtered or a selection, widen that.")
    if isinstance(frame, gpd.GeoDataFrame) and frame.geometry.notna().any():
        shapes = frame.geometry.to_numpy()
        return _placed(frame, shapes, given.settle(shapes, frame.crs, what=source))

    if isinstance(frame, gpd.GeoDataFrame):
        frame = pd.DataFrame(frame.drop(columns="geometry"))
    places = find_places(frame, source, prefer_plane=bool(given.crs and not given.crs.is_geographic))
    if places is None:
        return frame
    settled = _crs_of_places(places, given, source)
    if settled is None and not need_places:
        return frame
    if settled is None:
        raise InputError(
            f"{source} has its places in {' and '.join(places.columns)}, but no CRS. {given.remedy}"
        )
    note(f"The places of {source} are read from {' and '.join(places.columns)}, in {settled.name}.")
    outlines = places.columns if len(places.columns) == 1 else ()
    return _placed(frame.drop(columns=list(outlines)), places.shapes, settled)


def _is_measure(name: str) -> bool:
    return bool(SERIES_COLUMN.fullmatch(name)) or names_coordinate(name)


def _crs_of_places(places: Places, given: CrsOption, source: str) -> pyproj.CRS | None:
    stated = WGS84 if places.in_degrees else None
    if places.crs:
        stated = parse_crs(places.crs, what=f"The CRS in {source}")
    what = f"{source} ({', '.join(places.columns)})"
    return given.settle(places.shapes, stated, what)


def _placed(frame: pd.DataFrame, shapes: np.ndarray, crs: pyproj.CRS | None) -> gpd.GeoDataFrame:
    shapes = np.where(np.isfinite(shapely.bounds(shapes)).all(axis=1), shapes, shapely.Polygon())
    if crs and crs.is_geographic:
        shapes = unbroken(shapes)
    shapes = repaired(without_collections(shapes))
    fields = pd.DataFrame(frame).drop(columns="geometry", errors="ignore")
    placed = gpd.GeoDataFrame(fields, geometry=gpd.GeoSeries(shapes, index=frame.index, crs=crs))
    placed.attrs = frame.attrs
    return placed
