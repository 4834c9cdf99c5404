"""The tables of scores.gpkg: a row per partition, per class in a partition, and per class's area."""

from __future__ import annotations

import json

import numpy as np
import pandas as pd

from ..fairness.areas import estimate_areas
from ..fairness.measures import accuracy_gaps
from ..fairness.scores import ClassScore
from ..fairness.shuffle import LEVEL
from .assessment import Assessment

DETAILED_CLASSES, DETAILED_CONFUSIONS = 12, 5
WHOLE = "whole map"


def identities(assessment: Assessment) -> pd.DataFrame:
    frames = [
        pd.DataFrame({"partitioning": one.name, "partition": one.numbers, "label": one.labels})
        for one in assessment.partitionings.reported
    ]
    return pd.concat(frames, ignore_index=True)


def partition_table(assessment: Assessment) -> pd.DataFrame:
    model, score = assessment.model, assessment.score
    values = model.scores.values
    assessed = np.isfinite(values)
    low, high = model.intervals
    p_below, detectable = model.chance.weak_partitions()
    table = identities(assessment).assign(
        score_name=score.title,
        samples=model.samples,
        units=model.units,
        score=values,
        score_low=low,
        score_high=high,
    )
    if assessment.base:
        table = table.assign(
            base_score=assessment.base.scores.values, change=values - assessment.base.scores.values
        )
    status = np.select([~assessed, p_below <= LEVEL], ["not assessed", "significantly worse"], "assessed")
    table = table.assign(status=status, p_below=p_below, detectable_gap=detectable)
    if not isinstance(score, ClassScore):
        tally, overlay = model.blocks.tally, model.overlay
        errors = np.bincount(
            tally.atom, model.blocks.weights * (tally.predicted - tally.truth), len(overlay.table)
        )
        return table.assign(
            bias=overlay.membership @ errors / np.where(assessed, score.size(model.counts[1]), np.nan)
        )
    mix, by_class = accuracy_gaps(score, *model.counts)
    mix, adjusted = (np.where(assessed, gap, np.nan) for gap in (mix, by_class.sum(1)))
    weak = (values < model.scores.overall) & (mix + adjusted < 0)
    causes = [~weak, mix < 2 * adjusted.clip(max=0), adjusted < 2 * mix.clip(max=0)]
    cause = np.select(causes, ["", "harder classes", "same classes mapped worse"], "both")
    return table.assign(
        class_mix_gap=mix, adjusted_gap=adjusted, cause=cause, details=_details(assessment, score)
    )


def _class_figures(assessment: Assessment, score: ClassScore) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    """Each class's true weight in each partition, and its precision, recall and F1 there."""
    hits, truths, predictions = score.parts(assessment.model.counts[1])
    with np.errstate(invalid="ignore"):
        return truths, {
            "precision": hits / predictions,
            "recall": hits / truths,
            "f1": 2 * hits / (truths + predictions),
        }


def class_table(assessment: Assessment, score: ClassScore) -> pd.DataFrame:
    truths, figures = _class_figures(assessment, score)
    at = np.nonzero(np.isfinite(figures["f1"]) & np.isfinite(assessment.model.scores.values)[:, None])
    columns = (
        _class_columns(assessment, at[1]) | {"support": truths[at]} | {k: v[at] for k, v in figures.items()}
    )
    return identities(assessment).iloc[at[0]].assign(**columns)


def _class_columns(assessment: Assessment, classes: np.ndarray) -> dict[str, np.ndarray]:
    names = np.array([assessment.legend.name(code) for code in assessment.legend.codes])
    return {"code": np.array(assessment.legend.codes)[classes], "class": names[classes]}


def _details(assessment: Assessment, score: ClassScore) -> list[str | None]:
    """Each partition's main classes and confusions, so that the layer alone can answer a click."""
    model, names = assessment.model, [assessment.legend.name(code) for code in assessment.legend.codes]
    tally, (truths, figures) = model.blocks.tally, _class_figures(assessment, score)
    wrong = tally.truth != tally.predicted
    pairs = tally.truth * score.classes + tally.predicted
    confusions = model.overlay.spread_over(tally.atom[wrong], pairs[wrong], model.blocks.weights[wrong])
    rounded = np.nan_to_num(
        np.stack([truths / truths.sum(1, keepdims=True).clip(1e-12), *figures.values()], 2)
    ).round(3)
    details: list[str | None] = [None] * len(truths)
    for row in np.flatnonzero(np.isfinite(model.scores.values)):
        classes = [
            [names[c], *rounded[row, c]]
            for c in np.argsort(-truths[row])[:DETAILED_CLASSES]
            if truths[row, c]
        ]
        own = slice(*confusions.indptr[row : row + 2])
        commonest = sorted(
            zip(confusions.data[own] / truths[row].sum(), confusions.indices[own]), reverse=True
        )
        confused = [
            [names[pair // score.classes], names[pair % score.classes], round(share, 3)]
            for share, pair in commonest[:DETAILED_CONFUSIONS]
        ]
        details[row] = json.dumps({"classes": classes, "confusions": confused}, ensure_ascii=False)
    return details


def area_table(assessment: Assessment) -> pd.DataFrame | None:
    """Mapped against reference hectares, for the whole map and per zone. A zone with too few units has no estimate."""
    if assessment.mapped is None or assessment.sample_hectares is None:
        return None
    model, codes = assessment.model, assessment.legend.codes
    tally = model.blocks.tally
    covered = tally.count * assessment.sample_hectares[tally.unit]
    weights = covered * assessment.units.weight[tally.unit]

    def table(
        rows: pd.DataFrame, mapped: np.ndarray, region: np.ndarray, assessed: np.ndarray
    ) -> pd.DataFrame:
        estimate, margin = estimate_areas(
            mapped, region, tally.unit, tally.truth, tally.predicted, weights, covered
        )
        estimate, margin = (np.where(assessed[:, None], v[-len(rows) :], np.nan) for v in (estimate, margin))
        mapped = mapped[-len(rows) :]
        at = np.nonzero((mapped > 0) | (estimate > 0))
        return rows.iloc[at[0]].assign(
            **_class_columns(assessment, at[1]),
            mapped_ha=mapped[at],
            reference_ha=estimate[at],
            reference_low_ha=(estimate - margin)[at].clip(0),
            reference_high_ha=(estimate + margin)[at],
        )

    tables: list[pd.DataFrame] = []
    for number, found in assessment.mapped.groupby("partitioning"):
        part = model.overlay.slices[number]
        # Row 0 takes what lies outside every partition.
        mapped = np.zeros((model.overlay.sizes[number] + 1, len(codes)))
        np.add.at(mapped, (found["partition"] + 1, np.searchsorted(codes, found["code"])), found["hectares"])
        if not tables:
            whole = pd.DataFrame({"partitioning": [WHOLE], "partition": 1, "label": WHOLE})
            tables.append(
                table(whole, mapped.sum(0, keepdims=True), np.zeros_like(tally.atom), np.array([True]))
            )
        region = model.overlay.table[tally.atom, number] + 1
        tables.append(
            table(identities(assessment).iloc[part], mapped, region, np.isfinite(model.scores.values[part]))
        )
    return pd.concat(tables, ignore_index=True)
