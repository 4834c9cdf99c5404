"""QGIS styles for the layers that FairSpace writes, as QML text.

The engine stores them in its files and the plugin applies them, so this folder uses the standard library alone.
"""

from .fields import ALIASES, ROW_FIELDS, VIEWS, legend_title
from .layers import FLAG_COLOUR, outline_style, ramp_style, score_style, zone_style
from .scale import Scale

__all__ = [
    "ALIASES",
    "FLAG_COLOUR",
    "ROW_FIELDS",
    "VIEWS",
    "Scale",
    "legend_title",
    "outline_style",
    "ramp_style",
    "score_style",
    "zone_style",
]
