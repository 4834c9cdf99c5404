"""Labelled pixels held compactly, as runs along the rows of a grid."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Runs:
    """A run's pixels have one code. A pixel's key is `row * stride + column`."""

    starts: np.ndarray  # The key of each run's first pixel, in order.
    lengths: np.ndarray
    codes: np.ndarray
    stride: int  # Wider than the grid, so that no run touches one on the next row by its key.

    @classmethod
    def of_pixels(cls, rows: np.ndarray, columns: np.ndarray, codes: np.ndarray, width: int) -> Runs:
        """From pixels in the order of their keys, on a grid of this width."""
        stride = width + 1
        keys = rows.astype(np.int64) * stride + columns
        begins = np.ones(len(keys), bool)
        begins[1:] = (np.diff(keys) != 1) | (np.diff(codes) != 0)
        first = np.flatnonzero(begins)
        return cls(keys[first], np.diff(first, append=len(keys)).astype(np.int32), codes[first], stride)

    @classmethod
    def join(cls, parts: Sequence[Runs]) -> Runs:
        starts = np.concatenate([part.starts for part in parts])
        lengths = np.concatenate([part.lengths for part in parts])
        codes = np.concatenate([part.codes for part in parts])
        order = np.argsort(starts, kind="stable")
        return cls(starts[order], lengths[order], codes[order], parts[0].stride)

    def __len__(self) -> int:
        return len(self.starts)

    @property
    def stops(self) -> np.ndarray:
        """The key just past each run."""
        return np.asarray(self.starts + self.lengths)

    def find(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """The run that holds each pixel, or -1."""
        keys = rows.astype(np.int64) * self.stride + columns
        run = np.searchsorted(self.starts, keys, "right") - 1
        held = (columns >= 0) & (columns < self.stride) & (keys - self.starts[run] < self.lengths[run])
        return np.where(held, run, -1)

    def cut(self, side: int) -> Runs:
        """The same pixels, with no run across a column that is a multiple of `side`."""
        columns = self.starts % self.stride
        crossed = (columns + self.lengths - 1) // side - columns // side
        run, part = expand(crossed + 1)
        square_start = self.starts[run] - columns[run] % side + part * side
        starts = np.maximum(square_start, self.starts[run])
        stops = np.minimum(square_start + side, self.stops[run])
        return Runs(starts, stops - starts, self.codes[run], self.stride)

    def touching(self) -> tuple[np.ndarray, np.ndarray]:
        """Pairs of runs that touch along a side, and pairs that touch at a corner alone."""
        stops = self.stops
        first_below = np.searchsorted(stops, self.starts + self.stride, "left")
        past_below = np.searchsorted(self.starts, stops + self.stride, "right")
        upper, place = expand(past_below - first_below)
        lower = first_below[upper] + place
        shared = np.minimum(stops[upper] + self.stride, stops[lower])
        shared -= np.maximum(self.starts[upper] + self.stride, self.starts[lower])
        stacked = np.column_stack([upper, lower])
        left = np.flatnonzero(stops[:-1] == self.starts[1:])
        return np.vstack([stacked[shared > 0], np.column_stack([left, left + 1])]), stacked[shared <= 0]


def expand(counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For things with so many parts each: every part's thing, and its place within it."""
    owner = np.repeat(np.arange(len(counts)), counts)
    return owner, np.arange(len(owner)) - (np.cumsum(counts) - counts)[owner]
