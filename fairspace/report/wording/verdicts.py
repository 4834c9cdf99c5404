"""The answer to "is this map good enough here?", and what follows from it."""

from __future__ import annotations

from collections.abc import Iterable

from ...assess.places.zones import Zone
from ...assess.results import Results
from ...fairness.survey.verdicts import FAIL, PASS, UNDECIDED
from ...styles.layers import THINLY_COVERED
from .phrases import MOST_NAMES, agree, figure, interval, listing, percent, roughly
from .places import FEW_NAMES

MOST_POINTS = 1000  # Few would label more than this for one zone.
VERBS = {PASS: "passes", FAIL: "fails", UNDECIDED: "is undecided"}


def conclusions(results: Results) -> list[str]:
    """For each of the user's zones; with none, for the map as a whole."""
    findings = results.findings
    signoff = findings.signoff
    if results.is_handpicked:
        return ["No verdict can be given on these labels.", signoff.design_note]
    side = "at least" if results.higher_is_better else "at most"
    standard = f"{findings.score} must be {side} {signoff.threshold:g}"
    score = f"{figure(findings.overall)}{interval(signoff.overall_low, signoff.overall_high)}"
    as_a_whole = VERBS[signoff.verdict or UNDECIDED]
    if not _is_by_zone(results):
        return [
            f"As a whole, the map {as_a_whole}.",
            f"To pass, {standard}. It is {score}.",
            *_parts(results),
        ]
    whole = f"To pass, {standard}. As a whole the map {as_a_whole}, with {score}."
    return [_count(results), whole, *_by_name(results)]


def _parts(results: Results) -> list[str]:
    """What qualifies a verdict on the whole."""
    if results.zone_layers:
        return ["None of the zones holds any of the map, so they have no verdicts."]
    failed = _names(results, FAIL)
    return [f"On a {results.findings.zones.name} grid, it fails in {listing(failed)}."] if failed else []


def _is_by_zone(results: Results) -> bool:
    return bool(results.zone_layers and results.zones)


def _by_name(results: Results) -> list[str]:
    """Every zone that fails, and some of the others. The table has them all."""
    sentences = []
    for verdict, most in ((FAIL, MOST_NAMES), (PASS, FEW_NAMES), (UNDECIDED, FEW_NAMES)):
        names = _names(results, verdict)
        if names and (verdict == FAIL or len(names) < len(results.zones)):
            sentences.append(f"It {VERBS[verdict]} in {listing(names, most)}.")
    decided = [zone for zone in results.assessed if zone.verdict != UNDECIDED]
    if thin := [zone for zone in decided if zone.coverage < THINLY_COVERED]:
        shares = listing((f"{percent(zone.coverage)} of {zone.label}" for zone in thin), FEW_NAMES)
        sentences.append(f"These verdicts are only for the part that was assessed: {shares}.")
    return [" ".join(sentences)] if sentences else []


def _names(results: Results, verdict: str) -> list[str]:
    return [zone.label for zone in results.zones if zone.verdict == verdict]


def _count(results: Results) -> str:
    total = len(results.zones)
    counts = {verdict: len(_names(results, verdict)) for verdict in (PASS, FAIL, UNDECIDED)}
    found = [verdict for verdict, count in counts.items() if count]
    if len(found) == 1:
        lead = {PASS: "Yes: the", FAIL: "No: the", UNDECIDED: "Not yet known: the"}[found[0]]
        where = {1: results.zones[0].label, 2: "both zones"}.get(total, f"all {total:,} zones")
        return f"{lead} map {VERBS[found[0]]} in {where}."
    lead = "No" if counts[FAIL] else "Not yet known"
    parts = listing(f"{VERBS[verdict]} in {counts[verdict]:,}" for verdict in found)
    return f"{lead}: of {total:,} zones, the map {parts}."


def next_steps(results: Results) -> list[str]:
    signoff = results.findings.signoff
    if results.is_handpicked:
        return ["Draw a reference sample of the map, label it, and audit the map against that."]
    found = {zone.verdict for zone in results.zones} if _is_by_zone(results) else {signoff.verdict}
    steps = []
    if found == {PASS}:
        steps.append("Accept the map.")
    elif found == {FAIL}:
        steps.append("Reject the map.")
    elif found != {UNDECIDED}:
        actions = {PASS: "accept the map where it passes", FAIL: "reject the map where it fails"}
        steps.append(
            listing(action for verdict, action in actions.items() if verdict in found).capitalize() + "."
        )
    return [*steps, *_to_decide(results)] if UNDECIDED in found else steps


def _to_decide(results: Results) -> list[str]:
    how = (
        "draw a second round, with this sample as the previous one"
        if results.is_own_sample
        else "draw a reference sample"
    )
    if not _is_by_zone(results):
        return [f"To decide, label more random points: {how}."]
    undecided = [zone for zone in results.zones if zone.verdict == UNDECIDED]
    steps = []
    if within_reach := [zone for zone in undecided if zone.more_points <= MOST_POINTS]:
        points = roughly(sum(zone.more_points for zone in within_reach), figures=2)
        which = _how_many(len(within_reach), len(undecided))
        steps.append(f"For the undecided, {how}. About {points} more points would probably decide {which}.")
    if costly := [zone for zone in undecided if zone.more_points > MOST_POINTS]:
        steps.append(
            f"{listing(_labels(costly), FEW_NAMES)} {agree(len(costly), 'scores', 'score')} so near the threshold that "
            f"{agree(len(costly), 'it', 'each')} would take over {MOST_POINTS:,} more points. Decide on other grounds."
        )
    return [" ".join(steps) or "Where it is undecided, label more of the ground."]


def _how_many(count: int, total: int) -> str:
    return agree(total, "it", "them all") if count == total else f"{count:,} of the {total:,}"


def _labels(zones: Iterable[Zone]) -> list[str]:
    return [zone.label for zone in zones]
