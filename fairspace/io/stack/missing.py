"""What is missing in a stack though no file says so, found once from a sample of it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...bands import Band, variables
from ..rasters.fills import ALWAYS, find_fills
from .sources import Source
from .zeros import ZeroRule, find_zero_rules

MOST_SAMPLED_VALUES = 100_000  # Of one variable.


@dataclass(frozen=True)
class Missing:
    """Applies to values as stored, before any scale and offset."""

    fills: list[np.ndarray]  # Per band.
    zero_rules: list[ZeroRule]
    notes: list[str]  # What the sample held, for the log.

    @classmethod
    def find(cls, bands: Sequence[Band], sources: Sequence[Source], sample: np.ndarray) -> Missing:
        """From bands by pixels."""
        fills = [ALWAYS[:0]] * len(bands)
        met: set[float] = set()
        for rows, _ in variables(bands).values():
            values = sample[rows].ravel()
            found = np.setdiff1d(find_fills(values[:: len(values) // MOST_SAMPLED_VALUES + 1]), ALWAYS)
            met.update(found[np.isin(found, values)].tolist())
            for row in rows:
                fills[row] = found
        notes = [
            f"{fill:g} is taken as missing, since it lies far from the other values." for fill in sorted(met)
        ]

        cleaned = sample.copy()
        for band, band_fills in zip(cleaned, fills):
            _hide(band, band_fills)
        zero_rules = find_zero_rules(bands, sources, cleaned)
        zeros_met = {
            rule.zero for rule in zero_rules if (cleaned[rule.witnesses] == rule.zero).all(axis=0).any()
        }
        notes += [
            f"{zero:g} is taken as missing where all of a sensor's bands on a date hold it."
            for zero in zeros_met
        ]
        return cls(fills=fills, zero_rules=zero_rules, notes=notes)

    def hide(self, values: np.ndarray, rows: np.ndarray) -> None:
        """Put NaN in these bands of the stack, which must hold whole dates."""
        for band, row in zip(values, rows):
            _hide(band, self.fills[row])
        position = np.full(len(self.fills), -1)
        position[rows] = np.arange(len(rows))
        for rule in self.zero_rules:
            if position[rule.witnesses[0]] >= 0:
                rule.apply(values, position)


def _hide(band: np.ndarray, fills: np.ndarray) -> None:
    if not len(fills):
        return
    # Fills lie outside the ordinary values, so the extremes usually show that there is none.
    lowest = np.fmin.reduce(band, axis=None)
    highest = np.fmax.reduce(band, axis=None)
    for fill in fills[(fills >= lowest) & (fills <= highest)]:
        np.copyto(band, np.nan, where=band == fill)
