"""The rows that every model reads."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor


@dataclass(frozen=True)
class Inputs:
    """Rows of [context | core | position], so that any network's inputs are one run of columns."""

    values: Tensor
    core_start: int = 0
    descriptors: Tensor | None = None  # What a `Describer` makes of the values, for the models of few labels.
    answers: dict[int, Tensor] | None = None  # By the id of a blend's member, if the inputs are `shared`.

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, rows: Tensor | np.ndarray | slice) -> Inputs:
        index = torch.from_numpy(rows) if isinstance(rows, np.ndarray) else rows
        descriptors = None if self.descriptors is None else self.descriptors[index]
        return Inputs(self.values[index], self.core_start, descriptors)

    def shared(self) -> Inputs:
        """For several blends that exist together: a member that they have in common answers once."""
        return replace(self, answers={})

    def columns(self, context: int, core: int, position: int) -> Tensor:
        """So many columns of each kind."""
        return self.values[:, self.core_start - context : self.core_start + core + position]

    def places(self) -> Tensor:
        """Rows by 2, on the CPU. They are the last of the position's columns."""
        return self.values[:, -2:].float().cpu()

    def described(self, columns: slice) -> Tensor:
        if self.descriptors is None:
            raise ValueError("This model reads descriptors, but the inputs have none.")
        return self.descriptors[:, columns].float()
