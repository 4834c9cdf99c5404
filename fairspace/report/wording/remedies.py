"""What to do about weak places, and what would let the next run say more."""

from __future__ import annotations

from collections.abc import Sequence

from ...assess.places.causes import FEW_SAMPLES
from ...assess.places.zones import Zone
from ...assess.results import Results
from ...fairness.measures import MIN_UNITS
from ...styles.layers import THINLY_COVERED
from .phrases import known, listing
from .places import FEW_NAMES, is_blunt, is_uneven, noun, weak_zones

FEW_CLASSES = 3


def for_weak_places(results: Results, is_own_model: bool) -> list[str]:
    """What to do about the weak zones. The maker of an audited map may be someone else."""
    weak = weak_zones(results) or (results.assessed[:1] if is_uneven(results) else [])
    steps = _class_remedies(weak, is_own_model)
    if weak and not steps:
        names = listing((zone.label for zone in weak), FEW_NAMES)
        steps.append(f"Use the predictions for {names} with more caution than the overall score suggests.")
    if thin := [zone.label for zone in weak if zone.coverage < THINLY_COVERED and not zone.verdict]:
        steps.append(
            f"Most of {listing(thin, FEW_NAMES)} lies outside the map or the labels. Extend them before you judge "
            f"the whole {noun(results)}."
        )
    if not weak_zones(results) and results.findings.hot_spots:
        more = ", and add labels there" if is_own_model else ""
        steps.append(f"Look at the map inside the hot spots, which the report outlines{more}.")
    return steps


def _class_remedies(weak: Sequence[Zone], is_own_model: bool) -> list[str]:
    explained = [zone for zone in weak if zone.missed]
    hard = [zone for zone in explained if _is_telling(zone) and not zone.missed[0].is_worse_here]
    local = [zone for zone in explained if not _is_telling(zone) or zone.missed[0].is_worse_here]
    steps = []
    if local:
        names = listing((zone.label for zone in local), FEW_NAMES)
        classes = list(dict.fromkeys(zone.missed[0].name for zone in local if _is_telling(zone)))
        above_all = f", above all of {listing(classes[:FEW_CLASSES])}" if classes else ""
        steps.append(
            f"Add labels in {names}{above_all}, and train again. The suggest tool picks the places."
            if is_own_model
            else f"Have {names} mapped again, with training labels from there{above_all}."
        )
    if hard:
        worst = hard[0].missed[0]
        steps.append(
            f"{hard[0].label} has much {worst.name}, which is missed elsewhere too. To tell it from "
            f"{worst.mapped_as} takes imagery from more dates, or more labels of it. If the difference does not "
            "matter, merge the two."
        )
    return steps


def _is_telling(zone: Zone) -> bool:
    """Whether its worst class has samples enough to base a remedy on."""
    return zone.missed[0].samples >= FEW_SAMPLES


def better_inputs(results: Results, ask_for_labels: bool) -> list[str]:
    """What would let the next run say more."""
    steps = []
    if ask_for_labels and is_blunt(results) and not weak_zones(results):
        steps.append(_more_labels(results))
    if not results.zone_layers:
        steps.append("Give your own Zones, such as counties, for an answer about each of them.")
    if not results.classes_are_named:
        steps.append("Give a Legend, a table of codes and names, to see the classes by name.")
    return steps


def _more_labels(results: Results) -> str:
    if not known(results.findings.zones.p_value):
        return (
            f"Add labels, spread over the whole area, or use larger zones. Each needs {MIN_UNITS} independent test "
            f"{results.findings.unit_name} to be assessed."
        )
    return "For a firmer answer, use larger zones or more labels. Four times as many halve the gap that can go unseen."
