"""Options of the commands that prepare data."""

from __future__ import annotations

from dataclasses import dataclass

from .shared import DeviceOptions, SeedOptions
from .spec import Kind, advanced, option


@dataclass(repr=False, eq=False)
class PartitioningOptions(SeedOptions):
    """Make grids, hexagons or cells of equal sample count, as one layer of partitionings."""

    area: str = option(
        Kind.LABELS, "Study area", "A raster or vector layer whose extent is partitioned.", required=True
    )
    shape: str = option(
        Kind.TEXT,
        "Shape",
        "equal-count cuts rows and columns that hold equally many of the area's features or valid pixels.",
        default="rectangle",
        choices=("rectangle", "hexagon", "equal-count"),
    )
    grids: str = option(
        Kind.TEXT, "Grids", "Rows x columns: 4x4, a list such as 2x2,1x5, or up-to-5x5.", default="up-to-5x5"
    )
    cell_size: float | None = option(
        Kind.NUMBER,
        "Cell size in metres",
        "Instead of grids: the side of a square, or the distance between the centres of hexagons.",
        limits=(0.01, 2e7),
    )
    shifts: int = advanced(
        Kind.INTEGER,
        "Shifted copies",
        "Copies of each partitioning, moved by part of a cell.",
        default=0,
        limits=(0, 100),
    )
    rotations: int = advanced(
        Kind.INTEGER,
        "Rotated copies",
        "Copies of each partitioning, at evenly spaced angles.",
        default=0,
        limits=(0, 100),
    )
    clip: bool = option(
        Kind.FLAG, "Clip to the area", "Cut the cells to the study area's polygons.", default=False
    )
    out: str = option(Kind.OUTPUT, "Partitionings", "The GeoPackage to write.", required=True)


@dataclass(repr=False, eq=False)
class MergeOptions(SeedOptions):
    """Merge neighbouring zones into contiguous regions of like size."""

    zones: str = option(Kind.POLYGONS, "Zones", "The polygons to merge, such as counties.", required=True)
    regions: int = option(
        Kind.INTEGER, "Regions", "How many regions to make.", default=30, limits=(1, 100_000)
    )
    variants: int = option(
        Kind.INTEGER,
        "Variants",
        "How many different mergers to make, each a partitioning.",
        default=1,
        limits=(1, 200),
    )
    size_field: str | None = advanced(
        Kind.FIELD,
        "Size field",
        "A number to balance, such as cropland area. By default each zone counts 1.",
        parent="zones",
    )
    out: str = option(Kind.OUTPUT, "Regions", "The GeoPackage to write.", required=True)


@dataclass(repr=False, eq=False)
class SampleDataOptions(SeedOptions):
    """Write a small synthetic scene with a planted regional bias, to try every tool with no download."""

    out: str = option(Kind.OUTPUT, "Folder", "The folder for the files.", required=True)


@dataclass(repr=False, eq=False)
class CheckOptions(DeviceOptions):
    """Test the installation with a real computation, and name the device."""
