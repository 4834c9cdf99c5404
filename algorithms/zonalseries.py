"""Zonal time series."""

from __future__ import annotations

from ..plugin.running.outputs import Output
from .command import CommandAlgorithm


class ZonalSeries(CommandAlgorithm):
    """Averages dated rasters over zones, as a table with a row per zone and date, ready for yield prediction.

    A pixel counts by the share of it that lies in the zone and, with a crop mask, by the share that is crop.
    Clouds and nodata are left out of each date's mean.

    Dates come from the bands' names, the files' names or a NetCDF time axis. Tiles are mosaicked.
    """

    TITLE = "Zonal time series"
    GROUP = "yield"
    ICON = "data"
    TAGS = "zonal statistics,ndvi,county,mean,time series"
    FIRST = ("image", "zones", "id_field")
    OUTPUTS = (Output("OUTPUT", label="Time series", help="One row per zone and date.", file="series.csv"),)
    NUMBERS = {"rows": "Number of rows"}
