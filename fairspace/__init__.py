"""FairSpace's core. The Python API is `fairspace.api`; this file imports nothing, so QGIS can load it."""

__version__ = "0.3.0"
