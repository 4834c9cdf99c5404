"""How sure each score is, by whichever method the labels' design calls for."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...fairness.audit import Audit
from ...fairness.measures import MIN_UNITS
from ...fairness.paired import Paired
from ...fairness.scores import TINY, ClassScore
from ...fairness.survey import scores as survey
from ...fairness.survey.bounds import Interval
from ...fairness.survey.verdicts import UNDECIDED, likely_scores, points_to_decide, verdicts
from ..assessment import Assessment
from ..design import FULL_COVER, HANDPICKED, Design

# The labels stand for a partition if so much of its map was open to the sample, or has dense labels.
LEAST_SAMPLED = 0.95
LEAST_LABELLED = 0.5


@dataclass(frozen=True)
class Certainty:
    """Of the partitions of an audit, or of the whole map as one partition."""

    audit: Audit
    paired: Paired | None
    design: Design
    pixels: np.ndarray  # How many the map has in each partition; infinity where that is not known.
    unlabelled: np.ndarray  # The share of those with no label, or an upper bound on it.
    represented: np.ndarray  # Whether the labels stand for all of each partition.

    @classmethod
    def of_partitions(cls, assessment: Assessment) -> Certainty:
        audit = assessment.model
        whole = cls.of_whole(assessment)
        pixels = np.full(audit.overlay.partitions, np.inf)
        represented = np.full(len(pixels), assessment.design.kind != HANDPICKED)
        if np.isfinite(whole.pixels[0]):
            for number in range(assessment.partitionings.with_areas):
                part = audit.overlay.slices[number]
                pixels[part] = assessment.mapped_by(number, "pixels")[1:].sum(1)
                sampled = assessment.mapped_by(number, "pixels", assessment.design.sampled)[1:].sum(1)
                represented[part] = _is_represented(
                    assessment.design,
                    sampled=sampled / pixels[part].clip(1),
                    labelled=audit.samples[part] / pixels[part].clip(1),
                    labelled_overall=1 - whole.unlabelled[0],
                )
        # No partition has more unlabelled pixels than the whole map.
        at_most = np.minimum(pixels, audit.samples + (whole.pixels - whole.audit.samples).clip(0))
        return cls(
            audit=audit,
            paired=assessment.paired,
            design=assessment.design,
            pixels=pixels,
            unlabelled=_unlabelled(audit, at_most),
            represented=represented,
        )

    @classmethod
    def of_whole(cls, assessment: Assessment) -> Certainty:
        """Of a sample that covers part of the map, this is that part."""
        audit = assessment.model.whole
        design = assessment.design
        known = design.has_map and assessment.mapped is not None
        pixels = np.array([assessment.mapped_by(0, "pixels").sum() if known else np.inf])
        unlabelled = _unlabelled(audit, pixels)
        labelled = 1 - unlabelled if known else np.ones(1)
        return cls(
            audit=audit,
            paired=assessment.paired.whole if assessment.paired else None,
            design=design,
            pixels=pixels,
            unlabelled=unlabelled,
            represented=_is_represented(design, np.ones(1), labelled, labelled_overall=labelled[0]),
        )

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
        """Labels that were picked by hand, or that cover a corner of a partition, decide nothing."""
        decided = verdicts(self.score, threshold, self.audit.blocks.score.higher_is_better)
        return np.where(self.represented, decided, UNDECIDED)

    def more_points(self, threshold: float) -> np.ndarray:
        """How many more random points would probably decide each partition; NaN where none are called for."""
        score = self.audit.blocks.score
        units = self.audit.units
        if not isinstance(score, ClassScore):
            return np.full(len(units), np.nan)
        values = self.audit.scores.values
        # Only a probability sample can be added to. Other labels leave a new one to start from nothing.
        counted = np.where(self.represented & self.design.is_probability_sample, units, 0)
        likely = self._likely_scores(threshold)
        worth = np.ones(len(units)) if score.is_share_of_all else self._worth_of_a_point()
        more = points_to_decide(
            np.where(np.isfinite(values), values, likely[0]),
            likely,
            threshold,
            points=counted * worth,
            rounds=self.rounds,
            pixels=self.pixels * worth,
        )
        is_open = self.on_map & (self.verdicts(threshold) == UNDECIDED)
        return np.where(is_open, np.ceil(more / worth), np.nan)

    def _likely_scores(self, threshold: float) -> tuple[np.ndarray, np.ndarray]:
        scores = self.audit.scores
        low, high = self.score
        all_units = self.audit.blocks.unit_count.sum()
        guess = float(np.average([scores.overall, threshold], weights=[all_units, MIN_UNITS]))
        found = [
            likely_scores(scores.values[part], Interval(low[part], high[part]), otherwise=guess)
            for part in self.audit.overlay.slices
        ]
        mean, variance = np.hstack(found)
        return mean, variance

    def _worth_of_a_point(self) -> np.ndarray:
        """Few points bear on one class's score, or on a rare class's part in macro F1. The interval shows how few."""
        width = np.nan_to_num(self.score.high - self.score.low, nan=1.0)
        binomial_width = 2 / np.sqrt(self.audit.units.clip(1))
        worth: np.ndarray = ((binomial_width / width.clip(TINY)) ** 2).clip(0.01, 1)
        return worth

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


def _is_represented(
    design: Design, sampled: np.ndarray, labelled: np.ndarray, labelled_overall: float
) -> np.ndarray:
    """From the shares of each partition's map that lie in the sampled area, and that are labelled and scored."""
    if design.is_probability_sample:
        return sampled >= LEAST_SAMPLED
    if design.kind == HANDPICKED:
        return np.zeros(len(labelled), bool)
    if design.scored_share == 1:
        return labelled >= LEAST_LABELLED
    # A split's blocks fall at random, so a zone may hold fewer than its share although all was labelled.
    enough: np.ndarray = np.maximum(labelled, labelled_overall) >= FULL_COVER * design.scored_share
    return enough


def _unlabelled(audit: Audit, pixels: np.ndarray) -> np.ndarray:
    share: np.ndarray = (1 - audit.samples / pixels.clip(1)).clip(0)
    return share
