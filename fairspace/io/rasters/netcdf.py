"""What the CF conventions say of a NetCDF variable: its name, its dates and where it lies.

GDAL keeps these attributes when it copies a variable to a GeoTIFF, so they are read from any format.
"""

from __future__ import annotations

import calendar
import re
from datetime import date
from typing import Any

import numpy as np
import rasterio
from rasterio.crs import CRS
from rasterio.errors import RasterioError
from rasterio.transform import Affine

from ...errors import InputError

SUFFIXES = (".nc", ".nc4", ".cdf")
DIMENSION = "NETCDF_DIM_"
COORDINATE = re.compile(r"(.*_)?(bnds|bounds)|(nav_|x)?(lat|lon|long|latitude|longitude)", re.IGNORECASE)
LATITUDE_UNITS = re.compile(r"degrees?_?n(orth)?", re.IGNORECASE)
LONGITUDE_UNITS = re.compile(r"degrees?_?e(ast)?", re.IGNORECASE)


def is_map(dataset: Any) -> bool:
    """Whether a variable is data on a regular grid, unlike the bounds of the time axis."""
    name = dataset.tags(1).get("NETCDF_VARNAME", "")
    return not (COORDINATE.fullmatch(name) or dataset.transform.is_identity)


def georeferencing(dataset: Any) -> tuple[CRS | None, Affine]:
    """A grid of latitude and longitude needs no grid mapping, and may have its axes in either order."""
    transform = dataset.transform
    if dataset.tags(ns="GEOLOCATION") and transform.is_identity:
        raise InputError(
            f"{dataset.name} is not on a regular grid. Resample it to one (Raster > Projections > Warp in QGIS)."
        )
    if dataset.crs and not dataset.crs.is_geographic:
        return dataset.crs, transform
    tags = dataset.tags()
    latitude = _axis_with(LATITUDE_UNITS, tags)
    longitude = _axis_with(LONGITUDE_UNITS, tags)
    if not (latitude and longitude) or _is_in_metres(dataset):
        return dataset.crs, transform
    if dataset.driver == "netCDF" and _runs_along_rows(latitude, dataset):
        transform = Affine.permutation() @ transform
    return dataset.crs or CRS.from_epsg(4326), transform


def band_label(band_tags: dict[str, str], file_tags: dict[str, str], source: str) -> tuple[str, date | None]:
    """The variable's name, with its level if it has several, and the band's date."""
    name = band_tags["NETCDF_VARNAME"]
    day = None
    for key, value in band_tags.items():
        if not key.startswith(DIMENSION):
            continue
        axis = key.removeprefix(DIMENSION)
        units = file_tags.get(f"{axis}#units", "")
        if " since " in units.lower():
            kind = file_tags.get(f"{axis}#calendar", "standard")
            day = _date_at(float(value), units=units, kind=kind, source=source)
        elif "," in file_tags.get(f"{key}_VALUES", ""):
            name = f"{name}_{value}"
    return name, day


def _date_at(number: float, units: str, kind: str, source: str) -> date:
    import cftime  # Late, as few runs read NetCDF.

    try:
        if units.lower().startswith("months"):
            # Only in this calendar is a month a unit of time.
            kind = "360_day"
        moment = cftime.num2date(number, units, calendar=kind.lower())
        last_day = calendar.monthrange(moment.year, moment.month)[1]
        return date(moment.year, moment.month, min(moment.day, last_day))
    except (ValueError, OverflowError, TypeError) as error:
        raise InputError(
            f"Cannot read the time axis of {source}, {number:g} {units} in the calendar {kind}: {error}. "
            "Save it with times in days or hours since a date."
        ) from error


def _axis_with(units: re.Pattern[str], tags: dict[str, str]) -> str | None:
    for key, value in tags.items():
        if key.endswith("#units") and units.fullmatch(value):
            return key.removesuffix("#units")
    return None


def _is_in_metres(dataset: Any) -> bool:
    """Whether latitude and longitude are only auxiliary coordinates of a projected grid."""
    return bool(np.abs(dataset.bounds).max() > 361)


def _runs_along_rows(axis: str, dataset: Any) -> bool:
    """GDAL takes the last dimension for x, even where it is latitude, as in IMERG."""
    try:
        with rasterio.open(f'NETCDF:"{dataset.files[0]}":{axis}') as coordinate:
            latitudes = np.sort(coordinate.read(1).ravel())
    except RasterioError:
        return False
    x, _ = dataset.transform @ (np.arange(dataset.width) + 0.5, np.zeros(dataset.width))
    _, y = dataset.transform @ (np.zeros(dataset.height), np.arange(dataset.height) + 0.5)
    return _are_close(latitudes, x) and not _are_close(latitudes, y)


def _are_close(ordered: np.ndarray, centres: np.ndarray) -> bool:
    return len(ordered) == len(centres) and np.allclose(ordered, np.sort(centres), atol=1e-3)
