"""All that a job hands over to be assessed."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from ..errors import InputError
from ..fairness.audit import Audit
from ..fairness.overlay import Overlay
from ..fairness.scores import ClassScore, Score
from ..fairness.tally import BlockCounts, Tally, Units
from ..legend import Legend
from ..space.grid import PixelGrid
from .counting import BASE, MODEL
from .partitionings import PartitioningSet


@dataclass(frozen=True)
class Assessment:
    """Tallies of the model under test (MODEL), of its base (BASE) if there is one, and of any stages between."""

    partitionings: PartitioningSet
    overlay: Overlay  # Of the reported partitionings, then the unseen ones.
    tallies: dict[str, Tally]  # Classes are codes.
    lattice: PixelGrid
    units: Units
    unit_name: str
    score: Score
    legend: Legend  # Empty for numbers.
    seed: int
    mapped: pd.DataFrame | None = None  # As `counting.mapped_area` gives it.
    sample_hectares: np.ndarray | None = None  # Per unit: the ground that one of its samples covers.
    # Hectares from one class to another, by partition of the main partitioning.
    moved: pd.DataFrame | None = None
    make_audit: Callable[[BlockCounts, Overlay, int], Audit] = Audit

    @cached_property
    def audits(self) -> dict[str, Audit]:
        overlay = self.overlay.select(range(len(self.partitionings.reported)))
        return {
            name: self.make_audit(BlockCounts(self._indexed(t), self.units, self.score), overlay, self.seed)
            for name, t in self.tallies.items()
        }

    @property
    def model(self) -> Audit:
        return self.audits[MODEL]

    @property
    def base(self) -> Audit | None:
        return self.audits.get(BASE)

    def on_unseen_grids(self, name: str) -> Audit:
        unseen = self.overlay.select(range(len(self.partitionings.reported), len(self.overlay.sizes)))
        return replace(self.audits[name], overlay=unseen)

    def _indexed(self, tally: Tally) -> Tally:
        if not self.legend:
            return tally
        truth, predicted = (
            np.searchsorted(self.legend.codes, codes) for codes in (tally.truth, tally.predicted)
        )
        return replace(tally, truth=truth, predicted=predicted)


def class_score(text: str, legend: Legend) -> ClassScore:
    kind, _, one = text.partition(":")
    kind = re.sub(r"[\s_]", "-", kind.strip().lower()).replace("weighted-f1", "f1").replace("auto", "f1")
    if kind not in ("f1", "macro-f1", "accuracy") or (one and kind != "f1"):
        raise InputError(f"--score is {text!r}. For classes choose f1, macro-f1, accuracy or f1:CLASS.")
    if not one:
        return ClassScore(len(legend), kind)
    index = legend.index(one, "--score")
    return ClassScore(len(legend), kind, index, legend.name(legend.codes[index]))


def pixel_hectares(lattice: PixelGrid, units: Units, grid: PixelGrid) -> np.ndarray:
    """The area of one of the grid's pixels at each unit."""
    return lattice.hectares(units.row, units.column) * (
        grid.transform.determinant / lattice.transform.determinant
    )
