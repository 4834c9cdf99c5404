"""The figures of report.json, as typed records. docs/results.md describes the keys."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from ..fairness.audit import Audit
from ..fairness.redraw import SCALES
from ..fairness.scores import Score
from ..space.partitionings import Partitioning
from ..styles.fields import FLAGGED
from .assessment import Assessment
from .counting import BASE, MODEL
from .estimates.areas import WHOLE
from .estimates.signoff import MapComparison, SignOff, compare_maps, sign_off
from .headline import Headline, Measures, measure
from .places.causes import ClassGap, classes_behind_gap
from .records import OPTIONAL

WEAKEST = 10
ABOUT_ZONES = ["partitioning", "partition", "label", "zone_id", "map_cover"]
ABOUT_ZONES += ["sharp_ha", "sharp_low_ha", "sharp_high_ha"]


@dataclass(frozen=True, kw_only=True)
class PartitioningFindings(Measures):
    """One partitioning's own measures."""

    name: str
    partitions: int
    assessed: int
    worst_zone: str | None
    flagged: list[str]  # The partitions that are significantly worse than the whole, the worst first.
    base: Measures | None = field(default=None, metadata=OPTIONAL)


@dataclass(frozen=True)
class UnseenGrids(Headline):
    """The headline over grids that training never saw."""

    grids: list[str]
    base: Headline | None


@dataclass(frozen=True)
class Shuffle:
    """The blocks that were shuffled to find what chance gives."""

    blocks: int
    block_metres: float


@dataclass(frozen=True)
class Spot:
    """A hot spot."""

    rank: int
    score: float
    share: float
    p_value: float


@dataclass(frozen=True)
class AtScale:
    """The spread under redrawn grids that are so many partitions across."""

    across: int
    grids: int
    lowest: float
    spread: float
    highest: float
    noise_floor: float


@dataclass(frozen=True, kw_only=True)
class Findings(Measures):
    """The measures averaged over all partitionings, then the details."""

    score: str
    samples: int
    units: int
    unit_name: str
    zones: PartitioningFindings  # The main partitioning: the user's zones, or else the finest grid.
    zones_given: bool
    significantly_worse: int
    weakest: pd.DataFrame
    classes_behind_gap: list[ClassGap]
    hot_spots: list[Spot]
    scales: list[AtScale]
    shuffle: Shuffle
    partitionings: list[PartitioningFindings]
    signoff: SignOff
    areas: pd.DataFrame | None = field(
        default=None, metadata=OPTIONAL
    )  # Of the whole map, the largest first.
    accuracy: pd.DataFrame | None = field(default=None, metadata=OPTIONAL)
    confusion: pd.DataFrame | None = field(default=None, metadata=OPTIONAL)
    comparison: MapComparison | None = field(default=None, metadata=OPTIONAL)
    base: Measures | None = field(default=None, metadata=OPTIONAL)
    best_fifth_gain: float | None = field(default=None, metadata=OPTIONAL)
    unseen_grids: UnseenGrids | None = field(default=None, metadata=OPTIONAL)


def gather(assessment: Assessment, partitions: pd.DataFrame, tables: Mapping[str, pd.DataFrame]) -> Findings:
    """`tables` are those by class that could be filled."""
    model = assessment.model
    base = assessment.base
    measures, each = measure(model, base)
    base_measures, base_each = measure(base, base) if base else (None, [None] * len(each))
    ranked = [_weakest_first(partitions.iloc[part], assessment.score) for part in model.overlay.slices]
    partitionings = [
        _of_partitioning(one, rows, own, other)
        for one, rows, own, other in zip(assessment.partitionings.reported, ranked, each, base_each)
    ]
    return Findings(
        **vars(measures),
        score=assessment.score.title,
        samples=int(model.blocks.tally.count.sum()),
        units=int(model.blocks.unit_count.sum()),
        unit_name=assessment.unit_name,
        zones=partitionings[0],
        zones_given=assessment.partitionings.zone_layers > 0,
        significantly_worse=len(partitionings[0].flagged),
        weakest=ranked[0].head(WEAKEST).drop(columns="details", errors="ignore"),
        classes_behind_gap=classes_behind_gap(model, assessment.legend),
        hot_spots=_hot_spots(model),
        scales=_scales(model),
        shuffle=Shuffle(model.chance.blocks, model.chance.square_side * assessment.lattice.pixel_metres),
        partitionings=partitionings,
        signoff=sign_off(assessment),
        areas=_whole_areas(tables["areas"]) if "areas" in tables else None,
        accuracy=tables.get("accuracy"),
        confusion=tables.get("confusion"),
        comparison=compare_maps(assessment),
        base=base_measures,
        best_fifth_gain=model.scores.best_fifth_gain(base.scores) if base else None,
        unseen_grids=_unseen_grids(assessment),
    )


def _weakest_first(rows: pd.DataFrame, score: Score) -> pd.DataFrame:
    return rows.dropna(subset="score").sort_values("score", ascending=score.higher_is_better, kind="stable")


def _of_partitioning(
    partitioning: Partitioning, ranked: pd.DataFrame, measures: Measures, base: Measures | None
) -> PartitioningFindings:
    return PartitioningFindings(
        **vars(measures),
        name=partitioning.name,
        partitions=len(partitioning),
        assessed=len(ranked),
        worst_zone=next(iter(ranked["label"]), None),
        flagged=ranked.loc[ranked["status"] == FLAGGED, "label"].tolist(),
        base=base,
    )


def _whole_areas(areas: pd.DataFrame) -> pd.DataFrame:
    whole = areas[areas["partitioning"] == WHOLE].drop(columns=ABOUT_ZONES, errors="ignore")
    return whole.sort_values(["reference_ha", "mapped_ha"], ascending=False)


def _unseen_grids(assessment: Assessment) -> UnseenGrids | None:
    own = Headline.on_unseen_grids(assessment, MODEL)
    if own is None:
        return None
    names = [grid.name for grid in assessment.partitionings.unseen]
    return UnseenGrids(**vars(own), grids=names, base=Headline.on_unseen_grids(assessment, BASE))


def _hot_spots(audit: Audit) -> list[Spot]:
    return [
        Spot(rank=rank, score=spot.score, share=spot.share, p_value=spot.p_value)
        for rank, spot in enumerate(audit.hot_spots, 1)
    ]


def _scales(audit: Audit) -> list[AtScale]:
    rows = []
    for scale in SCALES:
        if grids := [grid for grid in audit.redrawn if grid.scale == scale]:
            spreads = np.array([grid.spread for grid in grids])
            rows.append(
                AtScale(
                    across=scale,
                    grids=len(grids),
                    lowest=spreads.min(),
                    spread=spreads.mean(),
                    highest=spreads.max(),
                    noise_floor=float(np.mean([grid.noise_floor for grid in grids])),
                )
            )
    return rows
