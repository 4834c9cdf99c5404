"""Writes layers to a GeoPackage, with their QGIS styles inside it."""

from __future__ import annotations

import errno
import warnings
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import geopandas as gpd
import pandas as pd
import pyogrio
import shapely
from pyogrio.errors import DataLayerError, DataSourceError

from .vectors.shapes import without_collections

Styles = Mapping[str, Mapping[str, str]]
RESERVED_FIELDS = ("fid", "geom")


def write_layers(path: Path, layers: Mapping[str, pd.DataFrame], styles: Styles) -> None:
    """`styles[layer][name]` is QML, and a layer's first style is its default."""
    tables = dict(layers)
    if any(styles.values()):
        tables["layer_styles"] = _style_table(styles)
    try:
        with warnings.catch_warnings():
            # Data with no CRS gives results with none, which pyogrio would warn of.
            warnings.filterwarnings("ignore", "'crs' was not provided")
            for name, frame in tables.items():
                _write_layer(path, name, frame)
    except (DataLayerError, DataSourceError) as error:
        raise OSError(errno.EIO, str(error)) from error


def _write_layer(path: Path, name: str, frame: pd.DataFrame) -> None:
    geometry: dict[str, Any] = {}
    if isinstance(frame, gpd.GeoDataFrame):
        frame, geometry = _of_one_type(frame)
    # A field of the user's that has the name of the key or of the geometry column keeps it.
    taken = {str(column).casefold() for column in frame.columns}
    key = "fairspace_fid" if "fid" in taken else "fid"
    shape = "fairspace_geom" if "geom" in taken else "geom"
    pyogrio.write_dataframe(
        frame,
        path,
        layer=name,
        driver="GPKG",
        dataset_options={"VERSION": "1.3"},
        layer_options={"FID": key, "GEOMETRY_NAME": shape},
        **geometry,
    )


def _of_one_type(frame: gpd.GeoDataFrame) -> tuple[gpd.GeoDataFrame, dict[str, Any]]:
    """The layer as points or as polygons, with the options that write it so."""
    # Clipping and repair can leave stray lines beside a polygon.
    shapes = without_collections(frame.geometry.to_numpy())
    is_drawn = ~(shapely.is_missing(shapes) | shapely.is_empty(shapes))
    kinds = {shape.geom_type for shape in shapes[is_drawn]}
    if kinds <= {"Polygon", "MultiPolygon"}:
        shapes[~is_drawn] = shapely.Polygon()
        options = {"geometry_type": "MultiPolygon", "promote_to_multi": True}
    else:
        shapes[~is_drawn] = None
        options = {"geometry_type": kinds.pop() if len(kinds) == 1 else "Unknown"}
    return frame.set_geometry(shapes, crs=frame.crs), options


def _style_table(styles: Styles) -> pd.DataFrame:
    """The table in which QGIS looks for a GeoPackage's styles."""
    rows = [
        {
            "f_table_catalog": "",
            "f_table_schema": "",
            "f_table_name": layer,
            "f_geometry_column": "geom",
            "styleName": name,
            "styleQML": qml,
            "styleSLD": "",
            "useAsDefault": number == 0,
            "description": name,
            "owner": "",
            "ui": "",
            "update_time": pd.Timestamp.now(),
        }
        for layer, named in styles.items()
        for number, (name, qml) in enumerate(named.items())
    ]
    return pd.DataFrame(rows)


def without_clashes(attributes: pd.DataFrame, taken: Iterable[str]) -> pd.DataFrame:
    """The user's fields, with `zone_` before each name that is taken. GeoPackage ignores letter case."""
    used = {*RESERVED_FIELDS, *(name.casefold() for name in taken)}
    names = []
    for name in attributes.columns:
        while name.casefold() in used:
            name = f"zone_{name}"
        used.add(name.casefold())
        names.append(name)
    return attributes.set_axis(names, axis=1)
