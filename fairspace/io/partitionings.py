"""Writes a layer of partitionings."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import geopandas as gpd

from ..errors import InputError
from ..publish import staged
from ..styles import outline_style
from .geopackage import write_layers


def write_partitionings(path: Path, layer: gpd.GeoDataFrame) -> dict[str, Any]:
    if path.suffix.lower() != ".gpkg":
        raise InputError(
            f"--out is {path}. Partitionings are written as a GeoPackage: end the name with .gpkg."
        )
    names = layer["partitioning"].unique().tolist()
    with staged(path.parent) as folder:
        write_layers(folder / path.name, {path.stem: layer}, {path.stem: {"outline": outline_style(names)}})
    summary = f"Wrote {len(names)} partitioning(s) with {len(layer):,} partitions."
    return {"summary": summary, "partitionings": len(names), "partitions": len(layer)}
