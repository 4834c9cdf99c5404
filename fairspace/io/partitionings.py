"""Writes a layer of partitionings."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import geopandas as gpd

from ..errors import InputError
from ..publish import refuse_overwriting, staged
from ..styles import outline_style
from .geopackage import write_layers


@dataclass(frozen=True)
class Written:
    """What a layer of partitionings holds."""

    summary: str
    partitionings: int
    partitions: int


def check_destination(path: Path, inputs: Iterable[str]) -> None:
    if path.suffix.lower() != ".gpkg":
        raise InputError(
            f"--out is {path}. Partitionings are written as a GeoPackage: end the name with .gpkg."
        )
    refuse_overwriting(inputs, [path])


def write_partitionings(path: Path, layer: gpd.GeoDataFrame) -> Written:
    names = layer["partitioning"].unique().tolist()
    with staged(path.parent) as folder:
        styles = {path.stem: {"outline": outline_style(names)}}
        write_layers(folder / path.name, layers={path.stem: layer}, styles=styles)
    return Written(
        summary=f"Wrote {len(names)} partitioning(s) with {len(layer):,} partitions.",
        partitionings=len(names),
        partitions=len(layer),
    )
