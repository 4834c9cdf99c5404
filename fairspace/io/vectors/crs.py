"""Settles a layer's CRS from what it states, what the user says, and what its coordinates allow."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pyproj
import shapely
from pyproj.exceptions import CRSError

from ...errors import InputError

WGS84 = pyproj.CRS("EPSG:4326")


@dataclass(frozen=True)
class CrsOption:
    """The CRS that the user names for a layer, if any, and the option that does so."""

    crs: pyproj.CRS | None
    flag: str

    @classmethod
    def parse(cls, text: str | None, flag: str) -> CrsOption:
        return cls(parse_crs(text, what=flag) if text else None, flag)

    @property
    def remedy(self) -> str:
        return f"Assign the right CRS in QGIS or, where the command has it, give {self.flag}, as EPSG:32614."

    def settle(self, shapes: np.ndarray, stated: pyproj.CRS | None, what: str) -> pyproj.CRS | None:
        """The option serves where the layer states no CRS, or one in which its coordinates cannot be."""
        if stated and stated.name.lower().startswith("undefined"):
            stated = None  # A GeoPackage's way of stating none.
        if stated and self.crs and _fits(shapes, stated) and not _agree(stated, self.crs):
            raise InputError(
                f"{what} is in {stated.name}, but {self.flag} names {self.crs.name}. Leave the option out, or "
                "assign the right CRS to the layer in QGIS."
            )
        crs = self.crs or stated
        if crs and not _fits(shapes, crs):
            raise InputError(_misfit(shapes, what, self.remedy))
        return crs


def parse_crs(text: str, what: str) -> pyproj.CRS:
    try:
        return pyproj.CRS.from_user_input(text.strip())
    except CRSError as error:
        raise InputError(f"{what} is {text!r}, which names no CRS. Write it as EPSG:32614.") from error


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


def _misfit(shapes: np.ndarray, what: str, remedy: str) -> str:
    beyond = _beyond_earth(shapes)
    x, y = shapely.get_coordinates(shapes[beyond.argmax()])[0]
    found = f"{what} should be in degrees, but holds the longitude {x:.10g} and latitude {y:.10g}"
    if not _beyond_earth(shapely.transform(shapes, lambda points: points[:, ::-1])).any():
        return f"{found}. The two seem to be swapped: swap them back."
    if beyond.mean() < 0.5:
        return f"{found}, one of {beyond.sum():,} such place(s). Correct them, or leave them blank."
    return f"{found}, which look projected. {remedy}"
