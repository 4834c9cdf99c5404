"""A layer of zones, and the regions that they merge into."""

from __future__ import annotations

from dataclasses import dataclass

import geopandas as gpd
import numpy as np
import shapely

from ..errors import InputError
from ..space.regions import merge_into_regions, neighbours_of
from .values import numbers
from .vectors import field_of, in_metres, repaired
from .zones import read_polygons, refuse_overlaps, zone_labels


@dataclass(frozen=True)
class ZonesToMerge:
    """Zones with their sizes and neighbours."""

    members: gpd.GeoDataFrame  # With the fields that a region sums or lists.
    neighbours: list[set[int]]
    centres: np.ndarray

    @classmethod
    def read(cls, source: str, size_field: str | None, regions: int) -> ZonesToMerge:
        zones = read_polygons(source)
        zones = zones[~zones.is_empty].reset_index(drop=True)
        if regions > len(zones):
            raise InputError(
                f"{source} has {len(zones)} zones, too few for {regions} regions. Ask for fewer."
            )
        sizes = _sizes(zones, size_field, source) if size_field else np.ones(len(zones))
        labels = zone_labels(zones, np.arange(len(zones)) + 1)
        refuse_overlaps(zones.geometry.to_numpy(), labels, source)
        shapes = repaired(in_metres(zones).geometry.to_numpy())
        return cls(
            members=gpd.GeoDataFrame({"zones": 1, "size": sizes, "members": labels}, geometry=zones.geometry),
            neighbours=neighbours_of(shapes),
            centres=shapely.get_coordinates(shapely.centroid(shapes)),
        )

    def merged(self, name: str, regions: int, rng: np.random.Generator) -> gpd.GeoDataFrame:
        """One partitioning, with a row for each region."""
        sizes = self.members["size"].to_numpy()
        region = merge_into_regions(self.neighbours, self.centres, sizes=sizes, count=regions, rng=rng)
        merged = self.members.assign(partition=region + 1).dissolve(
            by="partition",
            aggfunc={"zones": "sum", "size": "sum", "members": ", ".join},
            as_index=False,
        )
        return merged.assign(partitioning=name, name=[f"region {number}" for number in merged["partition"]])


def _sizes(zones: gpd.GeoDataFrame, field: str, source: str) -> np.ndarray:
    sizes = numbers(field_of(zones, field, source), source)
    if not (sizes >= 0).all() or not sizes.any():
        raise InputError(f"The field {field} of {source} must hold a size of 0 or more for every zone.")
    return sizes
