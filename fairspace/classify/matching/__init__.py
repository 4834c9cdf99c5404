"""Checks imagery against what a model was trained on, and brings its bands to the model's."""

from .imagery import match_imagery, match_series
from .record import describe_imagery

__all__ = ["describe_imagery", "match_imagery", "match_series"]
