"""All that a job hands over to be assessed."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from ..errors import InputError
from ..fairness.audit import Audit
from ..fairness.overlay import Overlay
from ..fairness.paired import Paired
from ..fairness.scores import ClassScore, Score
from ..fairness.survey.areas import AreaSample, sum_by
from ..fairness.survey.sharper import Borrowing
from ..fairness.tally import BlockCounts, Tally, Units
from ..legend import Legend
from ..space.grid import PixelGrid
from .counting import BASE, MODEL
from .design import Design
from .partitionings import PartitioningSet

FEWEST_TO_BORROW = 30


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
    design: Design = field(default_factory=Design)
    threshold: float | None = None
    names: dict[str, str] = field(default_factory=lambda: {MODEL: MODEL, BASE: BASE})  # For the reader.

    @cached_property
    def audits(self) -> dict[str, Audit]:
        overlay = self.overlay.select(range(len(self.partitionings.reported)))
        audits = {}
        for name, tally in self.tallies.items():
            blocks = BlockCounts(self._indexed(tally), self.units, self.score)
            audits[name] = self.make_audit(blocks, overlay, self.seed)
        return audits

    @property
    def model(self) -> Audit:
        return self.audits[MODEL]

    @property
    def base(self) -> Audit | None:
        return self.audits.get(BASE)

    @property
    def errors_are_spatial(self) -> bool:
        """False where they have a structure of their own, as years' have, which only their own audit knows."""
        return self.make_audit is Audit

    @cached_property
    def paired(self) -> Paired | None:
        return Paired(self.model, self.base) if self.base and self.errors_are_spatial else None

    def on_unseen_grids(self, name: str) -> Audit:
        unseen = self.overlay.select(range(len(self.partitionings.reported), len(self.overlay.sizes)))
        return replace(self.audits[name], overlay=unseen)

    def mapped_by(self, partitioning: int, amount: str, mapped: pd.DataFrame | None = None) -> np.ndarray:
        """The map's hectares or pixels, by partition and class. Row 0 takes what lies outside every partition."""
        table = pd.DataFrame(self.mapped if mapped is None else mapped)
        rows = table[table["partitioning"] == partitioning]
        return sum_by(
            rows=rows["partition"].to_numpy() + 1,
            columns=np.searchsorted(self.legend.codes, rows["code"]),
            values=rows[amount].to_numpy(float) if amount in rows else np.zeros(len(rows)),
            shape=(self.overlay.sizes[partitioning] + 1, len(self.legend)),
        )

    def area_sample(self, partitioning: int) -> AreaSample:
        """The model's tally, with regions numbered as the rows of `mapped_by`."""
        blocks = self.model.blocks
        tally = blocks.tally
        # A point's design weight is an area already.
        by_area = self.sample_hectares is not None and self.design.traits is None
        # A prediction field has a row of the tally, and an area, for each feature.
        owner = tally.unit if self.design.has_map else slice(None)
        return AreaSample(
            region=self.overlay.table[tally.atom, partitioning] + 1,
            unit=tally.unit,
            truth=tally.truth,
            predicted=tally.predicted,
            weight=blocks.weights * (np.asarray(self.sample_hectares)[owner] if by_area else 1),
        )

    @cached_property
    def borrowing(self) -> Borrowing | None:
        """For the sharper estimates, from a sample of points on a map."""
        traits = self.design.traits
        if traits is None or self.model.blocks.unit_count.sum() < FEWEST_TO_BORROW:
            return None
        return Borrowing.fit(traits, self.area_sample(0), len(self.legend))

    def _indexed(self, tally: Tally) -> Tally:
        if not self.legend:
            return tally
        codes = self.legend.codes
        return replace(
            tally,
            truth=np.searchsorted(codes, tally.truth),
            predicted=np.searchsorted(codes, tally.predicted),
        )


def class_score(text: str, legend: Legend) -> ClassScore:
    spelt, _, single = text.partition(":")
    kind = re.sub(r"[\s_]", "-", spelt.strip().lower())
    if kind in ("auto", "weighted-f1"):
        kind = "f1"
    if kind not in ("f1", "macro-f1", "accuracy") or (single and kind != "f1"):
        raise InputError(f"--score is {text!r}. For classes choose f1, macro-f1, accuracy or f1:CLASS.")
    if not single:
        return ClassScore(len(legend), kind)
    index = legend.index(single, "--score")
    return ClassScore(len(legend), kind, single=index, single_name=legend.name(legend.codes[index]))


def pixel_hectares(lattice: PixelGrid, units: Units, grid: PixelGrid) -> np.ndarray:
    """The area of one of the grid's pixels at each unit."""
    share_of_block = grid.transform.determinant / lattice.transform.determinant
    hectares: np.ndarray = lattice.hectares(units.row, units.column) * share_of_block
    return hectares
