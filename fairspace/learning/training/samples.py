"""Labelled samples, as models are fitted to them."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from torch import Tensor

from ..inputs.rows import Inputs


@dataclass(frozen=True)
class Samples:
    """Each array has a value for each row of the inputs. It never holds a test label."""

    inputs: Inputs
    targets: Tensor
    atoms: np.ndarray
    units: np.ndarray
    chances: np.ndarray  # How much a sample weighs in fitting.
    weights: np.ndarray  # How much it weighs in a score.
