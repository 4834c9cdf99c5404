"""Two maps against each other, under their own names."""

from __future__ import annotations

from ...assess.estimates.signoff import MapComparison
from ...assess.results import Results
from .phrases import counted, gap, known, listing
from .places import FEW_NAMES, zones_under


def conclusions(results: Results, comparison: MapComparison) -> list[str]:
    return [
        " ".join([_overall(results, comparison), *_by_zone(results, comparison)]),
        *_spots(results, comparison),
    ]


def _overall(results: Results, comparison: MapComparison) -> str:
    in_points = results.higher_is_better
    size = gap(comparison.change, in_points)
    low = comparison.change_low
    high = comparison.change_high
    pair = [f'"{comparison.name}"', f'"{comparison.base_name}"']
    if not (low > 0 or high < 0):
        chance = ", which may be chance" if known(low) and low < high else ""
        return f"Overall, {pair[0]} and {pair[1]} differ by {size}{chance}."
    better, worse = pair if (comparison.change > 0) == results.higher_is_better else pair[::-1]
    least, most = sorted([abs(low), abs(high)])
    bounds = f" (at least {gap(least, in_points)} and at most {gap(most, in_points)}, with 95% confidence)"
    return f"Overall, {better} beats {worse} by {size}{bounds if least < most else ''}."


def _by_zone(results: Results, comparison: MapComparison) -> list[str]:
    if not results.zone_layers:
        return []
    higher = [zone.label for zone in results.assessed if zone.change_low > 0]
    lower = [zone.label for zone in results.assessed if zone.change_high < 0]
    wins, losses = (higher, lower) if results.higher_is_better else (lower, higher)
    return [
        f'"{name}" is clearly better in {listing(zones, FEW_NAMES)}.'
        for name, zones in ((comparison.name, wins), (comparison.base_name, losses))
        if zones
    ]


def _spots(results: Results, comparison: MapComparison) -> list[str]:
    layer = results.layers["worse_spots"]
    sentences = []
    for name, spots in layer.groupby("worse", sort=False):
        zones = listing(zones_under(results, spots.geometry), FEW_NAMES) if results.zone_layers else ""
        where = f", in {zones}" if zones else ""
        sentences.append(
            f'A scan found {counted(len(spots), "region")} where "{name}" falls furthest behind{where}.'
        )
    return sentences
