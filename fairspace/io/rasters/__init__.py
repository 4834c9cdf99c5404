"""Reads any raster onto a given pixel grid, window by window, with NaN for every kind of missing value."""

from .fills import find_fills
from .opening import gdal_settings, open_raster
from .raster import Raster

__all__ = ["Raster", "find_fills", "gdal_settings", "open_raster"]
