"""Make sample data."""

from __future__ import annotations

from ..plugin.results.looks import Outlines
from ..plugin.running.outputs import Output
from .command import CommandAlgorithm


class SampleData(CommandAlgorithm):
    """Makes a small synthetic scene, like one of Sentinel-2, so that every tool can be tried with no download.

    In its north-east the crops were sown late, and soybean looks as maize does elsewhere. Audit the
    supplier's map to find that region, then train a fair classifier to mend it.
    """

    TITLE = "Make sample data"
    GROUP = "start"
    ICON = "data"
    TAGS = "example,demo,synthetic,tutorial"
    OUTPUTS = (
        Output(
            "ZONES",
            label="Synthetic zones",
            help="Sixteen districts.",
            file="synthetic_zones.gpkg",
            layer="synthetic_zones",
            style=Outlines(),
        ),
        Output(
            "FIELDS",
            label="Synthetic fields",
            help="Surveyed fields, with the class in the field crop.",
            file="synthetic_fields.gpkg",
            layer="synthetic_fields",
            style=Outlines("#aa4499"),
        ),
        Output(
            "LABELS",
            label="Synthetic labels",
            help="The true class of every pixel.",
            file="synthetic_labels.tif",
        ),
        Output("MAP", label="Synthetic supplier's map", help="A map to audit.", file="synthetic_map.tif"),
        Output("IMAGE", label="Synthetic image", help="Ten bands at 20 m.", file="synthetic_image.tif"),
        Output(
            "WEATHER",
            label="Synthetic weather",
            help="Drivers by zone_id, 2001 to 2024.",
            file="synthetic_weather.csv",
        ),
        Output(
            "YIELDS",
            label="Synthetic yields",
            help="yield_t_ha by zone_id and year.",
            file="synthetic_yields.csv",
        ),
    )
    WRITES_FOLDER = True
