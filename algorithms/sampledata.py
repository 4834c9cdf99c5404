"""Make sample data."""

from __future__ import annotations

from ..plugin.outputs import Output
from .command import CommandAlgorithm


class SampleData(CommandAlgorithm):
    """Makes a small synthetic scene, like one of Sentinel-2, so that every tool can be tried with no download.

    In its north-east the crops were sown late, and soybean looks as maize does elsewhere. Audit the
    supplier's map to find that region, then train a fair classifier to mend it.
    """

    TITLE, GROUP, ICON = "Make sample data", "start", "data"
    TAGS = "example,demo,synthetic,tutorial"
    OUTPUTS = (
        Output(
            "ZONES",
            "Synthetic zones",
            "Sixteen districts.",
            "synthetic_zones.gpkg",
            "synthetic_zones",
            "#222222",
        ),
        Output(
            "FIELDS",
            "Synthetic fields",
            "Surveyed fields, with the class in the field crop.",
            "synthetic_fields.gpkg",
            "synthetic_fields",
            "#aa4499",
        ),
        Output("LABELS", "Synthetic labels", "The true class of every pixel.", "synthetic_labels.tif"),
        Output("MAP", "Synthetic supplier's map", "A map to audit.", "synthetic_map.tif"),
        Output("IMAGE", "Synthetic image", "Ten bands at 20 m.", "synthetic_image.tif"),
        Output("WEATHER", "Synthetic weather", "Drivers by zone_id, 2001 to 2024.", "synthetic_weather.csv"),
        Output("YIELDS", "Synthetic yields", "yield_t_ha by zone_id and year.", "synthetic_yields.csv"),
    )
    WRITES_FOLDER = True
