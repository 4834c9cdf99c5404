"""Polygon layers as partitionings."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from ..errors import InputError
from ..gridspec import check_counts
from ..space.grid import PixelGrid
from ..space.partitionings import Partitioning
from .tables import column_named
from .vectors import read_layer, shapes_on

# Digitising leaves slivers. Zones that share more than this part of the smaller one really overlap.
SLIVER_SHARE = 0.02
PARTITIONING_FIELD = ("partitioning", "partitioni")  # A Shapefile cuts names at ten letters.


def read_zones(sources: Sequence[str], grid: PixelGrid) -> list[Partitioning]:
    """One partitioning per layer, or per value of its `partitioning` field."""
    found: list[Partitioning] = []
    for source in sources:
        frame = read_polygons(source)
        shapes = shapes_on(frame, grid, source)
        if not shapely.intersects(shapes, grid.outline).any():
            raise InputError(
                f"No zone of {source} lies on the data. Check its CRS, or give zones of this area."
            )
        column = column_named(frame, *PARTITIONING_FIELD)
        names = (
            frame[column].fillna(layer_name(source)).astype(str)
            if column
            else pd.Series(layer_name(source), frame.index)
        )
        check_counts(source, names.nunique(), len(frame))
        for name, rows in names.groupby(names, sort=False).indices.items():
            found.append(_partitioning(str(name), frame.iloc[rows].reset_index(drop=True), shapes[rows]))
            refuse_overlaps(found[-1].shapes, found[-1].labels, source)
    return found


def layer_name(source: str) -> str:
    return source.partition("|layername=")[2] or Path(source).stem


def read_polygons(source: str) -> gpd.GeoDataFrame:
    frame = read_layer(source)
    flat = (shapely.get_dimensions(frame.geometry.to_numpy()) < 2) & ~frame.is_empty
    if flat.any():
        raise InputError(f"{source} holds {frame.geom_type[flat].iloc[0]} features. Zones must be polygons.")
    return frame


def with_distinct_names(partitionings: Sequence[Partitioning]) -> list[Partitioning]:
    renamed: dict[str, Partitioning] = {}
    for partitioning in partitionings:
        name, copy = partitioning.name, 1
        while name in renamed:
            copy += 1
            name = f"{partitioning.name} ({copy})"
        renamed[name] = replace(partitioning, name=name)
    return list(renamed.values())


def zone_labels(frame: gpd.GeoDataFrame, numbers: np.ndarray) -> list[str]:
    """What to call each zone: a field that looks like a name, else text that tells the zones apart."""
    texts = [name for name in frame.columns if pd.api.types.is_string_dtype(frame[name].dropna())]
    telling = [name for name in texts if frame[name].nunique() > len(frame) / 2]
    named = [name for name in telling if "nam" in name.lower() or "label" in name.lower()]
    wordy = [name for name in telling if frame[name].str.contains(r"[^\W\d]", na=False).any()]
    column = column_named(frame[telling], "name", "label") or next(iter(named + wordy + telling), None)
    given = frame[column].fillna("") if column else [""] * len(frame)
    return [str(label) or f"zone {number}" for label, number in zip(given, numbers)]


def refuse_overlaps(shapes: np.ndarray, labels: list[str], source: str) -> None:
    one, other = shapely.STRtree(shapes).query(shapes, predicate="intersects")
    one, other = one[one < other], other[one < other]
    areas = shapely.area(shapes)
    shared = shapely.area(shapely.intersection(shapes[one], shapes[other])) / np.minimum(
        areas[one], areas[other]
    )
    if (shared > SLIVER_SHARE).any():
        worst = shared.argmax()
        raise InputError(
            f"In {source}, {labels[one[worst]]!r} and {labels[other[worst]]!r} overlap by {shared[worst]:.0%}, so "
            "samples would count twice. Remove the overlap, or give each set of zones its own value in a field "
            "named partitioning."
        )


def _partitioning(name: str, frame: gpd.GeoDataFrame, shapes: np.ndarray) -> Partitioning:
    numbers = np.arange(len(frame)) + 1
    column = column_named(frame, "partition")
    own = [column_named(frame, *PARTITIONING_FIELD)]
    if column and pd.api.types.is_integer_dtype(frame[column]) and frame[column].is_unique:
        numbers, own = frame[column].to_numpy(np.int64), [*own, column]
    frame = frame.drop(columns=[name for name in own if name])
    return Partitioning(name, frame, shapes, numbers, zone_labels(frame, numbers))
