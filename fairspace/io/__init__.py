"""Rasters, labels, zones and the files that jobs write."""
