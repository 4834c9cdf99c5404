"""Whether quality is even, which places are weak, why, and what to do about them."""

from __future__ import annotations

from collections.abc import Sequence

import shapely

from ...assess.places.zones import Zone
from ...assess.results import Results
from ...fairness.measures import MIN_UNITS
from ...fairness.shuffle import LEVEL
from ...styles.layers import THINLY_COVERED
from .phrases import agree, capital, counted, figure, gap, known, listing, percent

EXPLAINED = 3  # The table of zones explains the others.
FEW_NAMES = 8
NEARLY_WHOLE = 0.9


def noun(results: Results) -> str:
    return "zone" if results.zone_layers else "cell"


def is_uneven(results: Results) -> bool:
    main = results.findings.zones
    return bool(main.flagged) or main.p_value <= LEVEL


def overall_and_range(results: Results) -> str:
    findings = results.findings
    overall = f"{capital(findings.score)} is {figure(findings.overall)} overall"
    assessed = results.assessed
    if not assessed:
        return f"{overall}. No {noun(results)} has enough labels to be assessed by itself."
    worst = assessed[0]
    best = assessed[-1]
    if len(assessed) == 1:
        return f"{overall}, and {figure(worst.score)} in {worst.label}."
    where = f'"{findings.zones.name}"' if results.zone_layers else f"a {findings.zones.name} grid"
    return (
        f"{overall}. In the {len(assessed):,} assessed {noun(results)}s of {where} it runs from "
        f"{figure(worst.score)} ({worst.label}) to {figure(best.score)} ({best.label})."
    )


def evenness(results: Results) -> list[str]:
    """The answer to "is the mapping worse somewhere than chance explains?"."""
    main = results.findings.zones
    if main.flagged:
        verb = agree(len(main.flagged), "is", "are")
        return [f"Quality is uneven: {listing(main.flagged)} {verb} significantly worse than the whole."]
    if not main.assessed or not known(main.p_value):
        return ["The labels are too few to tell whether some places are served worse than others."]
    unseen = gap(main.detectable_gap, results.higher_is_better)
    none = f"No {noun(results)} is significantly worse than the whole, though a gap under {unseen} could go unseen."
    if is_uneven(results):
        return [f"Quality is uneven: the {noun(results)}s differ by more than chance explains.", none]
    return [none]


def weak_zones(results: Results) -> list[Zone]:
    """Those that need a remedy: flagged or failed."""
    return [zone for zone in results.assessed if zone.flagged or zone.verdict == "fail"]


def explanations(results: Results) -> list[str]:
    """A sentence or two on each of the weakest zones, or on the lowest if none stands out."""
    if weak := weak_zones(results):
        return [_explained(zone.label, zone) for zone in weak[:EXPLAINED]]
    lowest = [zone for zone in results.assessed[:1] if zone.why or zone.coverage < NEARLY_WHOLE]
    return [_explained(f"The weakest, {zone.label},", zone) for zone in lowest]


def _explained(subject: str, zone: Zone) -> str:
    part = (
        f", on the {percent(zone.coverage)} of it that was assessed" if zone.coverage < NEARLY_WHOLE else ""
    )
    return f"{subject} scores {figure(zone.score)}{part}. {zone.why}".strip()


def elsewhere(results: Results) -> list[str]:
    """What the other zone layers and the scan add, and what was not assessed."""
    sentences = [
        f"In {layer.name}, {listing(layer.flagged)} {agree(len(layer.flagged), 'is', 'are')} significantly worse."
        for layer in results.findings.partitionings[1 : results.zone_layers]
        if layer.flagged
    ][:EXPLAINED]
    if spots := results.findings.hot_spots:
        touched = listing(zones_under(results, "hot_spots"), FEW_NAMES) if results.zone_layers else ""
        where = f", in {touched}" if touched else ""
        sentences.append(
            f"A scan that ignores borders found {counted(len(spots), 'significantly poor region')}{where}."
        )
    unassessed = [zone.label for zone in results.zones if not zone.assessed]
    if unassessed and results.assessed and results.zone_layers:
        sentences.append(f"Not assessed, for lack of labels: {listing(unassessed, FEW_NAMES)}.")
    return sentences


def zones_under(results: Results, layer: str) -> list[str]:
    """The zones that hold a tenth or more of the assessed ground under a layer of rectangles, the largest first."""
    spots = shapely.union_all(results.layers[layer].geometry.to_numpy())
    zones = results.assessed
    areas = shapely.area(shapely.intersection([zone.drawn for zone in zones], spots)) if zones else []
    ranked = sorted(zip(areas, (zone.label for zone in zones)), reverse=True)
    return [label for area, label in ranked if area > 0.1 * sum(areas)]


def remedies(results: Results, is_own_model: bool) -> list[str]:
    """What to do about the weak zones. The maker of an audited map may be someone else."""
    weak = weak_zones(results) or (results.assessed[:1] if is_uneven(results) else [])
    steps = _class_remedies(weak, is_own_model)
    if weak and not steps:
        names = listing((zone.label for zone in weak), FEW_NAMES)
        steps.append(f"Use the predictions for {names} with more caution than the overall score suggests.")
    if thin := [zone.label for zone in weak if zone.coverage < THINLY_COVERED]:
        steps.append(
            f"Most of {listing(thin, FEW_NAMES)} lies outside the map or the labels. Extend them before you judge "
            f"the whole {noun(results)}."
        )
    if not weak_zones(results) and results.findings.hot_spots:
        steps.append("Look at the map inside the hot spots, which are outlined below, and add labels there.")
    return steps


def _class_remedies(weak: Sequence[Zone], is_own_model: bool) -> list[str]:
    explained = [zone for zone in weak if zone.missed]
    local = [zone for zone in explained if zone.missed[0].is_worse_here]
    hard = [zone.missed[0] for zone in explained if not zone.missed[0].is_worse_here]
    steps = []
    if local:
        names = listing((zone.label for zone in local), FEW_NAMES)
        classes = listing(list(dict.fromkeys(zone.missed[0].name for zone in local))[:EXPLAINED])
        steps.append(
            f"Label more of {classes} in {names}, and train again. Suggest where to label picks the places."
            if is_own_model
            else f"Have {classes} mapped again in {names}, with training labels from there."
        )
    if hard:
        pairs = list(dict.fromkeys(f"{one.name} from {one.mapped_as}" for one in hard))[:EXPLAINED]
        steps.append(
            f"Telling {listing(pairs)} is hard all over the map. That calls for imagery from dates on which they "
            "differ, or more labels of them. If the difference does not matter to you, merge them."
        )
    return steps


def better_inputs(results: Results) -> list[str]:
    """What would let the next run say more."""
    steps = []
    if not results.assessed or not known(results.findings.zones.p_value):
        steps.append(
            f"Add labels, spread over the whole area, or use larger zones. Each needs {MIN_UNITS} independent test "
            f"{results.findings.unit_name} to be assessed."
        )
    if not results.zone_layers:
        steps.append("Give your own Zones, such as counties, for an answer about each of them.")
    if not results.classes_are_named:
        steps.append("Give a Legend, a table of codes and names, to see the classes by name.")
    return steps
