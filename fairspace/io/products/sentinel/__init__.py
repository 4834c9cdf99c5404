"""Sentinel-2 L1C and L2A: SAFE products, and loose JP2 or COG bands."""

from .granules import is_sentinel, read_products
from .scaling import ALL_BANDS

__all__ = ["ALL_BANDS", "is_sentinel", "read_products"]
