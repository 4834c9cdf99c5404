"""How sure each score is, by whichever method the labels' design calls for."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...fairness.audit import Audit
from ...fairness.paired import Paired
from ...fairness.scores import ClassScore
from ...fairness.survey import scores as survey
from ...fairness.survey.bounds import Interval
from ...fairness.survey.verdicts import UNDECIDED, points_to_decide, verdicts
from ...sampling.kinds import HANDPICKED, Design
from ..assessment import Assessment


@dataclass(frozen=True)
class Certainty:
    """Of the partitions of an audit, or of the whole map as one partition."""

    audit: Audit
    paired: Paired | None
    design: Design
    pixels: np.ndarray  # How many the map has in each partition; infinity where that is not known.
    unlabelled: np.ndarray  # The share of those with no label, or an upper bound on it.

    @classmethod
    def of_partitions(cls, assessment: Assessment) -> Certainty:
        audit = assessment.model
        pixels = np.full(audit.overlay.partitions, np.inf)
        whole = cls.of_whole(assessment)
        if np.isfinite(whole.pixels[0]):
            for number in range(assessment.partitionings.with_areas):
                pixels[audit.overlay.slices[number]] = assessment.mapped_by(number, "pixels")[1:].sum(1)
        # No partition has more unlabelled pixels than the whole map.
        at_most = np.minimum(pixels, audit.samples + (whole.pixels - whole.audit.samples).clip(0))
        return cls(audit, assessment.paired, assessment.design, pixels, _unlabelled(audit, at_most))

    @classmethod
    def of_whole(cls, assessment: Assessment) -> Certainty:
        audit = assessment.model.whole
        known = assessment.design.has_map and assessment.mapped is not None
        pixels = np.array([assessment.mapped_by(0, "pixels").sum() if known else np.inf])
        paired = assessment.paired.whole if assessment.paired else None
        return cls(audit, paired, assessment.design, pixels, _unlabelled(audit, pixels))

    @cached_property
    def score(self) -> Interval:
        score = self.audit.blocks.score
        values = self.audit.scores.values
        if not isinstance(score, ClassScore):
            return Interval(*self.audit.intervals)
        if self.design.sample:
            return survey.score_intervals(self.audit, score, self.design.sample)
        if not self._reach[np.isfinite(values)].any():
            return Interval(values, values)
        low, high = self.audit.intervals
        lowest = values * (1 - self._reach)
        return Interval(np.maximum(low, lowest), np.minimum(high, lowest + self._reach))

    @cached_property
    def change(self) -> Interval | None:
        """Of the score less the base's."""
        paired = self.paired
        if paired is None:
            return None
        if self.design.sample:
            return survey.change_intervals(paired.first, paired.second, self.design.sample)
        low, high = paired.intervals
        reach = np.where(self._reach < 1, 2 * self._reach, np.inf)
        return Interval(np.maximum(low, paired.change - reach), np.minimum(high, paired.change + reach))

    @property
    def on_map(self) -> np.ndarray:
        on_map: np.ndarray = (self.audit.units > 0) | (np.isfinite(self.pixels) & (self.pixels > 0))
        return on_map

    @property
    def rounds(self) -> np.ndarray:
        """The last round that added points to each partition; 0 for labels that come in no rounds."""
        sample = self.design.sample
        if sample is None or sample.round is None:
            return np.zeros(len(self.pixels), int)
        return sample.rounds_in(self.audit.weights_by(self.audit.blocks.tally.unit, len(sample)))

    def verdicts(self, threshold: float) -> np.ndarray:
        """Hand-picked labels decide nothing: they are purer than the land around them."""
        if self.design.kind == HANDPICKED:
            return np.full(len(self.pixels), UNDECIDED)
        return verdicts(self.score, threshold, self.audit.blocks.score.higher_is_better)

    def more_points(self, threshold: float) -> np.ndarray:
        """How many more random points would probably decide each partition; NaN where none are called for."""
        score = self.audit.blocks.score
        values = np.nan_to_num(self.audit.scores.values, nan=self.audit.scores.overall)
        units = self.audit.units
        if not isinstance(score, ClassScore):
            return np.full(len(units), np.nan)
        counted = units * (self.design.kind != HANDPICKED)
        worth = np.ones(len(units))
        if not score.is_share_of_all:
            # Few points bear on such a score, and the interval so far shows how few.
            seen = np.nan_to_num(self.score.high - self.score.low, nan=1.0)
            worth = (16 * threshold * (1 - threshold) / (seen**2 * units.clip(1)).clip(1e-9)).clip(0.01, 1)
        more = points_to_decide(values, threshold, counted * worth, self.rounds, self.pixels * worth) / worth
        return np.where(self.on_map & (self.verdicts(threshold) == UNDECIDED), np.ceil(more), np.nan)

    @cached_property
    def _reach(self) -> np.ndarray:
        """How far the unlabelled pixels could move each score, whatever they are."""
        score = self.audit.blocks.score
        if not isinstance(score, ClassScore):
            return np.ones(len(self.pixels))
        if not score.is_share_of_all:
            return (self.unlabelled > 0).astype(float)
        # In F1 an error counts against two classes.
        return np.minimum(self.unlabelled * (1 if score.kind == "accuracy" else 2), 1)


def _unlabelled(audit: Audit, pixels: np.ndarray) -> np.ndarray:
    share: np.ndarray = (1 - audit.samples / pixels.clip(1)).clip(0)
    return share
