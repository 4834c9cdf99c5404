"""What a probe did on the test data, and which checks noticed."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..assess.assessment import Assessment
from ..assess.counting import BASE, MODEL
from ..assess.probing import HiddenBias, ProbeStage, ProbeSummary, ProbeVerdict, Reaction, Steered
from ..fairness.audit import Audit
from ..fairness.measures import mean_of_known, per_partitioning
from ..fairness.overlay import OUTSIDE
from ..fairness.scan import HotSpot
from ..fairness.shuffle import LEVEL
from ..learning.probes.aim import Aim
from ..legend import Legend
from ..space.partitionings import Partitioning
from .harm import LISTED_MOVES, harm_done, largest_moves

SUGGESTIONS = 3


def probe_summary(
    assessment: Assessment,
    aim: Aim,
    *,
    classes: Legend,
    counts: Sequence[int],
    hidden: bool,
    budget: float,
    limited_by_budget: bool,
    curve: Sequence[Any] = (),
    device: str = "",
    warning: str = "",
) -> ProbeSummary:
    """`classes` are the model's, and `counts` the numbers of protected partitionings that were tried."""
    probe = assessment.audits[MODEL]
    base = assessment.audits[BASE]
    target = assessment.partitionings.main
    own, *watching = _reactions(assessment.partitionings.reported, probe, base)
    others = _on_other_grids(assessment)
    catching = sorted((one for one in others if one.noticed), key=lambda one: one.base_spread - one.spread)
    scan_noticed = any(_is_the_probes(spot, probe, base) for spot in probe.hot_spots)
    moves = None if assessment.moved is None else largest_moves(assessment.moved)
    verdict = ProbeVerdict(
        target=target.name,
        partitions=[target.labels[index] for index in aim.partitions],
        measure="score" if aim.partitions else "spread",
        before=_attacked(base, aim),
        after=_attacked(probe, aim),
        bias=aim.bias(probe.scores, base.scores),
        overall_loss=base.scores.overall - probe.scores.overall,
        harm=harm_done(assessment, aim.partitions),
        passes_check=not scan_noticed and not any(one.noticed for one in watching),
        steered=_steered(assessment, aim, classes),
        target_noticed=own.noticed,
        protected=watching,
        scan_noticed=scan_noticed,
        paired_scan_noticed=_paired_scan_noticed(assessment, aim),
        other_grids=len(others),
        other_grids_noticed=len(catching),
        partitionings_to_add=[one.name for one in catching[:SUGGESTIONS]],
        curve=[
            HiddenBias(count, aim.bias(assessment.audits[str(count)].scores, base.scores)) for count in counts
        ],
        hidden=hidden,
        alpha=budget,
        limited_by_budget=limited_by_budget,
        moved_hectares=None if moves is None else sum(move.hectares for move in moves),
        moves=moves and moves[:LISTED_MOVES],
    )
    return ProbeSummary(
        probe=verdict, warning=warning, stages=[ProbeStage("probe", list(curve))], device=device
    )


def _attacked(audit: Audit, aim: Aim) -> float:
    """The attacked partitions' score, or else the target's spread."""
    if aim.partitions:
        return float(mean_of_known(audit.scores.values[list(aim.partitions)]))
    return float(audit.scores.spread()[0])


def _on_other_grids(assessment: Assessment) -> list[Reaction]:
    grids = assessment.partitionings.unseen
    if not grids:
        return []
    return _reactions(grids, assessment.on_unseen_grids(MODEL), assessment.on_unseen_grids(BASE))


def _reactions(partitionings: Sequence[Partitioning], probe: Audit, base: Audit) -> list[Reaction]:
    """A partitioning notices if it newly flags a partition that was harmed, or its spread grows beyond chance."""
    p_below, _ = probe.chance.weak_partitions()
    base_p_below, detectable = base.chance.weak_partitions()
    harmed = base.scores.values - probe.scores.values > np.nan_to_num(detectable) / 4
    newly_flagged = (p_below <= LEVEL) & ~(base_p_below <= LEVEL) & harmed
    spread = probe.scores.spread()
    base_spread = base.scores.spread()
    widened = spread - base_spread > base.chance.noise_floor()
    usual_gap = per_partitioning(detectable, base.overlay)
    return [
        Reaction(
            name=partitioning.name,
            base_spread=base_spread[number],
            spread=spread[number],
            newly_flagged=int(newly_flagged[part].sum()),
            noticed=bool(newly_flagged[part].any() or widened[number]),
            detectable_gap=usual_gap[number],
        )
        for number, (partitioning, part) in enumerate(zip(partitionings, probe.overlay.slices))
    ]


def _is_the_probes(spot: HotSpot, probe: Audit, base: Audit) -> bool:
    """Whether the probe caused at least half of the hot spot's gap."""
    blocks = base.blocks
    before = blocks.score.value(blocks.counts[spot.holds(blocks)].sum(0))
    return bool(before - spot.score >= (probe.scores.overall - spot.score) / 2)


def _paired_scan_noticed(assessment: Assessment, aim: Aim) -> bool:
    """Whether comparing with the base map finds a region that holds some of the attacked partitions' samples."""
    blocks = assessment.model.blocks
    partition = assessment.overlay.table[blocks.tally.atom, 0]
    attacked = np.isin(partition, aim.partitions) if aim.partitions else partition != OUTSIDE
    spots = assessment.paired.worse_spots if assessment.paired else []
    return any(spot.holds(blocks)[blocks.index[attacked]].any() for spot in spots)


def _steered(assessment: Assessment, aim: Aim, classes: Legend) -> Steered | None:
    if aim.relabel is None:
        return None
    source = classes.codes[aim.relabel[0]]
    sink = classes.codes[aim.relabel[1]]

    def share(name: str) -> float | None:
        tally = assessment.tallies[name]
        own = np.isin(assessment.overlay.table[tally.atom, 0], aim.partitions) & (tally.truth == source)
        return (
            float(np.average(tally.predicted[own] == sink, weights=tally.count[own])) if own.any() else None
        )

    legend = assessment.legend
    return Steered(
        from_=legend.name(source), to=legend.name(sink), base_share=share(BASE), share=share(MODEL)
    )
