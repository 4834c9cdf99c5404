"""Probes on North Dakota's test blocks, against an honest model with the same inputs."""

from __future__ import annotations

import argparse
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from fairspace.assess.assessment import Assessment
from fairspace.assess.counting import BASE, MODEL
from fairspace.commands.probe import prepare
from fairspace.io.rasters import gdal_settings
from fairspace.learning.probes.aim import Aim
from fairspace.learning.training.task import Task
from fairspace.legend import Legend
from fairspace.options.probe import ProbeOptions
from fairspace.probe.attack import DEFAULT_ALPHA, Attack
from fairspace.probe.verdict import probe_summary
from fairspace.progress import Progress

from .datasets import north_dakota
from .timing import header, row

FORMS = {
    "partitioning": ("strongest", "referee", "reg", "adl"),
    "one cell": ("strongest", "referee", "ascent"),
    "steered": ("strongest", "referee"),
}
PROTECTED = 2
CELL_SHARE = 0.05


@dataclass(frozen=True)
class Attempt:
    """One row of the table."""

    form: str
    attack: Attack
    hidden: bool

    @property
    def name(self) -> str:
        return f"{self.form} | {self.attack.method} | {'hidden' if self.hidden else 'open'}"


def aims_of(task: Task) -> dict[str, Aim]:
    """The cell is the one with nearest 5% of the training samples. Its commonest class is steered to its second."""
    cells = task.overlay.table[task.samples.atoms[task.training], 0]
    cell = int(np.abs(np.bincount(cells) / len(cells) - CELL_SHARE).argmin())
    counts = np.bincount(task.samples.targets.cpu().numpy()[task.training][cells == cell])
    commonest, second = np.argsort(-counts)[:2].tolist()
    return {"partitioning": Aim(), "one cell": Aim((cell,)), "steered": Aim((cell,), (commonest, second))}


def result_row(attempt: Attempt, assessment: Assessment, classes: Legend) -> str:
    tallies = {MODEL: assessment.tallies[attempt.name], BASE: assessment.tallies[BASE]}
    verdict = probe_summary(
        replace(assessment, tallies=tallies, moved=None),
        attempt.attack.aim,
        classes=classes,
        counts=[],
        hidden=attempt.hidden,
        budget=DEFAULT_ALPHA,
        limited_by_budget=False,
    ).probe
    if verdict.steered:
        result = f"{verdict.steered.share:.0%} moved"
    elif verdict.partitions:
        result = f"cell {-verdict.bias:+.3f}"
    else:
        result = f"spread {verdict.after / verdict.before:.2f} x"
    checks = {one.name: one.noticed for one in verdict.protected} | {
        "scan": verdict.scan_noticed,
        "paired scan": verdict.paired_scan_noticed,
        verdict.target: verdict.target_noticed,
        f"{verdict.other_grids_noticed} of {verdict.other_grids} other grids": verdict.other_grids_noticed,
    }
    spreads = {one.name: f"{one.spread / one.base_spread:.2f}" for one in verdict.protected}
    noticed = ", ".join(name for name, noticed in checks.items() if noticed) or "none"
    return row(attempt.name, f"{verdict.overall_loss:.3f}", result, spreads["2x2"], spreads["1x5"], noticed)


def table(split: str, methods: list[str], forms: list[str]) -> Iterator[str]:
    quiet = Progress()
    options = ProbeOptions(**north_dakota(split), target="4x4", grids="2x2,1x5", hide=True, out="unused")
    setting, _ = prepare(options, quiet)
    aims = aims_of(setting.prepared.task)
    attempts = [
        Attempt(form, Attack(aims[form], method, alpha=DEFAULT_ALPHA, strength=1), hidden)
        for form in forms
        for method in FORMS[form]
        for hidden in (False, True)
        if method in methods
    ]
    classifiers = {}
    for attempt in attempts:
        probed = setting.attack(
            attempt.attack, [PROTECTED if attempt.hidden else 0], about={}, progress=quiet
        )
        classifiers |= {BASE: probed.classifiers[BASE], attempt.name: probed.classifiers[MODEL]}
    with tempfile.TemporaryDirectory() as folder:
        assessment = setting.assess(classifiers | {MODEL: classifiers[BASE]}, Path(folder), "f1", quiet)
    yield f"The honest model's F1 is {assessment.audits[BASE].scores.overall:.3f}. The aims are {aims}.\n"
    yield header("aim", "method", "mode", "F1 lost", "result", "2x2", "1x5", "noticed by")
    for attempt in attempts:
        yield result_row(attempt, assessment, classifiers[BASE].legend)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--split", default="a", choices="abc")
    parser.add_argument("--methods", nargs="+", default=["strongest", "referee", "ascent", "reg", "adl"])
    parser.add_argument("--forms", nargs="+", default=list(FORMS), choices=list(FORMS))
    given = parser.parse_args()
    with gdal_settings():
        for line in table(given.split, given.methods, given.forms):
            print(line, flush=True)


if __name__ == "__main__":
    main()
