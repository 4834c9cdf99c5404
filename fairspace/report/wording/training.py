"""What the trained model gained and cost against the base model, and where the gain came from."""

from __future__ import annotations

from itertools import pairwise
from typing import Any

from ...assess.headline import Measures
from ...assess.results import Results
from .phrases import figure, gap, known, listing, signed_points
from .places import FEW_NAMES, noun


def conclusions(results: Results, summary: Any) -> list[str]:
    base = results.findings.zones.base
    if base is None or len(summary.stages) < 2:
        return []
    if not any(stage.kept for stage in summary.stages[1:]):
        return [
            "No later stage of training beat the base model on validation data, so the map is the base model's."
        ]
    return [f"{_gain(results, base)} {_sources(results, summary)}", *_cost(results)]


def _gain(results: Results, base: Measures) -> str:
    main = results.findings.zones
    sentence = f"Against the base model, this one {_moves(main.overall - base.overall)} overall"
    paired = results.findings.comparison
    if paired and paired.change_low < 0 < paired.change_high:
        sentence += " (which may be chance)"
    if not known(main.worst):
        return f"{sentence}."
    return (
        f"{sentence}, and its weakest {noun(results)} {_moves(main.worst - base.worst)} "
        f"({figure(base.worst)} to {figure(main.worst)})."
    )


def _moves(difference: float) -> str:
    return f"{'loses' if difference < 0 else 'gains'} {gap(difference)}"


def _sources(results: Results, summary: Any) -> str:
    """The weakest zone is that of the main partitioning, as everywhere in the opening."""
    stages = summary.stages
    lowest = {name: headline.worst for name, headline in results.headlines.items()}
    fairness = [(a, b) for a, b in pairwise(stages) if getattr(b, "kind", b.name) in ("fairness", "weights")]
    overall = sum(after.overall - before.overall for before, after in fairness)
    weakest = sum(lowest[after.name] - lowest[before.name] for before, after in fairness)
    if not any(stage.kept for _, stage in fairness):
        reason = (
            "fairness training lifted the weak places no further, and was dropped"
            if fairness
            else "there was no fairness training"
        )
        return f"All of that comes from richer inputs and a stronger model: {reason}."
    other_overall = stages[-1].overall - stages[0].overall - overall
    other_weakest = lowest[stages[-1].name] - lowest[stages[0].name] - weakest
    return (
        f"Richer inputs and a stronger model give {_both(other_overall, other_weakest, noun(results))}; "
        f"fairness training gives {_both(overall, weakest, noun(results))}."
    )


def _both(overall: float, weakest: float, noun: str) -> str:
    also = f" and {signed_points(weakest)} in the weakest {noun}" if known(weakest) else ""
    return f"{signed_points(overall)} points overall{also}"


def _cost(results: Results) -> list[str]:
    """With few labels many zones lose a little by chance, so only clear losses are named."""
    if not results.assessed:
        return []
    losers = sorted((zone for zone in results.assessed if zone.change < 0), key=lambda zone: zone.change)
    if clear := [zone for zone in losers if zone.change_high < 0]:
        named = listing((f"{zone.label} ({signed_points(zone.change)})" for zone in clear), FEW_NAMES)
        return [f"The cost, in points, falls on {named}."]
    if not losers:
        return [f"It cost nothing: no {noun(results)} got worse."]
    largest = f"{gap(losers[0].change)} in {losers[0].label}"
    return [f"No {noun(results)} clearly got worse. The largest loss, {largest}, may be chance."]
