"""The main partitioning zone by zone: what the opening of a report is about."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, fields

import numpy as np
import pandas as pd
import shapely

from ...fairness.scores import ClassScore
from ...space.partitionings import Partitioning
from ...styles.fields import FLAGGED
from ..assessment import Assessment
from .causes import MissedClass, missed_classes, why
from .coverage import Footprint


@dataclass(frozen=True)
class Zone:
    """A row of the partition table. A figure that is unknown or does not apply is NaN, and such text is empty."""

    row: int
    outline: shapely.Geometry  # In the lattice's CRS.
    part: shapely.Geometry | None  # What was assessed, if that is less than the whole.
    missed: list[MissedClass] = field(default_factory=list)
    label: str = ""
    samples: int = 0
    units: int = 0
    coverage: float = np.nan
    score: float = np.nan
    score_low: float = np.nan
    score_high: float = np.nan
    status: str = ""
    base_score: float = np.nan
    change: float = np.nan
    change_low: float = np.nan
    change_high: float = np.nan
    sharp_score: float = np.nan
    sharp_low: float = np.nan
    sharp_high: float = np.nan
    bias: float = np.nan
    verdict: str = ""
    more_points: float = np.nan
    why: str = ""

    @property
    def assessed(self) -> bool:
        return bool(np.isfinite(self.score))

    @property
    def flagged(self) -> bool:
        return self.status == FLAGGED

    @property
    def drawn(self) -> shapely.Geometry:
        return self.outline if self.part is None else self.part


def explain_zones(
    assessment: Assessment, partitions: pd.DataFrame, footprint: Footprint | None
) -> tuple[pd.DataFrame, list[Zone]]:
    """The partition table with `coverage` and `why`, and the main partitioning's zones, the weakest first.

    Only the user's first few zone layers, or else the finest grid, are explained.
    """
    partitionings = assessment.partitionings
    explained = partitionings.reported[: partitionings.with_areas or 1]
    shapes = np.concatenate([one.shapes for one in explained])
    coverage, parts = _coverage(shapes, partitions, footprint)
    table = partitions.assign(coverage=pd.Series(coverage))
    missed = {}
    if isinstance(assessment.score, ClassScore):
        weak = np.flatnonzero(_is_weak(table.head(len(shapes)), assessment.model.scores.overall))
        by_zone = missed_classes(assessment.model, assessment.score, assessment.legend, weak)
        missed = dict(zip(weak.tolist(), by_zone))
        table["why"] = [why(missed.get(row, [])) for row in range(len(table))]
    rows = _on_the_data(partitionings.main, table, footprint)
    ranked = rows.sort_values("score", ascending=assessment.score.higher_is_better, kind="stable")
    return table, _as_zones(ranked, shapes, parts, missed)


def _coverage(
    shapes: np.ndarray, partitions: pd.DataFrame, footprint: Footprint | None
) -> tuple[np.ndarray, np.ndarray]:
    if footprint is None:
        return np.full(len(shapes), np.nan), np.full(len(shapes), None)
    shares, parts = footprint.parts_of(shapes)
    rows = partitions.head(len(shapes))
    sampled = rows["samples"].to_numpy() > 0
    # The footprint is as coarse as a block: it may spill into a zone with no sample, or miss a speck with some.
    missed = sampled & (shares == 0)
    shares[missed] = np.nan
    shares[~sampled] = 0
    parts[missed | rows["score"].isna().to_numpy()] = None
    return shares, parts


def _is_weak(rows: pd.DataFrame, overall: float) -> pd.Series:
    failed = rows["verdict"].isin(["fail"]) if "verdict" in rows else False
    return rows["score"].notna() & ((rows["score"] < overall) | failed)


def _on_the_data(main: Partitioning, table: pd.DataFrame, footprint: Footprint | None) -> pd.DataFrame:
    """A state's layer of counties may reach far beyond the map."""
    rows = table.head(len(main))
    if footprint is None:
        return rows
    wants_points = rows["more_points"].notna() if "more_points" in rows else False
    return rows[(rows["samples"] > 0) | wants_points | footprint.reaches(main.shapes)]


def _as_zones(
    rows: pd.DataFrame,
    shapes: np.ndarray,
    parts: np.ndarray,
    missed: Mapping[int, list[MissedClass]],
) -> list[Zone]:
    zones = []
    for row, values in rows.filter([one.name for one in fields(Zone)]).to_dict("index").items():
        known = {name: value for name, value in values.items() if not pd.isna(value)}
        zones.append(Zone(row=row, outline=shapes[row], part=parts[row], missed=missed.get(row, []), **known))
    return zones
