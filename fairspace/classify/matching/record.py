"""What a model remembers of its training imagery."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from ...bands import Band

DARK_QUANTILE = 0.02


def describe_imagery(sample: np.ndarray, bands: Sequence[Band]) -> dict[str, Any]:
    """The record for a model file, from a sample of pixels by bands."""
    dark = np.quantile(sample, DARK_QUANTILE, axis=0)
    return {"dark": [float(f"{value:.5g}") for value in dark]}
