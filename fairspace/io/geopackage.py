"""Writes layers to a GeoPackage, with their QGIS styles inside it."""

from __future__ import annotations

import errno
import warnings
from collections.abc import Iterable, Mapping
from pathlib import Path

import geopandas as gpd
import pandas as pd
import pyogrio
import shapely
from pyogrio.errors import DataLayerError, DataSourceError


def write_layers(
    path: Path, layers: Mapping[str, pd.DataFrame], styles: Mapping[str, Mapping[str, str]]
) -> None:
    """`styles[layer][name]` is QML, and a layer's first style is its default."""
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
    try:
        for name, frame in {**layers, "layer_styles": pd.DataFrame(rows)}.items():
            spatial = isinstance(frame, gpd.GeoDataFrame)
            # Data with no CRS gives results with none, which pyogrio would warn of.
            warnings.filterwarnings("ignore", "'crs' was not provided")
            kind = {"geometry_type": "MultiPolygon", "promote_to_multi": True} if spatial else {}
            frame = _polygons_only(frame) if spatial else frame
            pyogrio.write_dataframe(
                frame, path, layer=name, driver="GPKG", dataset_options={"VERSION": "1.3"}, **kind
            )
    except (DataLayerError, DataSourceError) as error:
        raise OSError(errno.EIO, str(error)) from error


def _polygons_only(frame: gpd.GeoDataFrame) -> gpd.GeoDataFrame:
    """Clipping and repair can leave stray lines beside a polygon."""
    shapes = frame.geometry.to_numpy().copy()
    mixed = (frame.geom_type == "GeometryCollection").to_numpy()
    shapes[mixed] = shapely.buffer(shapes[mixed], 0)
    return frame.set_geometry(shapes, crs=frame.crs)


def without_clashes(attributes: pd.DataFrame, taken: Iterable[str]) -> pd.DataFrame:
    """The user's fields, with `zone_` before each name that is taken. GeoPackage ignores letter case."""
    used = {"fid", "geom", *(name.casefold() for name in taken)}
    names = []
    for name in attributes.columns:
        while name.casefold() in used:
            name = f"zone_{name}"
        used.add(name.casefold())
        names.append(name)
    return attributes.set_axis(names, axis=1)
