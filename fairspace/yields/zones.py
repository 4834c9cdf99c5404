"""The zones that yields are given for, and the partitionings over them."""

from __future__ import annotations

from dataclasses import dataclass

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from ..assess.partitionings import PartitioningSet
from ..errors import InputError
from ..fairness.overlay import Overlay
from ..io.tables import column_named
from ..io.vectors import field_listing, grid_over, repaired
from ..io.yieldtables import zone_keys
from ..io.zones import layer_name, read_polygons, read_zones, with_distinct_names, zone_labels
from ..options.yields import YieldOptions
from ..progress import Progress
from ..space.grid import PixelGrid
from ..space.partitionings import Partitioning
from ..space.regions import merge_into_regions, neighbours_of

ZONES_PER_REGION, MOST_REGIONS = 6.6, 30
MOST_ZONES = 8000


@dataclass(frozen=True)
class Counties:
    """Each is an atom. Without polygons for them all, `points` is None."""

    partitionings: PartitioningSet
    overlay: Overlay
    grid: PixelGrid
    points: np.ndarray | None


def shapes_by_id(source: str, id_field: str, ids: pd.Index, progress: Progress) -> gpd.GeoDataFrame:
    """The layer's row for each identifier, with an empty shape where it has none."""
    layer = read_polygons(source)
    fields = layer.drop(columns=layer.geometry.name)
    column = column_named(fields, id_field) or max(
        fields, key=lambda name: zone_keys(fields[name]).isin(ids).sum(), default=None
    )
    keys = zone_keys(layer[column]) if column else pd.Series(dtype=str)
    if not keys.isin(ids).any():
        raise InputError(
            f"No field of {source} holds the tables' {id_field}, such as {ids[0]}. Its fields are {field_listing(layer)}."
        )
    layer = layer[keys.isin(ids)].set_axis(keys[keys.isin(ids)].rename(None))
    layer = layer if layer.index.is_unique else layer.dissolve(level=0)
    list_some("zone(s) of the tables have no polygon", ids.difference(layer.index), progress)
    list_some(
        f"polygon(s) of {source} are not in the tables", pd.Index(keys.dropna()).difference(ids), progress
    )
    layer = layer.reindex(ids).reset_index(drop=True)
    return layer.set_geometry(repaired(layer.geometry.to_numpy()), crs=layer.crs)


def list_some(what: str, ids: pd.Index, progress: Progress) -> None:
    if len(ids):
        progress.say(f"{len(ids):,} {what}: {', '.join(map(str, ids[:200]))}{', ...' * (len(ids) > 200)}.")


def open_counties(options: YieldOptions, ids: pd.Index, spellings: list[str], progress: Progress) -> Counties:
    if len(ids) > MOST_ZONES:
        raise InputError(
            f"The tables have {len(ids):,} zones, and the limit is {MOST_ZONES:,}. Run each state or region apart."
        )
    numbers = np.arange(len(ids)) + 1
    if not options.zones:
        frame = gpd.GeoDataFrame({options.id_field: spellings}, geometry=[shapely.Polygon()] * len(ids))
        own = Partitioning("zones", frame, frame.geometry.to_numpy(), numbers, spellings)
        grid = PixelGrid.over(np.array([0, 0, 1, 1]), None)
        return Counties(PartitioningSet([own], [], 0), Overlay(numbers[:, None] - 1, (len(ids),)), grid, None)
    frame = shapes_by_id(options.zones[0], options.id_field, ids, progress)
    drawn = ~frame.is_empty.to_numpy()
    flat = frame.to_crs(frame.estimate_utm_crs()) if frame.crs and frame.crs.is_geographic else frame
    grid, shapes = grid_over(flat), repaired(flat.geometry.to_numpy())
    labels = [
        name if name != f"zone {n}" and name != spelt else ""
        for name, spelt, n in zip(zone_labels(frame, numbers), spellings, numbers)
    ]
    labels = [f"{name} ({spelt})" if name else spelt for name, spelt in zip(labels, spellings)]
    own = Partitioning(layer_name(options.zones[0]), frame, shapes, numbers, labels)
    seats = shapely.point_on_surface(shapes)
    others = read_zones(options.zones[1:], grid)
    count = (
        min(round(drawn.sum() / ZONES_PER_REGION), MOST_REGIONS) * (not others)
        if options.regions is None
        else options.regions
    )
    if count > drawn.sum():
        raise InputError(
            f"--regions is {count}, but only {drawn.sum()} zones have polygons and data. Ask for fewer."
        )
    others += [_regions(shapes[drawn], grid, count)] if count > 1 else []
    table = np.column_stack([numbers - 1, *(one.locate(seats) for one in others)])
    # A zone with no polygon is put in the middle of the others.
    points = np.tile(shapely.get_coordinates(seats).mean(0), (len(ids), 1))
    points[drawn] = shapely.get_coordinates(seats)
    partitionings = with_distinct_names([own, *others])
    return Counties(
        PartitioningSet(partitionings, [], 0), Overlay(table, tuple(map(len, partitionings))), grid, points
    )


def _regions(shapes: np.ndarray, grid: PixelGrid, count: int) -> Partitioning:
    """The same regions whatever the seed, so that runs can be compared."""
    centres = shapely.get_coordinates(shapely.centroid(shapes))
    region = merge_into_regions(
        neighbours_of(shapes), centres, np.ones(len(shapes)), count, np.random.default_rng(0)
    )
    merged = np.array([shapely.union_all(shapes[region == number]) for number in range(count)])
    numbers = np.arange(count) + 1
    return Partitioning(
        f"{count} regions",
        gpd.GeoDataFrame(geometry=merged, crs=grid.crs),
        merged,
        numbers,
        [f"region {n}" for n in numbers],
    )
