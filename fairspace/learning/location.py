"""Moved to inputs/location.py."""

from .inputs.location import WIDTH, waves

__all__ = ["WIDTH", "waves"]
