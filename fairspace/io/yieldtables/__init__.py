"""Tables keyed by zone: yields, harvested areas, crop calendars and the drivers of a season."""

from .drivers import Drivers, read_drivers
from .yields import YearlyTable

__all__ = ["Drivers", "YearlyTable", "read_drivers"]
