"""`fairspace mergezones`."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from ..errors import InputError
from ..gridspec import check_counts
from ..io.partitionings import write_partitionings
from ..io.values import numbers
from ..io.vectors import field_of, repaired
from ..io.zones import read_polygons, refuse_overlaps, zone_labels
from ..options.data import MergeOptions
from ..progress import Progress
from ..publish import refuse_overwriting
from ..space.regions import merge_into_regions, neighbours_of


def run(options: MergeOptions, progress: Progress) -> dict[str, Any]:
    refuse_overwriting(options.inputs(), [Path(options.out)])
    zones = read_polygons(options.zones)
    zones = zones[~zones.is_empty].reset_index(drop=True)
    if options.regions > len(zones):
        raise InputError(
            f"{options.zones} has {len(zones)} zones, too few for {options.regions} regions. Ask for fewer."
        )
    check_counts("These options", options.variants, options.variants * options.regions)
    sizes = np.ones(len(zones))
    if options.size_field:
        sizes = numbers(field_of(zones, options.size_field, options.zones), options.zones)
        if not (sizes >= 0).all() or not sizes.any():
            raise InputError(
                f"The field {options.size_field} of {options.zones} must hold a size of 0 or more for every zone."
            )
    labels = zone_labels(zones, np.arange(len(zones)) + 1)
    refuse_overlaps(zones.geometry.to_numpy(), labels, options.zones)
    flat = zones.to_crs(zones.estimate_utm_crs()) if zones.crs and zones.crs.is_geographic else zones
    shapes = repaired(flat.geometry.to_numpy())
    neighbours, centres = neighbours_of(shapes), shapely.get_coordinates(shapely.centroid(shapes))
    members = gpd.GeoDataFrame({"zones": 1, "size": sizes, "members": labels}, geometry=zones.geometry)
    frames = []
    for variant in progress.part(0, 1, "Merging").track(range(options.variants), options.variants):
        rng = np.random.default_rng([options.seed, variant])
        region = merge_into_regions(neighbours, centres, sizes, options.regions, rng)
        merged = members.assign(partition=region + 1).dissolve(
            "partition", {"zones": "sum", "size": "sum", "members": ", ".join}, as_index=False
        )
        name = f"{options.regions} regions" + (f", variant {variant + 1}" if options.variants > 1 else "")
        frames.append(
            merged.assign(partitioning=name, name=[f"region {number}" for number in merged["partition"]])
        )
    return write_partitionings(Path(options.out), pd.concat(frames, ignore_index=True))
