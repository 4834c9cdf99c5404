"""Reads vector layers, and tables whose rows have places."""

from .fields import field_listing, field_of
from .layers import is_vector, read_attributes, read_layer, read_rows
from .shapes import grid_over, in_metres, repaired, shapes_on

__all__ = [
    "field_listing",
    "field_of",
    "grid_over",
    "in_metres",
    "is_vector",
    "read_attributes",
    "read_layer",
    "read_rows",
    "repaired",
    "shapes_on",
]
