"""What is known of how the labels were chosen, which decides what may be estimated from them."""

from __future__ import annotations

from dataclasses import dataclass

import pandas as pd

from ..fairness.survey.sample import Sample
from ..fairness.survey.sharper import MapTraits

OWN_SAMPLE = "sample"
POST_STRATIFIED = "post-stratified"
WEIGHTED = "weighted"
EQUAL = "equal"
DENSE = "dense"
HANDPICKED = "handpicked"
PROBABILITY_SAMPLES = (OWN_SAMPLE, POST_STRATIFIED, WEIGHTED, EQUAL)
FULL_COVER = 0.9  # Labels on this share of a map cover it.


@dataclass(frozen=True)
class Design:
    """By default the labels are no probability sample."""

    kind: str = HANDPICKED
    note: str = (
        "The labels are not known to be a probability sample, so the scores describe the labelled places, and "
        "only mapped areas are given."
    )
    has_map: bool = True  # False where the predictions are a field of the labels.
    scored_share: float = 1.0  # The part of the labels that a split leaves for testing.
    sample: Sample | None = None  # Where the units were drawn independently.
    # As `Assessment.mapped`, within the area that a probability sample stands for, where that is known.
    sampled: pd.DataFrame | None = None
    no_areas: str = ""  # Why a probability sample gives no areas all the same.
    traits: MapTraits | None = None  # For a sample of points on a map.

    @classmethod
    def dense(cls, scored_share: float = 1.0) -> Design:
        note = "The labels cover the ground densely, so no sampling weights are needed."
        return cls(kind=DENSE, note=note, scored_share=scored_share)

    @property
    def is_probability_sample(self) -> bool:
        return self.kind in PROBABILITY_SAMPLES
