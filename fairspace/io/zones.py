"""Polygon layers as partitionings."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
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
from .values import is_blank
from .vectors import read_layer, shapes_on

# Digitising leaves slivers. Zones that share more than this part of the smaller one really overlap.
SLIVER_SHARE = 0.02
PARTITIONING_FIELD = ("partitioning", "partitioni")  # A Shapefile cuts names at ten letters.
NAME_FIELD = re.compile(r"nam|label|^nom|^nm_", re.IGNORECASE)


def read_zones(sources: Sequence[str], grid: PixelGrid) -> list[Partitioning]:
    """One partitioning per layer, or per value of its `partitioning` field."""
    return [partitioning for source in sources for partitioning in _partitionings_of(source, grid)]


def layer_name(source: str) -> str:
    path, _, layer = source.partition("|layername=")
    return layer or Path(path).stem


def read_polygons(source: str) -> gpd.GeoDataFrame:
    frame = read_layer(source)
    is_flat = (shapely.get_dimensions(frame.geometry.to_numpy()) < 2) & ~frame.is_empty
    if is_flat.any():
        raise InputError(
            f"{source} holds {frame.geom_type[is_flat].iloc[0]} features. Zones must be polygons: "
            "save those as a layer of their own."
        )
    return frame.reset_index(drop=True)


def with_distinct_names(partitionings: Sequence[Partitioning]) -> list[Partitioning]:
    renamed: dict[str, Partitioning] = {}
    for partitioning in partitionings:
        name = partitioning.name
        copy = 1
        while name in renamed:
            copy += 1
            name = f"{partitioning.name} ({copy})"
        renamed[name] = replace(partitioning, name=name)
    return list(renamed.values())


def zone_labels(frame: gpd.GeoDataFrame, numbers: np.ndarray) -> list[str]:
    """What to call each zone. One with no name is called by its number."""
    column = _name_field(frame)
    names = frame[column].fillna("") if column else [""] * len(frame)
    return [str(name) or f"zone {number}" for name, number in zip(names, numbers)]


def refuse_overlaps(shapes: np.ndarray, labels: list[str], source: str) -> None:
    pairs = shapely.STRtree(shapes).query(shapes, predicate="intersects")
    one, other = pairs[:, pairs[0] < pairs[1]]
    areas = shapely.area(shapes)
    shared_area = shapely.area(shapely.intersection(shapes[one], shapes[other]))
    shared = shared_area / np.minimum(areas[one], areas[other])
    if (shared > SLIVER_SHARE).any():
        worst = shared.argmax()
        raise InputError(
            f"In {source}, {labels[one[worst]]!r} and {labels[other[worst]]!r} overlap by {shared[worst]:.0%}, so "
            "samples would count twice. Remove the overlap, or give each set of zones its own value in a field "
            "named partitioning."
        )


def _name_field(frame: gpd.GeoDataFrame) -> str | None:
    """A field that is called a name, else text that tells the zones apart, words before codes."""
    texts = [name for name in frame.columns if pd.api.types.is_string_dtype(frame[name].dropna())]
    telling = [name for name in texts if frame[name].nunique() > len(frame) / 2]
    named = [name for name in telling if NAME_FIELD.search(name)]
    wordy = [name for name in telling if frame[name].str.contains(r"[^\W\d]", na=False).any()]
    return column_named(frame[telling], "name", "label") or next(iter(named + wordy + telling), None)


def _partitionings_of(source: str, grid: PixelGrid) -> Iterator[Partitioning]:
    frame = read_polygons(source)
    shapes = shapes_on(frame, grid, source)
    if not shapely.intersects(shapes, grid.outline).any():
        raise InputError(f"No zone of {source} lies on the data. Check its CRS, or give zones of this area.")
    names = pd.Series(layer_name(source), frame.index)
    if column := column_named(frame, *PARTITIONING_FIELD):
        names = names.where(is_blank(frame[column]), frame[column].astype(str))
        frame = frame.drop(columns=column)
    check_counts(source, partitionings=names.nunique(), partitions=len(frame))
    for name, rows in names.groupby(names, sort=False).indices.items():
        partitioning = _partitioning(str(name), frame.iloc[rows].reset_index(drop=True), shapes[rows])
        refuse_overlaps(partitioning.shapes, partitioning.labels, source)
        yield partitioning


def _partitioning(name: str, frame: gpd.GeoDataFrame, shapes: np.ndarray) -> Partitioning:
    """A layer that FairSpace made numbers its partitions itself."""
    numbers = np.arange(len(frame)) + 1
    column = column_named(frame, "partition")
    if column and pd.api.types.is_integer_dtype(frame[column]) and frame[column].is_unique:
        numbers = frame[column].to_numpy(np.int64)
        frame = frame.drop(columns=column)
    return Partitioning(name, frame=frame, shapes=shapes, numbers=numbers, labels=zone_labels(frame, numbers))
