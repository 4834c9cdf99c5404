"""The rows that every model reads."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor


@dataclass(frozen=True)
class Inputs:
    """Rows of [context | core | position], so that any model's inputs are one run of columns."""

    values: Tensor
    core_start: int = 0

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, rows: Tensor | np.ndarray | slice) -> Inputs:
        if isinstance(rows, np.ndarray):
            rows = torch.from_numpy(rows).to(self.values.device)
        return Inputs(self.values[rows], self.core_start)

    def columns(self, context: int, core: int, position: int) -> Tensor:
        """So many columns of each kind."""
        return self.values[:, self.core_start - context : self.core_start + core + position]
