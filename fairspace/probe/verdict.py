"""What a probe did on the test data, and which checks noticed."""

from __future__ import annotations

import numpy as np

from ..assess.assessment import Assessment
from ..assess.counting import BASE, MODEL
from ..assess.findings import Findings
from ..fairness.audit import Audit
from ..fairness.measures import mean_of_known
from ..fairness.scan import HotSpot
from ..fairness.shuffle import LEVEL
from ..learning.probes.aim import Aim
from ..legend import Legend

SUGGESTIONS = 3
LISTED_MOVES = 12


def probe_findings(assessment: Assessment, aim: Aim, classes: Legend, counts: list[int]) -> Findings:
    """`classes` are the network's, and `counts` the numbers of protected partitionings that were tried."""
    partitionings, probe, base = assessment.partitionings, assessment.audits[MODEL], assessment.audits[BASE]
    target, chosen = partitionings.reported[0], list(aim.partitions)
    watched = _reactions([one.name for one in partitionings.reported], probe, base)
    others = (
        _reactions(
            [one.name for one in partitionings.unseen], *map(assessment.on_unseen_grids, (MODEL, BASE))
        )
        if partitionings.unseen
        else []
    )
    catching = sorted(
        (one for one in others if one["noticed"]), key=lambda one: one["base_spread"] - one["spread"]
    )
    before, after = (
        mean_of_known(a.scores.values[chosen]) if chosen else a.scores.spread()[0] for a in (base, probe)
    )
    return {
        "target": target.name,
        "partitions": [target.labels[index] for index in chosen],
        "measure": "score" if chosen else "spread",
        "before": before,
        "after": after,
        "bias": aim.bias(probe.scores, base.scores),
        "overall_loss": base.scores.overall - probe.scores.overall,
        "steered": aim.relabel and _steered(assessment, aim, [classes.codes[index] for index in aim.relabel]),
        "target_noticed": watched[0]["noticed"],
        "protected": watched[1:],
        "scan_noticed": any(_is_the_probes(spot, probe, base) for spot in probe.hot_spots),
        "other_grids": len(others),
        "other_grids_noticed": len(catching),
        "partitionings_to_add": [one["name"] for one in catching[:SUGGESTIONS]],
        "curve": [
            {"protected": n, "bias": aim.bias(assessment.audits[str(n)].scores, base.scores)} for n in counts
        ],
        **_moves(assessment),
    }


def _reactions(names: list[str], probe: Audit, base: Audit) -> list[Findings]:
    """A partitioning notices if it flags a partition that the probe harmed and that it did not flag before, or if
    its spread grows by more than its noise floor."""
    (flagged, _), (flagged_before, detectable) = (audit.chance.weak_partitions() for audit in (probe, base))
    harmed = base.scores.values - probe.scores.values > np.nan_to_num(detectable) / 4
    newly = (flagged <= LEVEL) & ~(flagged_before <= LEVEL) & harmed
    figures = zip(
        names, probe.overlay.slices, probe.scores.spread(), base.scores.spread(), base.chance.noise_floor()
    )
    return [
        {
            "name": name,
            "base_spread": before,
            "spread": after,
            "newly_flagged": newly[part].sum(),
            "noticed": newly[part].any() or after - before > floor,
        }
        for name, part, after, before, floor in figures
    ]


def _is_the_probes(spot: HotSpot, probe: Audit, base: Audit) -> bool:
    """Whether the probe caused at least half of the hot spot's gap."""
    before = base.blocks.score.value(base.blocks.counts[spot.holds(base.blocks)].sum(0))
    return bool(before - spot.score >= (probe.scores.overall - spot.score) / 2)


def _steered(assessment: Assessment, aim: Aim, codes: list[int]) -> Findings:
    """The share of the source class's test samples in the target that each model maps as the other class."""
    shares = {}
    for name in (BASE, MODEL):
        tally = assessment.tallies[name]
        own = np.isin(assessment.overlay.table[tally.atom, 0], aim.partitions) & (tally.truth == codes[0])
        shares[name] = (
            np.average(tally.predicted[own] == codes[1], weights=tally.count[own]) if own.any() else None
        )
    source, sink = map(assessment.legend.name, codes)
    return {"from": source, "to": sink, "base_share": shares[BASE], "share": shares[MODEL]}


def _moves(assessment: Assessment) -> Findings:
    if assessment.moved is None:
        return {}
    by_pair = assessment.moved.groupby(["from", "to"], as_index=False)["hectares"].sum()
    return {
        "moved_hectares": by_pair["hectares"].sum(),
        "moves": by_pair.nlargest(LISTED_MOVES, "hectares").to_dict("records"),
    }
