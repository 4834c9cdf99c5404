"""Tables and layers whose fields already hold a series."""

from .reading import SeriesTable, read_series, read_series_table

__all__ = ["SeriesTable", "read_series", "read_series_table"]
