"""Options of the commands that prepare data."""

from __future__ import annotations

from dataclasses import dataclass

from .shared import DeviceOptions, ImageryOptions, SeedOptions
from .spec import Kind, Options, advanced, option


@dataclass(repr=False, eq=False)
class PartitioningOptions(SeedOptions):
    """Make grids, hexagons or cells of equal sample count, as one layer of partitionings."""

    area: str = option(
        Kind.LABELS, "Study area", "A raster or vector layer whose extent is partitioned.", required=True
    )
    shape: str = option(
        Kind.TEXT, "Shape",
        "equal-count cuts rows and columns that hold equally many of the area's features or valid pixels.",
        "rectangle", choices=("rectangle", "hexagon", "equal-count"),
    )  # fmt: skip
    grids: str = option(
        Kind.TEXT, "Grids", "Rows x columns: 4x4, a list such as 2x2,1x5, or up-to-5x5.", "up-to-5x5"
    )
    cell_size: float | None = option(
        Kind.NUMBER, "Cell size in metres",
        "Instead of grids: the side of a square, or the distance between the centres of hexagons.",
        limits=(0.01, 2e7),
    )  # fmt: skip
    shifts: int = advanced(
        Kind.INTEGER,
        "Shifted copies",
        "Copies of each partitioning, moved by part of a cell.",
        0,
        limits=(0, 100),
    )
    rotations: int = advanced(
        Kind.INTEGER,
        "Rotated copies",
        "Copies of each partitioning, at evenly spaced angles.",
        0,
        limits=(0, 100),
    )
    clip: bool = option(Kind.FLAG, "Clip to the area", "Cut the cells to the study area's polygons.", False)
    out: str = option(Kind.OUTPUT, "Partitionings", "The GeoPackage to write.", required=True)


@dataclass(repr=False, eq=False)
class MergeOptions(SeedOptions):
    """Merge neighbouring zones into contiguous regions of like size."""

    zones: str = option(Kind.POLYGONS, "Zones", "The polygons to merge, such as counties.", required=True)
    regions: int = option(Kind.INTEGER, "Regions", "How many regions to make.", 30, limits=(1, 100_000))
    variants: int = option(
        Kind.INTEGER,
        "Variants",
        "How many different mergers to make, each a partitioning.",
        1,
        limits=(1, 200),
    )
    size_field: str | None = advanced(
        Kind.FIELD, "Size field", "A number to balance, such as cropland area. By default each zone counts 1.",
        parent="zones",
    )  # fmt: skip
    out: str = option(Kind.OUTPUT, "Regions", "The GeoPackage to write.", required=True)


@dataclass(repr=False, eq=False)
class ImportOptions(Options):
    """Turn Sentinel-2 or MODIS products into one stack of named bands, as reflectance with clouds masked."""

    product: tuple[str, ...] = option(
        Kind.FILE, "Products", "Archives, folders, metadata files or band files, of any number of tiles and dates.",
        required=True, many=True,
    )  # fmt: skip
    area: str | None = option(Kind.POLYGONS, "Clip to", "Polygons outside which nothing is kept.")
    composite: str = option(
        Kind.TEXT, "Several dates", "stack keeps every date; median takes each pixel's median over its clear dates.",
        "stack", choices=("stack", "median"),
    )  # fmt: skip
    bands: str | None = advanced(
        Kind.TEXT, "Bands",
        "Such as B04,B8A or NDVI,EVI. By default Sentinel-2's ten bands of 10 and 20 m, and all of MODIS's.",
    )  # fmt: skip
    resolution: float | None = advanced(
        Kind.NUMBER, "Pixel size in metres", "By default 20 for Sentinel-2, and the product's own for MODIS.",
        limits=(1, 100_000),
    )  # fmt: skip
    keep_clouds: bool = advanced(Kind.FLAG, "Keep clouds", "Mask only fill, not clouds and shadows.", False)
    offset: float | None = advanced(
        Kind.NUMBER, "Offset",
        "For Sentinel-2 bands that came with no metadata: what to add to the counts, -1000 or 0.", limits=(-10_000, 0),
    )  # fmt: skip
    out: str = option(Kind.OUTPUT, "Stack", "The GeoTIFF to write.", required=True)


@dataclass(repr=False, eq=False)
class ZonalOptions(ImageryOptions):
    """Average dated rasters over zones, as a table with a row per zone and date."""

    zones: str = option(Kind.POLYGONS, "Zones", "The polygons to average over.", required=True)
    id_field: str = option(
        Kind.FIELD, "Identifier", "The field that names each zone.", required=True, parent="zones"
    )
    mask: str | None = option(
        Kind.RASTER, "Crop mask", "A raster of classes, or of 1 for crop and 0 for the rest."
    )
    mask_classes: str | None = option(
        Kind.TEXT, "Crop classes", "The mask's codes or names that are the crop, such as 1,225."
    )
    out: str = option(Kind.OUTPUT, "Time series", "The CSV file to write.", required=True)


@dataclass(repr=False, eq=False)
class SampleOptions(SeedOptions):
    """Write a small synthetic scene with a planted regional bias, to try every tool with no download."""

    out: str = option(Kind.OUTPUT, "Folder", "The folder for the files.", required=True)


@dataclass(repr=False, eq=False)
class CheckOptions(DeviceOptions):
    """Test the installation with a real computation, and name the device."""
