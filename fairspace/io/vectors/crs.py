"""Settles a layer's CRS from what it states, what the user says, and what its coordinates allow."""

from __future__ import annotations

import numpy as np
import pyproj
import shapely
from pyproj.exceptions import CRSError

from ...errors import InputError

WGS84 = pyproj.CRS("EPSG:4326")
ASSIGN = "Assign the right CRS in QGIS or, for labels, name it, as --labels-crs EPSG:32614."


def parse_crs(text: str) -> pyproj.CRS:
    try:
        return pyproj.CRS.from_user_input(text.strip())
    except CRSError as error:
        raise InputError(f"--labels-crs is {text!r}, which names no CRS. Write it as EPSG:32614.") from error


def settle_crs(
    shapes: np.ndarray, stated: pyproj.CRS | None, given: pyproj.CRS | None, what: str
) -> pyproj.CRS | None:
    """`given` serves where the layer states no CRS, or one in which its coordinates cannot be."""
    if stated and stated.name.lower().startswith("undefined"):
        stated = None  # A GeoPackage's way of stating none.
    if stated and given and _fits(shapes, stated) and not _agree(stated, given):
        raise InputError(
            f"{what} is in {stated.name}, but --labels-crs names {given.name}. Leave the option out, or "
            "assign the right CRS to the layer in QGIS."
        )
    crs = given or stated
    if crs and not _fits(shapes, crs):
        raise InputError(_misfit(shapes, what))
    return crs


def _agree(stated: pyproj.CRS, given: pyproj.CRS) -> bool:
    """GeoJSON and columns of longitudes say WGS 84 for degrees on any datum."""
    if stated.is_geographic and given.is_geographic:
        return True
    return stated.equals(given, ignore_axis_order=True) or stated.to_epsg() == (given.to_epsg() or 0)


def _fits(shapes: np.ndarray, crs: pyproj.CRS) -> bool:
    return not (crs.is_geographic and crs.axis_info[0].unit_name == "degree" and _beyond_earth(shapes).any())


def _beyond_earth(shapes: np.ndarray) -> np.ndarray:
    """With a degree to spare, for cells that overhang a pole."""
    beyond: np.ndarray = (np.abs(shapely.bounds(shapes)) > [361, 91, 361, 91]).any(axis=1)
    return beyond


def _misfit(shapes: np.ndarray, what: str) -> str:
    beyond = _beyond_earth(shapes)
    x, y = shapely.get_coordinates(shapes[beyond.argmax()])[0]
    found = f"{what} should be in degrees, but holds the longitude {x:.10g} and latitude {y:.10g}"
    if not _beyond_earth(shapely.transform(shapes, lambda points: points[:, ::-1])).any():
        return f"{found}. The two seem to be swapped: swap them back."
    if beyond.mean() < 0.5:
        return f"{found}, one of {beyond.sum():,} such place(s). Correct them, or leave them blank."
    return f"{found}, which look projected. {ASSIGN}"
