"""Whether quality is even, which places are weak, and why."""

from __future__ import annotations

import geopandas as gpd
import shapely

from ...assess.partitionings import MOST_WITH_AREAS
from ...assess.places.causes import why
from ...assess.places.zones import Zone
from ...assess.results import Results
from ...fairness.shuffle import LEVEL
from ...styles.layers import THINLY_COVERED
from .phrases import agree, capital, counted, figure, gap, interval, known, listing, percent

FEW_NAMES = 8
# The labels are too few for comfort if a gap this large, or this share of the RMSE, could go unseen.
BLUNT_GAP = 0.15
BLUNT_SHARE_OF_ERROR = 1.0
NEARLY_WHOLE = 0.9


def noun(results: Results) -> str:
    return "zone" if results.zone_layers else "cell"


def is_uneven(results: Results) -> bool:
    main = results.findings.zones
    return bool(main.flagged) or main.p_value <= LEVEL


def is_blunt(results: Results) -> bool:
    """Whether the labels are so few that finding nothing is no comfort."""
    main = results.findings.zones
    limit = BLUNT_GAP if results.higher_is_better else BLUNT_SHARE_OF_ERROR * main.overall
    return not (known(main.p_value) and main.detectable_gap <= limit)


def overall_and_range(results: Results) -> str:
    findings = results.findings
    overall = f"{capital(findings.score)} is {figure(findings.overall)} overall"
    overall += interval(findings.signoff.overall_low, findings.signoff.overall_high)
    assessed = results.assessed
    if not assessed:
        return f"{overall}. No {noun(results)} has enough labels to be assessed by itself."
    worst = assessed[0]
    best = assessed[-1]
    if len(assessed) == 1:
        return f"{overall}, and {_score_in(worst)}."
    where = f'"{findings.zones.name}"' if results.zone_layers else f"a {findings.zones.name} grid"
    return (
        f"{overall}. Over the {len(assessed):,} assessed {noun(results)}s of {where} it runs from "
        f"{_score_in(worst)} to {_score_in(best)}."
    )


def _score_in(zone: Zone) -> str:
    share = f" ({percent(zone.coverage)} of it assessed)" if zone.coverage < THINLY_COVERED else ""
    return f"{figure(zone.score)} in {zone.label}{share}"


def evenness(results: Results) -> list[str]:
    """The answer to "is the mapping worse somewhere than chance explains?"."""
    main = results.findings.zones
    if main.flagged:
        verb = agree(len(main.flagged), "is", "are")
        return [f"Quality is uneven: {listing(main.flagged)} {verb} significantly worse than the whole."]
    if not main.assessed or not known(main.p_value):
        return ["The labels are too few to tell whether some places are served worse than others."]
    unseen = f"a gap under {gap(main.detectable_gap, results.higher_is_better)} could go unseen"
    none = f"no {noun(results)} is significantly worse than the whole"
    if is_uneven(results):
        uneven = f"Quality is uneven: the {noun(results)}s differ by more than chance explains."
        return [uneven, f"Taken singly, {none}, though {unseen}."]
    if is_blunt(results):
        return [f"Too little evidence to be sure: {none}, but {unseen}."]
    return [f"{capital(none)}, though {unseen}."]


def weak_zones(results: Results) -> list[Zone]:
    """Those that need a remedy: flagged or failed."""
    return [zone for zone in results.assessed if zone.flagged or zone.verdict == "fail"]


def explanations(results: Results, most: int) -> list[str]:
    """A sentence or two on each of the weakest zones, or on the lowest if none stands out."""
    if weak := weak_zones(results):
        return [_explained(results, zone) for zone in weak[:most]]
    lowest = [zone for zone in results.assessed[:1] if zone.missed or zone.coverage < NEARLY_WHOLE]
    return [_explained(results, zone, aside=", the lowest, perhaps by chance,") for zone in lowest]


def _explained(results: Results, zone: Zone, aside: str = "") -> str:
    name = zone.label if results.zone_layers else capital(zone.label)
    part = (
        f", on the {percent(zone.coverage)} of it that was assessed" if zone.coverage < NEARLY_WHOLE else ""
    )
    return f"{name}{aside} scores {figure(zone.score)}{part}. {why(zone.missed[:1])}".strip()


def elsewhere(results: Results) -> list[str]:
    """What the other zone layers and the scan add."""
    sentences = [
        f'In "{layer.name}", {listing(layer.flagged)} {agree(len(layer.flagged), "is", "are")} significantly worse.'
        for layer in results.findings.partitionings[1 : results.zone_layers]
        if layer.flagged
    ][:MOST_WITH_AREAS]
    if spots := results.findings.hot_spots:
        zones = zones_under(results, results.layers["hot_spots"].geometry) if results.zone_layers else []
        where = f", in {listing(zones, FEW_NAMES)}" if zones else ""
        regions = counted(len(spots), "significantly poor region")
        sentences.append(f"A scan that ignores borders found {regions}{where}.")
    return sentences


def not_assessed(results: Results, lacking: str) -> list[str]:
    names = [zone.label for zone in results.zones if not zone.assessed]
    if not (names and results.assessed and results.zone_layers):
        return []
    return [f"Not assessed, for lack of {lacking}: {listing(names, FEW_NAMES)}."]


def zones_under(results: Results, rectangles: gpd.GeoSeries) -> list[str]:
    """The zones that hold a tenth or more of the assessed ground under a scan's rectangles, the largest first."""
    spots = rectangles.union_all()
    zones = results.assessed
    areas = shapely.area(shapely.intersection([zone.drawn for zone in zones], spots)) if zones else []
    ranked = sorted(zip(areas, (zone.label for zone in zones)), reverse=True)
    return [label for area, label in ranked if area > 0.1 * sum(areas)]
