"""What is missing in a stack though no file says so, found once from a sample of it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...bands import Band, variables
from ..rasters.fills import ALWAYS, find_fills
from .sources import Source
from .zeros import Storage, ZeroRule, find_zero_rules

MOST_SAMPLED_VALUES = 100_000  # Of one variable.


@dataclass(frozen=True)
class Missing:
    """Applies to values as stored, before any scale and offset."""

    fills: list[np.ndarray]  # Per band.
    zero_rules: list[ZeroRule]
    notes: list[str]  # What the sample held, for the log.

    @classmethod
    def find(cls, bands: Sequence[Band], sources: Sequence[Source] | None, sample: np.ndarray) -> Missing:
        """From bands by pixels. The columns of a table have no `sources`."""
        fills = _fills_by_band(bands, sample)
        cleaned = sample.copy()
        for band, band_fills in zip(cleaned, fills):
            _hide(band, band_fills)
        storages = list(map(_storage, sources)) if sources else [Storage()] * len(bands)
        zero_rules = find_zero_rules(bands, storages, cleaned)

        fills_met = np.unique(sample[np.isnan(cleaned) & ~np.isnan(sample)])
        zeros_met = {
            rule.zero for rule in zero_rules if (cleaned[rule.witnesses] == rule.zero).all(axis=0).any()
        }
        notes = [
            f"{fill:g} is taken as missing, since it lies far from the other values." for fill in fills_met
        ]
        notes += [f"{zero:g} is taken as missing where all of a date's bands hold it." for zero in zeros_met]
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


def _fills_by_band(bands: Sequence[Band], sample: np.ndarray) -> list[np.ndarray]:
    """A variable's dates are judged together, since one of them may hold nothing but the fill."""
    fills_of = {}
    for key, (rows, _) in variables(bands).items():
        values = sample[rows].ravel()
        thinned = values[:: len(values) // MOST_SAMPLED_VALUES + 1]
        fills_of[key] = np.setdiff1d(find_fills(thinned), ALWAYS)
    return [fills_of[band.key] for band in bands]


def _storage(source: Source) -> Storage:
    return Storage(has_nodata_tag=source.raster.is_tagged, file_name=source.raster.file.stem)


def _hide(band: np.ndarray, fills: np.ndarray) -> None:
    if not len(fills):
        return
    # Fills lie outside the ordinary values, so the extremes usually show that there is none.
    lowest = np.fmin.reduce(band, axis=None)
    highest = np.fmax.reduce(band, axis=None)
    for fill in fills[(fills >= lowest) & (fills <= highest)]:
        np.copyto(band, np.nan, where=band == fill)
