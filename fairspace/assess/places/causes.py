"""Why a zone scores as it does, in the names of its classes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from ...fairness.audit import Audit
from ...fairness.measures import accuracy_gaps
from ...fairness.scores import TINY, ClassScore
from ...legend import Legend

FEW_SAMPLES = 20  # With fewer of a class, counts are more honest than percentages.
SECOND_CLASS = 0.5  # A second class is named if it costs at least this share of the first.
COMMONER = 1.25  # A class with so many times its overall share is called commoner in a zone.
CLASSES_BEHIND_GAP = 6


@dataclass(frozen=True)
class MissedClass:
    """One class in one zone, against the same class over the whole map."""

    name: str
    share: float
    overall_share: float
    recall: float
    overall_recall: float
    samples: int
    missed: int
    mapped_as: str  # What the missed samples are most often taken for.

    @property
    def is_worse_here(self) -> bool:
        """Whether it costs the zone more by being mapped worse there than by being commoner there."""
        from_mapping = self.share * (self.overall_recall - self.recall)
        from_mix = (self.share - self.overall_share) * (1 - self.overall_recall)
        return from_mapping > from_mix

    @property
    def _count(self) -> str:
        if self.missed < self.samples:
            return f"{self.missed} of its {self.samples} samples"
        return {1: "its one sample", 2: "both its samples"}.get(
            self.samples, f"all its {self.samples} samples"
        )

    @property
    def sentence(self) -> str:
        mistake = f"most often taken for {self.mapped_as}"
        if self.samples < FEW_SAMPLES:
            return f"{self.name} is missed in {self._count}, {mistake}."
        share = f"{_percent(self.share)} of the land checked"
        if self.missed == self.samples:
            return f"{self.name}, {share}, is never found, and is {mistake}."
        found = f"is found {_percent(self.recall)} of the time"
        if self.is_worse_here:
            found += f" ({_percent(self.overall_recall)} overall)"
        elif self.share >= COMMONER * self.overall_share:
            share += f" ({_percent(self.overall_share)} overall)"
        return f"{self.name}, {share}, {found}, and is {mistake}."


@dataclass(frozen=True)
class ClassGap:
    """What one class costs the below-average zones, pooled."""

    class_: str
    share: float
    overall_share: float
    recall: float
    overall_recall: float
    class_mix_gap: float
    adjusted_gap: float


def given_names(legend: Legend) -> dict[int, str]:
    """A map written with no names stores its codes in their place."""
    return {code: name for code, name in legend.names.items() if name != str(code)}


def class_name(legend: Legend, index: int) -> str:
    """A bare number would read as a figure in a sentence."""
    code = legend.codes[index]
    return f"class {code}" if legend.name(code) == str(code) else legend.name(code)


def why(missed: Sequence[MissedClass]) -> str:
    if not missed:
        return ""
    text = " ".join([missed[0].sentence, *(f"The next worst class is {one.name}." for one in missed[1:])])
    return text[0].upper() + text[1:] if text.startswith("class ") else text


def missed_classes(
    audit: Audit, score: ClassScore, legend: Legend, rows: np.ndarray
) -> list[list[MissedClass]]:
    """For the given partitions: the one or two classes whose errors weigh most on each."""
    pooled, parts = audit.counts
    overall_share, overall_recall = _shares_and_recalls(score, pooled)
    tally = audit.blocks.tally
    pairs = tally.truth * score.classes + tally.predicted
    weights = audit.overlay.spread_over(tally.atom, pairs, audit.blocks.weights)
    counts = audit.overlay.spread_over(tally.atom, pairs, tally.count.astype(float))
    found = []
    for row in rows:
        share, recall = _shares_and_recalls(score, parts[row])
        errors = share * (1 - recall)
        # Against the whole, what counts is the excess; these sum to the zone's gap in accuracy.
        excess = errors - overall_share * (1 - overall_recall)
        cost = excess if excess.sum() > 0 else errors
        missed = []
        for index in _costliest(score, cost, errors):
            samples = _mapped_as(counts, row, index, score.classes)
            mistaken = _mapped_as(weights, row, index, score.classes)
            mistaken[index] = 0
            missed.append(
                MissedClass(
                    name=class_name(legend, index),
                    share=share[index],
                    overall_share=overall_share[index],
                    recall=recall[index],
                    overall_recall=overall_recall[index],
                    samples=round(samples.sum()),
                    missed=round(samples.sum() - samples[index]),
                    mapped_as=class_name(legend, int(mistaken.argmax())),
                )
            )
        found.append(missed)
    return found


def classes_behind_gap(audit: Audit, legend: Legend) -> list[ClassGap]:
    """In the main partitioning's below-average partitions, pooled: the classes that cost most accuracy."""
    pooled, parts = audit.counts
    main = audit.overlay.slices[0]
    below_average = audit.scores.lag(audit.scores.overall)[main] > 0
    weak = parts[main][below_average].sum(0)
    score = audit.scores.score
    if not isinstance(score, ClassScore) or not weak.any():
        return []
    share, recall = _shares_and_recalls(score, weak)
    overall_share, overall_recall = _shares_and_recalls(score, pooled)
    from_mix = (share - overall_share) * (overall_recall - overall_share @ overall_recall)
    _, from_mapping = accuracy_gaps(score, pooled, weak)
    gap = from_mix + from_mapping
    costly = [index for index in np.argsort(gap, kind="stable") if gap[index] < 0 and share[index] > 0]
    return [
        ClassGap(
            class_=legend.name(legend.codes[index]),
            share=share[index],
            overall_share=overall_share[index],
            recall=recall[index],
            overall_recall=overall_recall[index],
            class_mix_gap=from_mix[index],
            adjusted_gap=from_mapping[index],
        )
        for index in costly[:CLASSES_BEHIND_GAP]
    ]


def _shares_and_recalls(score: ClassScore, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    hits, truths, _ = score.parts(counts)
    return truths / truths.sum(), hits / truths.clip(TINY)


def _costliest(score: ClassScore, cost: np.ndarray, errors: np.ndarray) -> list[int]:
    if score.single is not None:
        return [score.single] if errors[score.single] > TINY else []
    first_two = np.argsort(-cost, kind="stable")[:2]
    return [int(index) for index in first_two if cost[index] >= max(SECOND_CLASS * cost.max(), TINY)]


def _mapped_as(by_pair: sparse.csr_array, row: int, truth: int, classes: int) -> np.ndarray:
    """In one partition, how much of one true class is mapped as each class."""
    own = slice(by_pair.indptr[row], by_pair.indptr[row + 1])
    truths, predicted = np.divmod(by_pair.indices[own], classes)
    return np.bincount(predicted, by_pair.data[own] * (truths == truth), classes)


def _percent(share: float) -> str:
    return "under 1%" if 0 < share < 0.005 else f"{share:.0%}"
