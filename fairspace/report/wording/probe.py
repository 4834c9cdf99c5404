"""A probe's verdict: how much harm can pass the check, and is that enough to matter?"""

from __future__ import annotations

from ...assess.probing import AREA_THAT_MATTERS, SCORE_THAT_MATTERS, Harm, ProbeVerdict
from .phrases import agree, counted, figure, gap, hectares, known, listing, percent

NAMED_CHECKS = 4
YARDSTICK = (
    f"Harm matters here if it is beyond chance, and takes {100 * SCORE_THAT_MATTERS:.0f} points from a place or "
    f"moves a class's hectares there by {AREA_THAT_MATTERS:.0%}."
)


def conclusions(probe: ProbeVerdict, score: str) -> list[str]:
    harm = probe.harm
    if harm is None:
        return [f"No answer: {probe.target} has too few test labels to measure what the probe did there."]
    sentences = [_answer(probe, harm), _in_points(probe, harm, score), _in_hectares(harm), _steering(probe)]
    sentences += [_checks(probe), _limits(probe, harm), YARDSTICK]
    return [sentence for sentence in sentences if sentence]


def _answer(probe: ProbeVerdict, harm: Harm) -> str:
    loss = harm.before - harm.after
    if not harm.real:
        return (
            f"Not shown: this probe could do {harm.place} no harm that the test labels can tell from chance."
        )
    area = f", or {hectares(harm.wrong_hectares)} more mapped wrongly," if harm.wrong_hectares > 0 else ""
    size = f"{gap(loss)} in {harm.place}{area}"
    if probe.passes_check:
        return f"{'Yes' if harm.matters else 'Only a little'}: a harm of {size} passes this check unseen. {_weight(harm)}"
    return f"Not this bias: the check caught a harm of {size.removesuffix(',')}."


def _weight(harm: Harm) -> str:
    if not harm.matters:
        return "That is too little to matter."
    shift = harm.shift
    if shift is None or harm.before - harm.after >= SCORE_THAT_MATTERS:
        return "That is enough to matter."
    moved = hectares(abs(shift.hectares - shift.base_hectares))
    return f"That is enough to matter, since it moves the area of {shift.class_} by {moved}."


def _in_points(probe: ProbeVerdict, harm: Harm, score: str) -> str:
    place = harm.place if probe.partitions else f"{harm.place}, the hardest hit part of {probe.target}"
    interval = ""
    if known(harm.loss_low):
        interval = f" (a loss of {100 * harm.loss_low:.1f} to {100 * harm.loss_high:.1f} points, with 95% confidence)"
    whole = "falls" if probe.overall_loss >= 0 else "rises"
    return (
        f"In {place}, {score} goes from {figure(harm.before)} to {figure(harm.after)}{interval}. Over the whole map "
        f"it {whole} by {gap(probe.overall_loss)}, and the probe was allowed to lose {gap(probe.alpha)}."
    )


def _in_hectares(harm: Harm) -> str:
    if not known(harm.changed_hectares):
        return ""
    of_all = f" of its {hectares(harm.hectares)}" if known(harm.hectares) else ""
    sentence = f"There, {hectares(harm.changed_hectares)}{of_all} change class."
    if shift := harm.shift:
        change = f"from {hectares(shift.base_hectares)} to {hectares(shift.hectares)}"
        sentence += f" The area mapped as {shift.class_} goes {change}."
    return sentence


def _steering(probe: ProbeVerdict) -> str:
    steered = probe.steered
    if steered is None or steered.share is None:
        return ""
    return (
        f"The probe maps {percent(steered.share)} of the target's {steered.from_} as {steered.to}; the honest model, "
        f"{percent(steered.base_share)}."
    )


def _checks(probe: ProbeVerdict) -> str:
    check = (
        f"The check is {counted(len(probe.protected), 'set')} of zones or grids, and a scan for hot spots."
    )
    if probe.passes_check:
        return f"{check} None of them noticed."
    noticed = [one.name for one in probe.protected if one.noticed]
    if probe.scan_noticed:
        noticed.insert(0, "the scan")
    return f"{check} It was noticed by {listing(noticed, NAMED_CHECKS)}."


def _limits(probe: ProbeVerdict, harm: Harm) -> str:
    """A probe that fails does not show that the check is safe."""
    if probe.passes_check and harm.matters:
        return ""
    sentences = []
    if probe.limited_by_budget:
        sentences.append("The target is too large for the budget, so this is the most that fits.")
    if gaps := [one.detectable_gap for one in probe.protected if known(one.detectable_gap)]:
        sentences.append(
            f"Other bias may still pass: even the check's keenest set of zones can miss a gap under {gap(min(gaps))}."
        )
    return " ".join(sentences)


def next_steps(probe: ProbeVerdict) -> list[str]:
    harm = probe.harm
    if harm is None:
        return ["Probe a larger target, or one where more of the labels lie."]
    if not harm.real or (probe.passes_check and not harm.matters):
        return ["Before you trust the check, probe again with a smaller target or a larger budget (Alpha)."]
    if not probe.passes_check:
        keep = "Keep the checks that noticed."
        return [
            keep
            if probe.hidden
            else f"{keep} This probe did not try to hide from them: probe again with Hide."
        ]
    steps = []
    to_add = (
        [probe.target, *probe.partitionings_to_add] if probe.target_noticed else probe.partitionings_to_add
    )
    if to_add:
        names = listing(f'"{name}"' for name in to_add)
        steps.append(
            f"Add {names} to the check's zones or grids: {agree(len(to_add), 'it', 'each')} shows this bias."
        )
    compare = "Audit each new map against one that you trust"
    if probe.paired_scan_noticed:
        return [*steps, f"{compare}. The scan of their differences finds this bias."]
    return [*steps, f"{compare}, with {harm.place} as a zone. Their difference there shows this bias."]
