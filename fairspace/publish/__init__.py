"""Puts finished files in place, all or none, and replaces only what the same command wrote before.

QGIS imports this folder too, so it keeps to the standard library.
"""

from .checks import refuse_overwriting, refuse_replacing_layer
from .publisher import publishing
from .staging import refuse_unwritable, staged

__all__ = ["publishing", "refuse_overwriting", "refuse_replacing_layer", "refuse_unwritable", "staged"]
