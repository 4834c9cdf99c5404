"""The zones that yields are given for, and the partitionings over them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

import geopandas as gpd
import numpy as np
import shapely

from ...errors import InputError
from ...fairness.overlay import OUTSIDE, Overlay
from ...io.vectors import grid_over, in_metres, repaired
from ...io.zones import layer_name, read_zones, with_distinct_names
from ...space.grid import PixelGrid
from ...space.partitionings import Partitioning
from ...space.regions import merge_into_regions, neighbours_of
from .polygons import labels_of

ZONES_PER_REGION = 6.6
MOST_REGIONS = 30


@dataclass(frozen=True)
class YieldZones:
    """Each zone is an atom, and the first partitioning is the zones themselves."""

    partitionings: list[Partitioning]
    overlay: Overlay
    grid: PixelGrid
    places: np.ndarray | None = None  # Zones by 2; NaN for a zone with no polygon.
    regions: dict[str, list[str]] = field(default_factory=dict)  # For each further layer, each zone's region.

    @classmethod
    def without_polygons(cls, id_field: str, spellings: list[str]) -> YieldZones:
        count = len(spellings)
        frame = gpd.GeoDataFrame({id_field: spellings}, geometry=[shapely.Polygon()] * count)
        own = Partitioning("zones", frame, frame.geometry.to_numpy(), np.arange(count) + 1, spellings)
        grid = PixelGrid.over(np.array([0, 0, 1, 1]), None)
        return cls([own], Overlay(np.arange(count)[:, None], (count,)), grid)

    @classmethod
    def of(
        cls, polygons: gpd.GeoDataFrame, sources: Sequence[str], spellings: list[str], regions: int | None
    ) -> YieldZones:
        """`polygons` has a row for each zone, from the first of the `sources`. The others hold larger regions."""
        flat = in_metres(polygons)
        grid = grid_over(flat)
        shapes = repaired(flat.geometry.to_numpy())
        drawn = ~shapely.is_empty(shapes)
        zone = np.arange(len(shapes))
        own = Partitioning(layer_name(sources[0]), polygons, shapes, zone + 1, labels_of(polygons, spellings))
        given = read_zones(sources[1:], grid)
        if regions is None:
            regions = 0 if given else min(round(drawn.sum() / ZONES_PER_REGION), MOST_REGIONS)
        merged = [_merged(shapes[drawn], grid, regions)] if regions > 1 else []
        partitionings = with_distinct_names([own, *given, *merged])

        seats = shapely.point_on_surface(shapes)
        table = np.column_stack([zone, *(one.locate(seats) for one in partitionings[1:])])
        places = np.full((len(shapes), 2), np.nan)
        places[drawn] = shapely.get_coordinates(seats)
        names = {
            one.name: ["" if part == OUTSIDE else one.labels[part] for part in parts]
            for one, parts in zip(partitionings[1 : 1 + len(given)], table.T[1:])
        }
        return cls(partitionings, Overlay(table, tuple(map(len, partitionings))), grid, places, regions=names)


def _merged(shapes: np.ndarray, grid: PixelGrid, count: int) -> Partitioning:
    """The same regions whatever the seed, so that runs can be compared."""
    if count > len(shapes):
        raise InputError(
            f"--regions is {count}, but only {len(shapes)} zones have polygons and data. Ask for fewer."
        )
    centres = shapely.get_coordinates(shapely.centroid(shapes))
    region = merge_into_regions(
        neighbours_of(shapes), centres, np.ones(len(shapes)), count, np.random.default_rng(0)
    )
    merged = np.array([shapely.union_all(shapes[region == number]) for number in range(count)])
    numbers = np.arange(count) + 1
    frame = gpd.GeoDataFrame(geometry=merged, crs=grid.crs)
    return Partitioning(
        f"{count} regions", frame, merged, numbers, [f"region {number}" for number in numbers]
    )
