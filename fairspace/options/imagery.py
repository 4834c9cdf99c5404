"""Options of the commands that prepare imagery."""

from __future__ import annotations

from dataclasses import dataclass

from .shared import ImageryOptions
from .spec import Kind, Options, advanced, option


@dataclass(repr=False, eq=False)
class ImportOptions(Options):
    """Turn Sentinel-2 or MODIS products into one stack of named bands, as reflectance with clouds masked."""

    product: tuple[str, ...] = option(
        Kind.FILE,
        "Products",
        "Archives, folders, metadata files or band files, of any number of tiles and dates.",
        required=True,
        many=True,
    )
    area: str | None = option(Kind.POLYGONS, "Clip to", "Polygons outside which nothing is kept.")
    composite: str = option(
        Kind.TEXT,
        "Several dates",
        "stack keeps every date; median takes each pixel's median over its clear dates.",
        default="stack",
        choices=("stack", "median"),
    )
    bands: str | None = advanced(
        Kind.TEXT,
        "Bands",
        "Such as B04,B8A or NDVI,EVI. By default Sentinel-2's ten bands of 10 and 20 m, and all of MODIS's.",
    )
    resolution: float | None = advanced(
        Kind.NUMBER,
        "Pixel size in metres",
        "By default 20 for Sentinel-2, and the product's own for MODIS.",
        limits=(1, 100_000),
    )
    keep_clouds: bool = advanced(
        Kind.FLAG, "Keep clouds", "Mask only fill, not clouds and shadows.", default=False
    )
    offset: float | None = advanced(
        Kind.NUMBER,
        "Offset",
        "What to add to Sentinel-2's counts, -1000 or 0, where their metadata is lacking or wrong.",
        limits=(-10_000, 0),
    )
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


@dataclass(frozen=True)
class Matching:
    """What the user has said of how imagery corresponds to a model's."""

    by_position: bool = False
    year: int | None = None
    any_values: bool = False


@dataclass(repr=False, eq=False)
class MatchingOptions(Options):
    """For commands that apply a saved model to imagery."""

    year: int | None = advanced(
        Kind.INTEGER,
        "Year to map",
        "For a time stack of several years: the year in which the season ends. By default the latest.",
        limits=(1900, 2200),
    )
    by_position: bool = advanced(
        Kind.FLAG,
        "Match bands by position",
        "Take the bands in order, whatever their names say.",
        default=False,
    )
    any_values: bool = advanced(
        Kind.FLAG,
        "Accept any values",
        "Map imagery that seems to have another scale or offset than the model's, or too few clear dates.",
        default=False,
    )

    def matching(self) -> Matching:
        return Matching(by_position=self.by_position, year=self.year, any_values=self.any_values)
