"""The tables of scores.gpkg that have a row per partition, or per class in a partition."""

from __future__ import annotations

import json
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import sparse

from ...fairness.audit import Audit
from ...fairness.measures import accuracy_gaps
from ...fairness.scores import TINY, ClassScore
from ...fairness.shuffle import LEVEL
from ...fairness.survey.accuracy import producers_accuracy, users_accuracy
from ...legend import Legend
from ..assessment import Assessment
from .intervals import Certainty

DETAILED_CLASSES = 12
DETAILED_CONFUSIONS = 5
Columns = dict[str, object]


def identities(assessment: Assessment) -> pd.DataFrame:
    frames = [
        pd.DataFrame({"partitioning": one.name, "partition": one.numbers, "label": one.labels})
        for one in assessment.partitionings.reported
    ]
    return pd.concat(frames, ignore_index=True)


def class_columns(legend: Legend, classes: np.ndarray, prefix: str = "") -> dict[str, np.ndarray]:
    names = np.array([legend.name(code) for code in legend.codes])
    return {f"{prefix}code": np.array(legend.codes)[classes], f"{prefix}class": names[classes]}


def partition_table(assessment: Assessment) -> pd.DataFrame:
    model = assessment.model
    score = assessment.score
    certainty = Certainty.of_partitions(assessment)
    table = identities(assessment).assign(
        score_name=score.title,
        samples=model.samples,
        units=model.units,
        score=model.scores.values,
        score_low=certainty.score.low,
        score_high=certainty.score.high,
        **_verdict_columns(certainty, assessment.threshold),
        **_sharper_columns(assessment, certainty),
        **_change_columns(certainty, assessment.base),
        **_chance_columns(model),
    )
    if not isinstance(score, ClassScore):
        return table.assign(bias=_mean_errors(model))
    return table.assign(**_cause_columns(model, score), details=_details(model, score, assessment.legend))


def _verdict_columns(certainty: Certainty, threshold: float | None) -> Columns:
    """Is the map good enough here?"""
    if threshold is None:
        return {}
    return {
        "verdict": certainty.verdicts(threshold),
        "more_points": pd.array(certainty.more_points(threshold), "Int64"),
    }


def _chance_columns(model: Audit) -> Columns:
    """Is the mapping worse here than chance explains?"""
    p_below, detectable = model.chance.weak_partitions()
    cases = [np.isnan(model.scores.values), p_below <= LEVEL]
    status = np.select(cases, ["not assessed", "significantly worse"], "assessed")
    return {"status": status, "p_below": p_below, "detectable_gap": detectable}


def _sharper_columns(assessment: Assessment, certainty: Certainty) -> Columns:
    score = assessment.score
    if not assessment.borrowing or not isinstance(score, ClassScore) or not score.is_share_of_all:
        return {}
    model = assessment.model
    figures = np.full((3, model.overlay.partitions), np.nan)
    for number in range(assessment.partitionings.with_areas):
        mapped = assessment.mapped_by(number, "hectares")
        sharper = assessment.borrowing.scores(mapped, number, assessment.area_sample(number), score)
        figures[:, model.overlay.slices[number]] = np.stack([sharper.value, sharper.low, sharper.high])[:, 1:]
    figures[:, ~certainty.represented | ~certainty.on_map | (certainty.unlabelled == 0)] = np.nan
    return dict(zip(["sharp_score", "sharp_low", "sharp_high"], figures))


def _change_columns(certainty: Certainty, base: Audit | None) -> Columns:
    if base is None:
        return {}
    base_values = base.scores.values
    columns: Columns = {"base_score": base_values, "change": certainty.audit.scores.values - base_values}
    if certainty.change:
        columns["change_low"] = certainty.change.low
        columns["change_high"] = certainty.change.high
    return columns


def _mean_errors(model: Audit) -> np.ndarray:
    blocks = model.blocks
    tally = blocks.tally
    errors = np.bincount(
        tally.atom, blocks.weights * (tally.predicted - tally.truth), len(model.overlay.table)
    )
    size = np.where(np.isfinite(model.scores.values), blocks.score.size(model.counts[1]), np.nan)
    means: np.ndarray = model.overlay.membership @ errors / size
    return means


def _cause_columns(model: Audit, score: ClassScore) -> Columns:
    assessed = np.isfinite(model.scores.values)
    mix, by_class = accuracy_gaps(score, *model.counts)
    mix = np.where(assessed, mix, np.nan)
    adjusted = np.where(assessed, by_class.sum(1), np.nan)
    weak = (model.scores.values < model.scores.overall) & (mix + adjusted < 0)
    cases = [~weak, mix < 2 * adjusted.clip(max=0), adjusted < 2 * mix.clip(max=0)]
    cause = np.select(cases, ["", "harder classes", "same classes mapped worse"], "both")
    return {"class_mix_gap": mix, "adjusted_gap": adjusted, "cause": cause}


def _class_figures(model: Audit, score: ClassScore) -> dict[str, np.ndarray]:
    """Each class's true weight in each partition, and its precision, recall and F1 there."""
    hits, truths, predictions = score.parts(model.counts[1])
    with np.errstate(invalid="ignore"):
        return {
            "support": truths,
            "precision": hits / predictions,
            "recall": hits / truths,
            "f1": 2 * hits / (truths + predictions),
        }


def class_table(assessment: Assessment, score: ClassScore) -> pd.DataFrame:
    model = assessment.model
    figures = _class_figures(model, score) | _class_bounds(assessment, score.classes)
    assessed = np.isfinite(model.scores.values)
    partitions, classes = np.nonzero(np.isfinite(figures["f1"]) & assessed[:, None])
    columns = {name: values[partitions, classes] for name, values in figures.items()}
    return (
        identities(assessment).iloc[partitions].assign(**class_columns(assessment.legend, classes), **columns)
    )


def _class_bounds(assessment: Assessment, classes: int) -> dict[str, np.ndarray]:
    """For the zones, or else the finest grid; NaN for the other partitionings."""
    model = assessment.model
    first = replace(model, overlay=model.overlay.select(range(assessment.partitionings.with_areas)))
    unlabelled = Certainty.of_partitions(assessment).unlabelled[: first.overlay.partitions]
    users = users_accuracy(first, classes, unlabelled)
    producers = producers_accuracy(first, classes, unlabelled)
    bounds = {
        "precision_low": users.low,
        "precision_high": users.high,
        "recall_low": producers.low,
        "recall_high": producers.high,
    }
    others = ((0, model.overlay.partitions - first.overlay.partitions), (0, 0))
    return {name: np.pad(values, others, constant_values=np.nan) for name, values in bounds.items()}


def _details(model: Audit, score: ClassScore, legend: Legend) -> list[str | None]:
    """Each partition's main classes and confusions, so that the layer alone can answer a click."""
    names = [legend.name(code) for code in legend.codes]
    figures = _class_figures(model, score)
    support = figures.pop("support")
    sizes = support.sum(1).clip(TINY)
    rounded = np.nan_to_num(np.stack([support / sizes[:, None], *figures.values()], axis=2)).round(3)
    confusions = _confusions(model, score.classes)
    details: list[str | None] = [None] * len(support)
    for row in np.flatnonzero(np.isfinite(model.scores.values)):
        largest = np.argsort(-support[row])[:DETAILED_CLASSES]
        classes = [[names[index], *rounded[row, index]] for index in largest if support[row, index]]
        own = slice(*confusions.indptr[row : row + 2])
        commonest = sorted(zip(confusions.data[own] / sizes[row], confusions.indices[own]), reverse=True)
        confused = [
            [names[pair // score.classes], names[pair % score.classes], round(share, 3)]
            for share, pair in commonest[:DETAILED_CONFUSIONS]
        ]
        details[row] = json.dumps({"classes": classes, "confusions": confused}, ensure_ascii=False)
    return details


def _confusions(model: Audit, classes: int) -> sparse.csr_array:
    """Partitions by pairs of a true and a mapped class."""
    tally = model.blocks.tally
    wrong = tally.truth != tally.predicted
    pairs = tally.truth * classes + tally.predicted
    return model.overlay.spread_over(tally.atom[wrong], pairs[wrong], model.blocks.weights[wrong])
