"""The findings in plain sentences."""

from __future__ import annotations

from typing import Any

from ..fairness.shuffle import LEVEL

Findings = dict[str, Any]
CAUSES = {
    "harder classes": "mostly because it has more of the classes that are hard to map",
    "same classes mapped worse": "mostly because the same classes are mapped worse there",
    "both": "because it has harder classes and the same classes are also mapped worse there",
}


def figure(value: float | None, sign: str = "") -> str:
    if value is None:
        return "n/a"
    return f"{value:{sign}.3f}" if abs(value) < 10 else f"{value:{sign},.1f}"


def model_name(findings: Findings) -> str:
    return {"audit": "map", "probe": "probe"}.get(findings["command"]) or findings["options"][
        "method"
    ].replace("none", "model")


def base_name(findings: Findings) -> str:
    return "other map" if findings["command"] == "audit" else "base"


def finding(findings: Findings) -> str:
    """What a reader should know first."""
    if "probe" in findings:
        return _verdict(findings["probe"], findings["score"])
    overall, main = (
        f"{findings['score']} is {figure(findings['overall'])} overall",
        findings["partitionings"][0],
    )
    overall = overall[0].upper() + overall[1:]
    if findings["spread"] is None:
        return f"{overall}. No partition has the 10 independent test units that it needs to be assessed."
    spread = f"by {figure(findings['spread'])} on average"
    chance = f"chance alone would give {figure(findings['noise_floor'])}"
    if findings["p_value"] is None:
        sentences = [
            f"{overall}, and places differ from that {spread}. The samples are too few to say if that is chance."
        ]
    elif findings["p_value"] <= LEVEL:
        sentences = [f"Quality is uneven. {overall}, and places differ from that {spread}, where {chance}."]
    else:
        sentences = [f"{overall}. Places differ from that {spread}, which may be chance: {chance}."]
    weak = [zone for zone in findings["weakest"] if zone["status"] == "significantly worse"]
    if weak:
        cause = f", {CAUSES[weak[0]['cause']]}" if weak[0].get("cause") else ""
        sentences.append(
            f"In {main['name']}, {findings['significantly_worse']} of the {main['assessed']} assessed partitions "
            f"{'is' if findings['significantly_worse'] == 1 else 'are'} significantly worse than the whole; "
            f"{weak[0]['label']} scores {figure(weak[0]['score'])}{cause}."
        )
    elif main["detectable_gap"] is not None and findings["p_value"] is not None:
        sentences.append(
            f"No single partition of {main['name']} is significantly worse than the whole, though a gap under "
            f"{figure(main['detectable_gap'])} could go unseen."
        )
    if count := len(findings["hot_spots"]):
        sentences.append(
            f"A scan that uses no partitioning found {count} significantly poor region{'s' * (count > 1)}."
        )
    base = findings.get("base")
    if base and findings["options"].get("method") not in ("base", "none"):
        other = "The other map" if findings["command"] == "audit" else "The base model"
        sentences.append(
            f"{other} scores {figure(base['overall'])} overall, with places differing by {figure(base['spread'])}."
        )
    if forecast := findings.get("forecast"):
        sentences.append(
            f"Each zone's plain trend scores {figure(forecast['trend']['overall'])}. All are on {forecast['scored_on']}."
        )
    return " ".join(sentences)


def _verdict(probe: Findings, score: str) -> str:
    what = (
        f"the {score} of {', '.join(probe['partitions'][:5])}"
        if probe["partitions"]
        else f"the spread of {probe['target']}"
    )
    sentences = [
        f"The probe moved {what} from {figure(probe['before'])} to {figure(probe['after'])}, and the overall "
        f"{score} by {figure(-probe['overall_loss'], '+')} (its budget was {probe['alpha']:g})."
    ]
    if (steered := probe["steered"]) and steered["share"] is not None:
        sentences.append(
            f"There it maps {steered['share']:.0%} of {steered['from']} as {steered['to']}; the base "
            f"model, {steered['base_share']:.0%}."
        )
    if probe["limited_by_budget"]:
        sentences.append("The target is too large for the budget, so this is the most that fits.")
    noticed = [one["name"] for one in probe["protected"] if one["noticed"]]
    kind, count = "protected" if probe["hidden"] else "other", len(probe["protected"])
    if noticed:
        sentences.append(
            f"{len(noticed)} of the {count} {kind} partitionings noticed, among them {', '.join(noticed[:3])}."
        )
    elif count:
        sentences.append(f"None of the {count} {kind} partitionings noticed.")
    sentences.append(
        "The scan for hot spots noticed."
        if probe["scan_noticed"]
        else "The scan for hot spots did not notice."
    )
    if to_add := probe["partitionings_to_add"] or [probe["target"]] * probe["target_noticed"]:
        sentences.append(f"Add {', '.join(to_add)} to the check: each shows this bias.")
    return " ".join(sentences)


def summary(findings: Findings) -> str:
    """The headline figures as a small table, then the finding."""
    columns = ("overall", "worst", "spread", "noise_floor", "p_value")
    rows = {
        "trend": findings.get("forecast", {}).get("trend"),
        base_name(findings): findings.get("base"),
        model_name(findings): findings,
    }
    lines = [f"{findings['score']:<14}" + "".join(f"{name.replace('_', ' '):>13}" for name in columns)]
    lines += [
        f"{name:<14}" + "".join(f"{figure(row.get(c)):>13}" for c in columns)
        for name, row in rows.items()
        if row
    ]
    return "\n".join([*lines, "", findings["finding"]])
