"""Writes a layer of points to label."""

from __future__ import annotations

import json
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd

from ..io.geopackage import write_layers
from ..io.legendtables import with_legend_table
from ..legend import Legend
from ..options.samplefields import CLASSES, ID, LAYER, REFERENCE, UNSURE


def write_points(
    path: Path, frame: gpd.GeoDataFrame, legend: Legend, earlier: gpd.GeoDataFrame | None = None
) -> None:
    """The points of `frame`, in the order to label them, after those of any earlier rounds."""
    first_id = 1 if earlier is None else len(earlier) + 1
    if earlier is not None and pd.api.types.is_numeric_dtype(earlier.get(ID)):
        first_id = int(earlier[ID].max()) + 1
    points = frame.reset_index(drop=True)
    points.insert(0, ID, first_id + np.arange(len(points)))
    points.insert(1, REFERENCE, pd.Series(index=points.index, dtype="Int32"))
    points.insert(2, UNSURE, pd.Series(index=points.index, dtype="Int32"))
    classes = [[code, legend.name(code), legend.colours[code]] for code in legend.codes]
    points[CLASSES] = pd.Series(
        json.dumps(classes, ensure_ascii=False), index=points.index[:1], dtype="string"
    )
    if earlier is not None:
        points = _appended(earlier, points)
    write_layers(path, {LAYER: points}, styles={})


def _appended(earlier: gpd.GeoDataFrame, points: gpd.GeoDataFrame) -> gpd.GeoDataFrame:
    """Whole numbers stay whole, although empty cells make them floats on reading."""
    kept = earlier.drop(columns="fid", errors="ignore").convert_dtypes()
    return pd.concat([kept, points], ignore_index=True).convert_dtypes()


def classes_to_label(of_map: Legend, codes: np.ndarray, table: str | None) -> Legend:
    """The map's classes, and any more that a legend table names."""
    listed = with_legend_table(Legend(), table).names
    return with_legend_table(of_map, table).only([*codes, *listed])
