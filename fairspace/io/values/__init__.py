"""Cells as people type them: marks for no value, decimal commas, and many spellings of dates."""

from .cells import is_blank, per_value
from .datewords import month_number
from .days import dates
from .numerals import holds_numbers, numbers

__all__ = ["dates", "holds_numbers", "is_blank", "month_number", "numbers", "per_value"]
