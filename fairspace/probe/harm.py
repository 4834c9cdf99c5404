"""A probe's harm in points and hectares, and whether that is enough to matter."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ..assess.assessment import Assessment
from ..assess.counting import BASE, MODEL
from ..assess.estimates.intervals import Certainty
from ..assess.probing import AREA_THAT_MATTERS, SCORE_THAT_MATTERS, AreaShift, Harm, Move
from ..fairness.audit import Audit

# A class that covers less of the place could double with no consequence.
MINOR_CLASS = 0.05
LISTED_MOVES = 12


def harm_done(assessment: Assessment, attacked: Sequence[int]) -> Harm | None:
    """In whichever attacked partition lost most. With none named, the whole target was attacked."""
    target = assessment.partitionings.main
    probe = assessment.audits[MODEL]
    base = assessment.audits[BASE]
    loss = base.scores.values - probe.scores.values
    assessed = [index for index in attacked or range(len(target)) if np.isfinite(loss[index])]
    if not assessed:
        return None
    index = max(assessed, key=lambda one: loss[one])
    low, high = Certainty.of_partitions(assessment).change or np.full((2, len(loss)), np.nan)
    by_class = _mapped_hectares(assessment, index)
    area = by_class.sum() if len(by_class) else np.nan
    moved = assessment.moved
    moves = None if moved is None else moved[moved["label"] == target.labels[index]]
    shift = None if moves is None else _largest_shift(moves, by_class)
    real = bool(high[index] < 0)
    return Harm(
        place="the target" if len(target) == 1 else target.labels[index],
        row=index,
        before=base.scores.values[index],
        after=probe.scores.values[index],
        loss_low=-high[index],
        loss_high=-low[index],
        hectares=area,
        changed_hectares=np.nan if moves is None else moves["hectares"].sum(),
        wrong_hectares=area * (_error_rate(probe, index) - _error_rate(base, index)),
        shift=shift,
        moves=[] if moves is None else largest_moves(moves)[:LISTED_MOVES],
        real=real,
        matters=real and bool(loss[index] >= SCORE_THAT_MATTERS or _moves_a_total(shift, area)),
    )


def largest_moves(moved: pd.DataFrame) -> list[Move]:
    """The hectares of each pair of classes, the largest first."""
    by_pair = moved.groupby(["from", "to"])["hectares"].sum().sort_values(ascending=False, kind="stable")
    return [Move(from_=source, to=sink, hectares=area) for (source, sink), area in by_pair.items()]


def _mapped_hectares(assessment: Assessment, partition: int) -> pd.Series:
    """In the probe's map, by class name."""
    mapped = assessment.mapped
    if mapped is None:
        return pd.Series(dtype=float)
    own = mapped[(mapped["partitioning"] == 0) & (mapped["partition"] == partition)]
    return own["hectares"].groupby(own["code"].map(assessment.legend.name).to_numpy()).sum()


def _largest_shift(moves: pd.DataFrame, by_class: pd.Series) -> AreaShift | None:
    gained = moves.groupby("to")["hectares"].sum()
    lost = moves.groupby("from")["hectares"].sum()
    net = gained.sub(lost, fill_value=0)
    if net.empty or by_class.empty:
        return None
    name = net.abs().idxmax()
    now = by_class.get(name, 0.0)
    return AreaShift(class_=name, base_hectares=max(now - net[name], 0.0), hectares=now)


def _moves_a_total(shift: AreaShift | None, area: float) -> bool:
    if shift is None:
        return False
    yardstick = max(shift.base_hectares, MINOR_CLASS * area)
    return abs(shift.hectares - shift.base_hectares) >= AREA_THAT_MATTERS * yardstick


def _error_rate(audit: Audit, partition: int) -> float:
    _, parts = audit.counts
    score = audit.scores.score
    return float(score.loss(parts[partition]) / score.size(parts[partition]))
