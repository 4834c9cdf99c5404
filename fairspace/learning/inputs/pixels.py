"""The pixels of a window, or the rows of a table, from which any model's inputs are made piece by piece."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from ..device import feed
from .context import HALO, OFFSETS, Context
from .encoder import Encoder
from .location import position_inputs
from .rows import Inputs

CPU_PIECE = 16_384
GPU_PIECE = 2**17
# From rows and columns of the window to places.
Locate = Callable[[np.ndarray, np.ndarray], np.ndarray]


@dataclass(frozen=True)
class Pixels:
    """It covers the window and a margin, whose pixels are only neighbours. An index counts through both."""

    encoder: Encoder
    values: Tensor  # Bands by pixels.
    valid: np.ndarray  # Rows by columns.
    margin: int = 0
    context: Context | None = None
    locate: Locate | None = None

    @classmethod
    def of_window(
        cls,
        encoder: Encoder,
        values: np.ndarray,
        valid: np.ndarray,
        *,
        halo: int,
        locate: Locate | None = None,
        near: bool = True,
    ) -> Pixels:
        """`values` and `valid` have a margin of `halo`: 0 for no context, else HALO or more."""
        bands = feed(values, encoder.device)
        if not halo:
            return cls(encoder, bands.flatten(1), valid, locate=locate)
        return cls(
            encoder,
            values=bands[:, HALO:-HALO, HALO:-HALO].flatten(1),
            valid=valid[HALO:-HALO, HALO:-HALO],
            margin=halo - HALO,
            context=encoder.summarise(bands, feed(valid, encoder.device), near),
            locate=locate,
        )

    @classmethod
    def of_table(cls, encoder: Encoder, values: np.ndarray, places: np.ndarray | None) -> Pixels:
        """`values` are bands by rows."""
        valid = ~np.isnan(values).any(0, keepdims=True)
        locate = None if places is None else lambda _, columns: places[columns]
        return cls(encoder, feed(values, encoder.device), valid, locate=locate)

    def index_of(self, pixels: np.ndarray) -> np.ndarray:
        """From flat indices into the window alone."""
        if not self.margin:
            return pixels
        width = self.valid.shape[1]
        rows = pixels // (width - 2 * self.margin)
        return pixels + 2 * self.margin * rows + self.margin * (width + 1)

    def neighbours(self, index: np.ndarray) -> tuple[np.ndarray, Tensor]:
        """Pixels by OFFSETS: each neighbour's index, and its difference. The pixel itself stands for an invalid one."""
        if self.context is None or self.context.differences is None:
            raise ValueError("Neighbours need a window that was read with its context.")
        around = index.astype(np.int32)[:, None] + self._steps
        if not self._all_valid:
            around = np.where(self._flat_valid.take(around), around, around[:, len(OFFSETS) // 2, None])
        return around, _columns(self.context.differences, index).T

    def inputs(self, index: np.ndarray) -> Inputs:
        """Stored input by input, as the window is, since a matrix product transposes for nothing."""
        parts = [self.encoder.encode_pixels(_columns(self.values, index)).T]
        if self.context is not None:
            parts.insert(0, _columns(self.context.inputs, index))
        if self.locate is not None:
            rows, columns = np.divmod(index, self.valid.shape[1])
            places = self.locate(rows - self.margin, columns - self.margin)
            parts.append(position_inputs(places, self.encoder.device))
        return Inputs(torch.cat(parts).T, core_start=0 if self.context is None else len(self.context.inputs))

    def pieces(self, index: np.ndarray) -> Iterator[Inputs]:
        """At least one, even for no pixels."""
        size = CPU_PIECE if self.values.is_cpu else GPU_PIECE
        for start in range(0, max(len(index), 1), size):
            yield self.inputs(index[start : start + size])

    def compact_inputs(self, index: np.ndarray) -> Tensor:
        """Pixels by inputs on the CPU, in half precision, to be kept."""
        return torch.cat([piece.values.half().cpu() for piece in self.pieces(index)])

    @cached_property
    def _steps(self) -> np.ndarray:
        return (np.array(OFFSETS) @ [self.valid.shape[1], 1]).astype(np.int32)

    @cached_property
    def _flat_valid(self) -> np.ndarray:
        return self.valid.ravel()

    @cached_property
    def _all_valid(self) -> bool:
        return bool(self.valid.all())


def _columns(values: Tensor, index: np.ndarray) -> Tensor:
    if not values.is_cpu:
        return values.index_select(1, feed(index, values.device))
    # numpy gathers columns about three times as fast as torch.
    return torch.from_numpy(values.numpy().take(index, axis=1))
