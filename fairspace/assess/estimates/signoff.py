"""Whether a map is good enough, and how it compares with another, as records."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ...errors import InputError
from ...fairness.paired import Paired
from ...fairness.scores import Score
from ...fairness.survey.verdicts import FAIL, PASS, UNDECIDED
from ..assessment import Assessment
from ..counting import BASE, MODEL
from .intervals import Certainty


@dataclass(frozen=True)
class SignOff:
    """The verdict is the whole map's. The counts are of the main partitioning's partitions that lie on the map."""

    design: str
    design_note: str
    overall_low: float
    overall_high: float
    rounds: int
    threshold: float | None = None
    verdict: str | None = None
    passed: int = 0
    failed: int = 0
    undecided: int = 0
    more_points: int = 0


@dataclass(frozen=True)
class WorseSpot:
    """A rectangle of the lattice's blocks, where the map named `worse` has significantly more errors."""

    worse: str
    rows: slice
    columns: slice
    score: float
    base_score: float
    share: float
    p_value: float


@dataclass(frozen=True)
class MapComparison:
    """`change` is the score of the map called `name` less that of the other."""

    name: str
    base_name: str
    change: float
    change_low: float
    change_high: float
    spots: list[WorseSpot]


def check_threshold(threshold: float | None, score: Score) -> None:
    if threshold is not None and threshold > 1 and score.higher_is_better:
        raise InputError(
            f"--threshold is {threshold:g}, but {score.title} runs from 0 to 1. Write 70% as 0.70."
        )


def sign_off(assessment: Assessment) -> SignOff:
    whole = Certainty.of_whole(assessment)
    low, high = whole.score if assessment.errors_are_spatial else ([np.nan], [np.nan])
    figures = SignOff(
        design=assessment.design.kind,
        design_note=assessment.design.note,
        overall_low=float(low[0]),
        overall_high=float(high[0]),
        rounds=int(whole.rounds[0]),
    )
    threshold = assessment.threshold
    if threshold is None:
        return figures
    parts = Certainty.of_partitions(assessment)
    main = assessment.model.overlay.slices[0]
    verdicts = parts.verdicts(threshold)[main][parts.on_map[main]]
    return replace(
        figures,
        threshold=threshold,
        verdict=str(whole.verdicts(threshold)[0]),
        passed=int(np.sum(verdicts == PASS)),
        failed=int(np.sum(verdicts == FAIL)),
        undecided=int(np.sum(verdicts == UNDECIDED)),
        more_points=int(np.nansum(parts.more_points(threshold)[main])),
    )


def points_needed(assessment: Assessment, threshold: float) -> np.ndarray:
    """For each of the user's zones, or else for the whole map; 0 where the verdict is decided."""
    if not assessment.partitionings.zone_layers:
        needed = Certainty.of_whole(assessment).more_points(threshold)
    else:
        main = assessment.model.overlay.slices[0]
        needed = Certainty.of_partitions(assessment).more_points(threshold)[main]
    return np.nan_to_num(needed).astype(np.int64)


def compare_maps(assessment: Assessment) -> MapComparison | None:
    change = Certainty.of_whole(assessment).change
    paired = assessment.paired
    if change is None or paired is None:
        return None
    spots = [
        *_worse_spots(paired, worse=paired, name=assessment.names[MODEL]),
        *_worse_spots(paired, worse=paired.swapped, name=assessment.names[BASE]),
    ]
    return MapComparison(
        name=assessment.names[MODEL],
        base_name=assessment.names[BASE],
        change=paired.first.scores.overall - paired.second.scores.overall,
        change_low=float(change.low[0]),
        change_high=float(change.high[0]),
        spots=spots,
    )


def _worse_spots(paired: Paired, worse: Paired, name: str) -> list[WorseSpot]:
    return [
        WorseSpot(
            worse=name,
            rows=spot.rows,
            columns=spot.columns,
            score=spot.score_of(paired.first.blocks),
            base_score=spot.score_of(paired.second.blocks),
            share=spot.share,
            p_value=spot.p_value,
        )
        for spot in worse.worse_spots
    ]
