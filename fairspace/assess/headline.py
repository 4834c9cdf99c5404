"""A model's headline figures: for each partitioning, and averaged over them all."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ..fairness.audit import Audit
from ..fairness.measures import accuracy_gaps, mean_of_known, per_partitioning
from ..fairness.scores import ClassScore
from .assessment import Assessment
from .counting import BASE


@dataclass(frozen=True)
class Headline:
    """The measures that need no resampling. docs/scores.md defines them. NaN is unknown."""

    overall: float
    worst: float
    spread: float
    shortfall: float
    m_fair: float
    m_fair_squared: float

    @staticmethod
    def of(audit: Audit, base: Audit | None) -> Headline:
        """Averaged over the partitionings."""
        by_partitioning = audit.scores.summary((base or audit).scores)
        return Headline(overall=audit.scores.overall, **_averaged(by_partitioning))

    @staticmethod
    def of_main(audit: Audit, base: Audit | None) -> Headline:
        """For the main partitioning alone."""
        by_partitioning = audit.scores.summary((base or audit).scores)
        return Headline(overall=audit.scores.overall, **_at(by_partitioning, 0))

    @staticmethod
    def on_unseen_grids(assessment: Assessment, name: str) -> Headline | None:
        """The same for the tally `name`, over the grids that training never saw."""
        if not assessment.partitionings.unseen:
            return None
        return Headline.of(assessment.on_unseen_grids(name), assessment.on_unseen_grids(BASE))


@dataclass(frozen=True)
class Measures(Headline):
    """The headline with what chance alone would give. The last two are unknown for numbers."""

    noise_floor: float
    detectable_gap: float
    p_value: float
    class_mix_gap: float = np.nan
    adjusted_gap: float = np.nan


def measure(audit: Audit, base: Audit | None) -> tuple[Measures, list[Measures]]:
    """The measures over the set of partitionings, and those of each."""
    overall = audit.scores.overall
    _, detectable = audit.chance.weak_partitions()
    by_partitioning = {
        **audit.scores.summary((base or audit).scores),
        **_gap_sizes(audit),
        "noise_floor": audit.chance.noise_floor(),
        "detectable_gap": per_partitioning(detectable, audit.overlay),
    }
    p_values, p_value_of_set = audit.chance.p_values()
    each = [
        Measures(overall=overall, p_value=float(p_value), **_at(by_partitioning, number))
        for number, p_value in enumerate(p_values)
    ]
    return Measures(overall=overall, p_value=p_value_of_set, **_averaged(by_partitioning)), each


def _gap_sizes(audit: Audit) -> dict[str, np.ndarray]:
    """Per partitioning, the mean size of the two parts of the accuracy gap."""
    score = audit.scores.score
    if not isinstance(score, ClassScore):
        return {}
    from_mix, by_class = accuracy_gaps(score, *audit.counts)
    assessed = np.isfinite(audit.scores.values)
    gaps = {"class_mix_gap": from_mix, "adjusted_gap": by_class.sum(1)}
    return {
        name: per_partitioning(np.where(assessed, np.abs(gap), np.nan), audit.overlay)
        for name, gap in gaps.items()
    }


def _averaged(by_partitioning: Mapping[str, np.ndarray]) -> dict[str, float]:
    return {name: float(mean_of_known(values)) for name, values in by_partitioning.items()}


def _at(by_partitioning: Mapping[str, np.ndarray], number: int) -> dict[str, float]:
    return {name: float(values[number]) for name, values in by_partitioning.items()}
