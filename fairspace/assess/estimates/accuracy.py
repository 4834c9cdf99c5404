"""The whole map's confusion matrix, and each class's user's and producer's accuracy."""

from __future__ import annotations

import numpy as np
import pandas as pd

from ...fairness.survey.accuracy import producers_accuracy, users_accuracy
from ...fairness.survey.areas import sum_by
from ..assessment import Assessment
from .intervals import Certainty
from .tables import class_columns


def confusion_table(assessment: Assessment) -> pd.DataFrame:
    """A row per pair of classes that occurs. `share` is weighted by the design (Olofsson et al. 2014, Eq. 4)."""
    blocks = assessment.model.blocks
    tally = blocks.tally
    shape = (len(assessment.legend),) * 2
    samples = sum_by(tally.predicted, tally.truth, tally.count, shape)
    weights = sum_by(tally.predicted, tally.truth, blocks.weights, shape)
    mapped, true = np.nonzero(samples)
    return pd.DataFrame(
        {
            **class_columns(assessment.legend, mapped, prefix="map_"),
            **class_columns(assessment.legend, true, prefix="reference_"),
            "samples": samples[mapped, true].astype(np.int64),
            "share": weights[mapped, true] / weights.sum(),
        }
    )


def accuracy_table(assessment: Assessment) -> pd.DataFrame:
    whole = Certainty.of_whole(assessment)
    tally = whole.audit.blocks.tally
    classes = len(assessment.legend)
    users = users_accuracy(whole.audit, classes, whole.unlabelled)
    producers = producers_accuracy(whole.audit, classes, whole.unlabelled)
    table = pd.DataFrame(
        {
            **class_columns(assessment.legend, np.arange(classes)),
            "mapped_samples": np.bincount(tally.predicted, tally.count, classes).astype(np.int64),
            "reference_samples": np.bincount(tally.truth, tally.count, classes).astype(np.int64),
            "users_accuracy": users.value[0],
            "users_low": users.low[0],
            "users_high": users.high[0],
            "producers_accuracy": producers.value[0],
            "producers_low": producers.low[0],
            "producers_high": producers.high[0],
        }
    )
    return table[table["mapped_samples"] + table["reference_samples"] > 0].reset_index(drop=True)
