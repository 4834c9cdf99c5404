"""Tables as people save them: text with any separator or a workbook, with titles, footnotes and totals."""

from .columns import column_named
from .layout import is_total
from .reading import TABLE_SUFFIXES, is_table, read_measurements, read_table
from .writing import write_table

__all__ = [
    "TABLE_SUFFIXES",
    "column_named",
    "is_table",
    "is_total",
    "read_measurements",
    "read_table",
    "write_table",
]
