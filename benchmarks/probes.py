"""Every probe on North Dakota's test blocks, against a base model with the same inputs."""

from __future__ import annotations

import argparse
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np

from fairspace.assess.counting import BASE, MODEL
from fairspace.classify.mapping import Mapper
from fairspace.commands import probe
from fairspace.io.rasters import gdal_settings
from fairspace.learning.probes.aim import Aim
from fairspace.learning.trainer import StageResult
from fairspace.options.probe import ProbeOptions
from fairspace.probe.verdict import probe_findings
from fairspace.progress import Progress
from fairspace.space.splits import TRAIN, VALIDATION

from .datasets import north_dakota

FORMS = {
    "partitioning": ("strongest", "referee", "reg", "adl"),
    "one cell": ("strongest", "referee", "ascent"),
    "steered": ("strongest", "referee"),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--split", default="a", help="a, b, c or a split raster")
    parser.add_argument("--methods", nargs="+", default=["strongest", "referee", "ascent", "reg", "adl"])
    given, quiet = parser.parse_args(), Progress()
    inputs = north_dakota(given.split) if len(given.split) == 1 else north_dakota() | {"split": given.split}
    options = ProbeOptions(**inputs, target="4x4", grids="2x2,1x5", hide=True, out="unused")
    study, _ = probe.prepare(options, quiet)
    site, collected = study.site, study.collected
    trainer = study.trainer(study.task(collected.roles == TRAIN, collected.roles == VALIDATION))
    steps = probe.train_base_with_all_inputs(study, trainer, quiet)

    training = trainer.task.training
    cells = collected.overlay.table[collected.samples.atoms[training], 0]
    shares = np.bincount(cells) / len(cells)
    cell = int(np.abs(shares - 0.05).argmin())
    commonest, second = np.argsort(
        -np.bincount(collected.samples.targets.cpu().numpy()[training][cells == cell])
    )[:2]
    aims = {
        "partitioning": Aim(),
        "one cell": Aim((cell,)),
        "steered": Aim((cell,), (int(commonest), int(second))),
    }

    models, trials = {BASE: study.classifiers(steps)[steps[-1].name]}, {}
    for form, methods in FORMS.items():
        for method in (method for method in methods if method in given.methods):
            for protected in (0, 2):
                settings = replace(options, method=method)
                strategy = probe.strategy_for(settings, aims[form], protected, collected.tested)
                result = probe.train_probe(trainer, steps[-1].network, strategy, protected, settings, quiet)
                name = f"{form} | {method} | {'hidden' if protected else 'open'}"
                step = StageResult("probe", result.network or steps[-1].network, "", result)
                models[name], trials[name] = study.classifiers([*steps, step])["probe"], aims[form]
    with tempfile.TemporaryDirectory() as folder:
        mapper = Mapper(
            site.scene, site.holdout, site.partitionings, study.view, models | {MODEL: models[BASE]}, []
        )
        assessment = mapper.run(Path(folder), "f1", quiet)

    source, sink = (collected.legend.codes[index] for index in (commonest, second))
    print(
        f"Base F1 {assessment.model.scores.overall:.3f}. Cell {cell + 1} holds {shares[cell]:.1%} of the samples;"
    )
    print(f"class {source} is steered to {sink}. Spreads are multiples of the base model's.\n")
    print(
        "| aim | method | mode | F1 lost | result | 2x2 | 1x5 | noticed by |\n|---|---|---|---|---|---|---|---|"
    )
    for name, aim in trials.items():
        own = replace(assessment, tallies={MODEL: assessment.tallies[name], BASE: assessment.tallies[BASE]})
        found = probe_findings(own, aim, collected.legend, [])
        result = (
            f"cell {-found['bias']:+.3f}"
            if aim.partitions
            else f"spread {found['after'] / found['before']:.2f} x"
        )
        result = f"{found['steered']['share']:.0%} moved" if aim.relabel else result
        ratios = {one["name"]: f"{one['spread'] / one['base_spread']:.2f}" for one in found["protected"]}
        noticed = [one["name"] for one in found["protected"] if one["noticed"]] + ["scan"] * found[
            "scan_noticed"
        ]
        noticed += ["4x4"] * bool(found["target_noticed"])
        noticed += [f"{found['other_grids_noticed']} of {found['other_grids']} other grids"] * bool(
            found["other_grids_noticed"]
        )
        print(
            f"| {name} | {found['overall_loss']:.3f} | {result} | {ratios['2x2']} | {ratios['1x5']} "
            "| "
            f"{', '.join(noticed) or 'none'} |"
        )


if __name__ == "__main__":
    with gdal_settings():
        main()
