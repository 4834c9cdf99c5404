"""Names and dates of bands, from their descriptions, their files' names or a list."""

from ...datenames import split_date
from .names import parse_bands

__all__ = ["parse_bands", "split_date"]
