"""The pixels of a window, or the rows of a table, from which any model's inputs are made piece by piece."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from ..device import feed
from .context import HALO, OFFSETS, Context
from .encoder import Encoder
from .location import position_inputs
from .rows import Inputs

# Four of a network's pieces. Rows that lie a power of two apart would crowd into a few lines of the cache.
CPU_PIECE = 8000
GPU_PIECE = 2**17
# Pixels by their places in `Pixels`. A slice spares the gathering of a run that is nearly all wanted.
Index = np.ndarray | slice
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
        return cls(encoder, feed(np.nan_to_num(values), encoder.device), valid, locate=locate)

    def index_of(self, pixels: np.ndarray) -> np.ndarray:
        """From flat indices into the window alone."""
        if not self.margin:
            return pixels
        width = self.valid.shape[1]
        rows = pixels // (width - 2 * self.margin)
        return pixels + 2 * self.margin * rows + self.margin * (width + 1)

    def neighbours(self, index: np.ndarray) -> np.ndarray:
        """OFFSETS by pixels: each neighbour's index. The pixel itself stands for an invalid one."""
        around = self.steps[:, None] + index
        return np.where(self.valid.ravel().take(around), around, index)

    def differences(self, index: Index) -> Tensor:
        """OFFSETS by pixels: how unlike each neighbour is."""
        if self.context is None or self.context.differences is None:
            raise ValueError("Neighbours need a window that was read with its context.")
        return columns_of(self.context.differences, index)

    def inputs(self, index: Index) -> Inputs:
        """Stored input by input, as the window is, since a matrix product transposes for nothing."""
        parts = [self.encoder.encode_pixels(columns_of(self.values, index)).T]
        if self.context is not None:
            parts.insert(0, columns_of(self.context.inputs, index))
        if self.locate is not None:
            numbers = np.arange(index.start, index.stop) if isinstance(index, slice) else index
            rows, columns = np.divmod(numbers, self.valid.shape[1])
            places = self.locate(rows - self.margin, columns - self.margin)
            parts.append(position_inputs(places, self.encoder.device))
        values = torch.cat(parts) if len(parts) > 1 else parts[0]
        return Inputs(values.T, core_start=0 if self.context is None else len(self.context.inputs))

    def pieces(self, index: Index) -> Iterator[Inputs]:
        """At least one, even for no pixels."""
        size = CPU_PIECE if self.values.is_cpu else GPU_PIECE
        if isinstance(index, slice):
            for start in range(index.start, index.stop, size):
                yield self.inputs(slice(start, min(start + size, index.stop)))
        else:
            for start in range(0, max(len(index), 1), size):
                yield self.inputs(index[start : start + size])

    def compact_inputs(self, index: np.ndarray) -> Tensor:
        """Pixels by inputs on the CPU, in half precision, to be kept."""
        return torch.cat([piece.values.half().cpu() for piece in self.pieces(index)])

    @property
    def steps(self) -> np.ndarray:
        """What each of OFFSETS adds to an index."""
        return np.array(OFFSETS) @ [self.valid.shape[1], 1]


def columns_of(values: Tensor, index: Index) -> Tensor:
    if isinstance(index, slice):
        return values[:, index]
    if not values.is_cpu:
        return values.index_select(1, feed(index, values.device))
    # numpy gathers columns about three times as fast as torch.
    return torch.from_numpy(values.numpy().take(index, axis=1))
