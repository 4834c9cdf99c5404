"""Pixel grids, partitionings and splits."""
