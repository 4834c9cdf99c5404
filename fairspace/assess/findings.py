"""The content of report.json."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
import pandas as pd

from ..fairness.audit import Audit
from ..fairness.measures import accuracy_gaps, mean_of_known, per_partitioning
from ..fairness.redraw import SCALES
from ..fairness.scores import ClassScore
from .assessment import Assessment

Findings = dict[str, Any]
WEAKEST = 10


def headline(audit: Audit, base: Audit | None) -> Findings:
    """The measures that need no resampling, over the set of partitionings."""
    measures = audit.scores.summary((base or audit).scores)
    return {
        "overall": audit.scores.overall,
        **{name: mean_of_known(values) for name, values in measures.items()},
    }


def unseen_headline(assessment: Assessment, name: str) -> Findings | None:
    return (
        headline(assessment.on_unseen_grids(name), assessment.on_unseen_grids("base"))
        if assessment.partitionings.unseen
        else None
    )


def measures(audit: Audit, base: Audit | None) -> tuple[Findings, list[Findings]]:
    """Every measure over the set of partitionings, and for each of them."""
    scores, overlay, chance = audit.scores, audit.overlay, audit.chance
    each = scores.summary((base or audit).scores) | {"noise_floor": chance.noise_floor()}
    each["detectable_gap"] = per_partitioning(chance.weak_partitions()[1], overlay)
    if isinstance(scores.score, ClassScore):
        mix, by_class = accuracy_gaps(scores.score, *audit.counts)
        for name, gaps in (("class_mix_gap", mix), ("adjusted_gap", by_class.sum(1))):
            each[name] = per_partitioning(np.where(np.isfinite(scores.values), np.abs(gaps), np.nan), overlay)
    p_values, p_value = chance.p_values()
    whole = {"overall": scores.overall, **{name: mean_of_known(values) for name, values in each.items()}}
    return whole | {"p_value": p_value}, pd.DataFrame(each | {"p_value": p_values}).to_dict("records")


def gather(assessment: Assessment, partitions: pd.DataFrame) -> Findings:
    model, base, partitionings = assessment.model, assessment.base, assessment.partitionings
    findings, each = measures(model, base)
    if base:
        findings["base"], base_each = measures(base, base)
        findings["best_fifth_gain"] = model.scores.best_fifth_gain(base.scores)
        each = [own | {"base": other} for own, other in zip(each, base_each)]
    if partitionings.unseen:
        names = [grid.name for grid in partitionings.unseen]
        own, other = (unseen_headline(assessment, name) for name in ("model", "base"))
        findings["unseen_grids"] = {"grids": names, **(own or {}), "base": other}
    assessed = np.isfinite(model.scores.values)
    main = partitions.iloc[model.overlay.slices[0]].dropna(subset="score")
    weakest = main.sort_values("score", ascending=assessment.score.higher_is_better).head(WEAKEST)
    return findings | {
        "score": assessment.score.title,
        "samples": model.blocks.tally.count.sum(),
        "units": model.blocks.unit_count.sum(),
        "unit_name": assessment.unit_name,
        "shuffle": {
            "blocks": model.chance.blocks,
            "block_metres": model.chance.block_cells * assessment.lattice.pixel_metres,
        },
        "partitionings": [
            {"name": one.name, "partitions": len(one), "assessed": assessed[part].sum(), **figures}
            for one, part, figures in zip(partitionings.reported, model.overlay.slices, each)
        ],
        "significantly_worse": (main["status"] == "significantly worse").sum(),
        "weakest": weakest.drop(columns="details", errors="ignore").to_dict("records"),
        "classes_behind_gap": _classes_behind_gap(assessment),
        "hot_spots": [
            {"rank": rank, "score": spot.score, "share": spot.share, "p_value": spot.p_value}
            for rank, spot in enumerate(model.hot_spots, 1)
        ],
        "scales": _scales(model),
    }


def _scales(audit: Audit) -> list[Findings]:
    rows = []
    for scale in SCALES:
        if grids := [grid for grid in audit.redrawn if grid.scale == scale]:
            spreads = np.array([grid.spread for grid in grids])
            floor = np.mean([grid.noise_floor for grid in grids])
            figures = {
                "lowest": spreads.min(),
                "spread": spreads.mean(),
                "highest": spreads.max(),
                "noise_floor": floor,
            }
            rows.append({"across": scale, "grids": len(grids), **figures})
    return rows


def _classes_behind_gap(assessment: Assessment) -> list[Findings]:
    """In the main partitioning's below-average partitions, pooled: the classes that cost most accuracy."""
    model, score = assessment.model, assessment.score
    pooled, parts = model.counts
    main = model.overlay.slices[0]
    weak = parts[main][model.scores.lag(model.scores.overall)[main] > 0].sum(0)
    if not isinstance(score, ClassScore) or not weak.any():
        return []
    (hits, truths, _), (all_hits, all_truths, _) = score.parts(weak), score.parts(pooled)
    share, all_share = truths / truths.sum(), all_truths / all_truths.sum()
    all_recall = all_hits / all_truths.clip(1e-12)
    table = pd.DataFrame(
        {
            "class": [assessment.legend.name(code) for code in assessment.legend.codes],
            "share": share,
            "overall_share": all_share,
            "recall": hits / truths.clip(1e-12),
            "overall_recall": all_recall,
            "class_mix_gap": (share - all_share) * (all_recall - all_hits.sum() / all_truths.sum()),
            "adjusted_gap": accuracy_gaps(score, pooled, weak)[1],
        }
    )
    cost = table["class_mix_gap"] + table["adjusted_gap"]
    rows: list[Findings] = table.loc[cost[(cost < 0) & (truths > 0)].nsmallest(6).index].to_dict("records")
    return rows


def as_json(value: Any) -> Any:
    """Plain Python values, with None for what is unknown, since JSON has no NaN."""
    if isinstance(value, dict):
        return {key: as_json(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [as_json(item) for item in value]
    if isinstance(value, np.generic | np.ndarray):
        return as_json(value.tolist())
    return None if isinstance(value, float) and not math.isfinite(value) else value
