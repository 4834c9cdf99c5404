"""Turns QGIS layers into files that the engine can read, as QGIS shows them."""

from .features import GZIP, PLAIN_TABLE
from .files import Handover

__all__ = ["GZIP", "PLAIN_TABLE", "Handover"]
