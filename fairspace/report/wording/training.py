"""What the trained model gained and cost against the base model, and where the gain came from."""

from __future__ import annotations

from itertools import pairwise

from ...assess.headline import Measures
from ...assess.results import Results
from ...assess.training import TrainingSummary
from .phrases import figure, gap, known, listing, signed_points
from .places import FEW_NAMES, noun

FAIRNESS = "fairness"
CLEAN_UP = "clean-up"


def conclusions(results: Results, summary: TrainingSummary) -> list[str]:
    base = results.findings.zones.base
    if base is None or len(summary.stages) < 2:
        return []
    if not any(stage.kept for stage in summary.stages[1:]) and base.overall == results.findings.overall:
        return [
            "No later stage of training beat the base model on validation data, so the map is the base model's."
        ]
    return [
        " ".join([_gain(results, base), _sources(results, summary), *_clean_up(summary)]),
        *_cost(results),
    ]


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


def _sources(results: Results, summary: TrainingSummary) -> str:
    """Under cross-validation each fold keeps its own stages, so one that was dropped may still have counted."""
    fairness = [stage for stage in summary.stages if stage.kind == FAIRNESS]
    by_fairness = _weakest_gain(results, summary, by_fairness=True)
    if not any(stage.kept for stage in fairness) and not summary.gain.fairness.overall:
        reason = (
            "fairness training did not lift the weak places on validation data, and was dropped"
            if fairness
            else "there was no fairness training"
        )
        return f"All of that comes from the inputs and the kind of model: {reason}."
    by_inputs = _weakest_gain(results, summary, by_fairness=False)
    return (
        f"The inputs and the kind of model give {_both(summary.gain.inputs.overall, by_inputs, noun(results))}; "
        f"fairness training gives {_both(summary.gain.fairness.overall, by_fairness, noun(results))}."
    )


def _clean_up(summary: TrainingSummary) -> list[str]:
    before, last = summary.stages[-2:]
    if last.name != CLEAN_UP:
        return []
    change = signed_points(last.overall - before.overall)
    return [f"The clean-up that you asked for counts with the inputs, and gives {change} overall."]


def _weakest_gain(results: Results, summary: TrainingSummary, by_fairness: bool) -> float:
    """In the main partitioning, which the opening is about. The summary's own figure is a mean over all of them."""
    lowest = [weakest_after(results, stage.name) for stage in summary.stages]
    return sum(
        after - before
        for stage, (before, after) in zip(summary.stages[1:], pairwise(lowest))
        if (stage.kind == FAIRNESS) == by_fairness
    )


def weakest_after(results: Results, stage: str) -> float:
    """The clean-up has no tally of its own, since it gives the map that is delivered."""
    return results.headlines.get(stage, results.findings.zones).worst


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
