"""What the trained model gained and cost against the base model, and where the gain came from."""

from __future__ import annotations

from itertools import pairwise
from typing import Any

from ...assess.headline import Measures
from ...assess.results import Results
from .phrases import figure, gap, known, listing, signed_points
from .places import FEW_NAMES, noun

NOTICEABLE = 0.005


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
    lowest = results.worst_zone_of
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
    if not results.assessed:
        return []
    losers = sorted(
        (zone for zone in results.assessed if zone.change <= -NOTICEABLE), key=lambda zone: zone.change
    )
    if not losers:
        return [f"No {noun(results)} paid for it: none lost as much as {gap(NOTICEABLE)}."]
    named = listing((f"{zone.label} ({signed_points(zone.change)})" for zone in losers), FEW_NAMES)
    return [f"The cost, in points, falls on {named}."]
