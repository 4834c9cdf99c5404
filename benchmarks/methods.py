"""Every method on the real data sets, as the mean and range over three runs, with an ablation of `fair`."""

from __future__ import annotations

import argparse
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import rasterio
import torch
from scipy import ndimage

from fairspace.assess.counting import BASE, MODEL
from fairspace.assess.findings import headline, unseen_headline
from fairspace.classify.mapping import Mapper
from fairspace.classify.study import Site, Study
from fairspace.io.rasters import gdal_settings
from fairspace.learning import location
from fairspace.learning.methods import BASELINES, Stage
from fairspace.learning.strategy import Strategy, unfairness
from fairspace.learning.trainer import StageResult, Trainer
from fairspace.learning.weighting import AllGridWeights
from fairspace.options.maps import TrainOptions
from fairspace.progress import Progress
from fairspace.space.splits import TRAIN, VALIDATION

from . import datasets

QUIET = Progress()
STRENGTHS = {"referee": (0.3, 1, 2), "reg": (0.03, 0.2, 1), "adl": (0.03, 0.2, 1), "dro": (0.3, 1, 3)}
# Each gives the options of one run, from its number and a scratch folder.
DATA_SETS: dict[str, Callable[[int, Path], dict[str, Any]]] = {
    "North Dakota": lambda run, _: datasets.north_dakota("abc"[run]),
    "Raleigh": lambda *_: datasets.raleigh(),
    "Slovenia, MLP": lambda *_: datasets.slovenia(),
    "Slovenia, LSTM": lambda *_: datasets.slovenia() | {"network": "lstm"},
    "Mato Grosso, MLP": lambda *_: datasets.mato_grosso(),
    "Mato Grosso, LSTM": lambda *_: datasets.mato_grosso() | {"network": "lstm"},
    "Mato Grosso state, MLP": lambda *_: datasets.mato_grosso_state(),
    "Mato Grosso state, LSTM": lambda *_: datasets.mato_grosso_state() | {"network": "lstm"},
    "North Dakota, 150 fields": lambda run, folder: datasets.north_dakota_fields(
        folder / "fields.gpkg", 150, run
    ),
    "Raleigh, 34 polygons": lambda *_: datasets.raleigh("polygons"),
    "Raleigh, 1,000 points": lambda *_: datasets.raleigh("points"),
}
# Cross-validating every baseline on these too would take hours.
FAIR_ONLY = ("Mato Grosso, LSTM", "Mato Grosso state", "North Dakota, 150", "Raleigh, ")


def one_run(name: str, run: int, strengths: dict[str, float] | None) -> tuple[pd.DataFrame, dict[str, float]]:
    """Each model's test figures. With no `strengths`, the baselines' are chosen on this run's validation data."""
    torch.set_num_threads(1)
    with gdal_settings(), tempfile.TemporaryDirectory() as scratch:
        options = TrainOptions(**DATA_SETS[name](run, Path(scratch)), seed=run, out="unused")
        site = Site.open(options, QUIET)
        study = Study.of(site, site.view(True, QUIET), QUIET)
        fair = study.stages("fair")
        if site.holdout.kind == "folds":
            others = (
                {} if name.startswith(FAIR_ONLY) else {method: study.stages(method) for method in BASELINES}
            )
            chains = _cross_validated(study, {"fair": fair} | others)
        else:
            found, strengths = _held_out(study, fair, strengths, ablate=name in ("North Dakota", "Raleigh"))
            chains = [found]
        final, *folds = (
            {key: study.classifiers(steps)[steps[-1].name] for key, steps in chain.items()}
            for chain in chains
        )
        final, *folds = (models | {MODEL: models["fair"]} for models in (final, *folds))
        assessment = Mapper(site.scene, site.holdout, site.partitionings, study.view, final, folds).run(
            Path(scratch), "f1", QUIET
        )
        rows = {}
        for key in chains[0]:
            audit, base, unseen = (
                assessment.audits[key],
                assessment.audits[BASE],
                unseen_headline(assessment, key) or {},
            )
            rows[key] = headline(audit, base) | {
                f"unseen {measure}": unseen.get(measure) for measure in ("spread", "worst")
            }
            rows[key]["best fifth"] = audit.scores.best_fifth_gain(base.scores)
        if name == "North Dakota":
            for key, file in ((BASE, "base_map.tif"), ("fair", "map.tif")):
                rows[key]["odd fields"] = odd_field_recall(options.labels, Path(scratch), file)
    return pd.DataFrame(rows).T.astype(float), strengths or {}


def _cross_validated(study: Study, methods: dict[str, list[Stage]]) -> list[dict[str, list[StageResult]]]:
    trained = {method: study.train(stages, QUIET) for method, stages in methods.items()}
    chains = [
        dict(zip(trained, steps)) for steps in zip(*([final, *folds] for final, folds in trained.values()))
    ]
    return [{BASE: chain["fair"][:1]} | chain for chain in chains]


def _held_out(
    study: Study, fair: list[Stage], strengths: dict[str, float] | None, ablate: bool
) -> tuple[dict[str, list[StageResult]], dict[str, float]]:
    roles, options = study.collected.roles, study.site.options
    trainer = study.trainer(study.task(roles == TRAIN, roles == VALIDATION))
    start = trainer.train_base(QUIET)
    converged = replace(trainer, options=replace(options, epochs=4 * options.epochs)).train_base(QUIET)
    chains, chosen, judge = {BASE: [converged], "base, default epochs": [start]}, {}, trainer.task.validator
    for method, strategy in BASELINES.items():
        tried = {
            strength: [
                start,
                *trainer.refine(start.network, [Stage(method, strategy(strength), 2, 0.01)], QUIET),
            ]
            for strength in ([strengths[method]] if strengths else STRENGTHS[method])
        }
        chosen[method] = min(
            tried,
            key=lambda strength, tried=tried: unfairness(
                judge(tried[strength][-1].network), judge(start.network)
            ),
        )
        chains[method] = tried[chosen[method]]
    steps = [start, *trainer.refine(start.network, fair, QUIET)]
    if ablate:
        chains |= _ablation(trainer, steps)
    return chains | {
        "fair, location off": [step for step in steps if step.name != "location"],
        "fair": steps,
    }, chosen


def _ablation(trainer: Trainer, steps: list[StageResult]) -> dict[str, list[StageResult]]:
    """Parts of `fair`, each kept whatever validation says."""

    def after(chain: list[StageResult], stage: Stage) -> list[StageResult]:
        result = trainer.train(stage, chain[-1].network, chain[0].network, QUIET)
        return [*chain, StageResult(stage.name, result.network or chain[-1].network, "", result)]

    weighted = after(steps[:1], Stage("weights", AllGridWeights(), 1, 0.01))
    return {
        "weights alone": weighted,
        "weights and location": after(
            weighted, Stage("location", AllGridWeights(), 1, 0.01, position=location.WIDTH)
        ),
        "neighbourhood alone": steps[:2],
        "neighbourhood and location": after(
            steps[:2], Stage("location", Strategy(), 1, position=location.WIDTH)
        ),
    }


def odd_field_recall(labels: str, folder: Path, file: str) -> float:
    """The share mapped rightly of test fields of 9 to 50 pixels whose crop covers under 3% of the 12 km around."""
    truth, mapped, split = (
        rasterio.open(path).read(1) for path in (labels, folder / file, folder / "split.tif")
    )
    odd, labelled = np.zeros(truth.shape, bool), ndimage.uniform_filter((truth > 0).astype(np.float32), 129)
    for code in np.flatnonzero(np.bincount(truth.ravel())[1:61] > 5000) + 1:
        # Opening leaves fields, and drops the specks that the Cropland Data Layer's own errors make.
        fields = ndimage.label(ndimage.binary_opening(truth == code, np.ones((3, 3))))[0]
        rare = ndimage.uniform_filter((truth == code).astype(np.float32), 129) < 0.03 * labelled
        odd |= (fields > 0) & (np.bincount(fields.ravel())[fields] <= 50) & rare
    return float((mapped == truth)[odd & (split == 3)].mean())


def table(name: str, runs: list[pd.DataFrame], strengths: dict[str, float]) -> Iterator[str]:
    grouped = pd.concat(runs).groupby(level=0, sort=False)
    mean, low, high = grouped.mean(), grouped.min(), grouped.max()
    ranged, plain = (
        ("overall", "worst", "spread"),
        ("shortfall", "unseen spread", "unseen worst", "best fifth"),
    )
    yield f"### {name}\n\n| method | {' | '.join((*ranged, *plain))} |\n|{'---|' * 8}"
    for method, row in mean.iterrows():
        digits = {key: 4 if "spread" in key or key == "shortfall" else 3 for key in row.index}
        cells = [
            f"{row[k]:.{digits[k]}f} ({low.loc[method, k]:.{digits[k]}f} to {high.loc[method, k]:.{digits[k]}f})"
            for k in ranged
        ]
        cells += [f"{row[k]:.{digits[k]}f}".replace("nan", "") for k in plain]
        yield f"| {method}{f', strength {strengths[method]:g}' if method in strengths else ''} | {' | '.join(cells)} |"
    if "odd fields" in mean:
        yield (
            "\nSmall fields unlike their region, mapped rightly: base "
            f"{mean['odd fields'][BASE]:.1%}, fair "
            f"{mean['odd fields']['fair']:.1%}."
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=list(DATA_SETS), help="data sets; by default all")
    parser.add_argument("--workers", type=int, default=2)
    given = parser.parse_args()
    with ProcessPoolExecutor(given.workers) as pool:
        firsts = {name: pool.submit(one_run, name, 0, None) for name in given.names}
        for name, future in firsts.items():
            first, strengths = future.result()
            others = pool.map(partial(one_run, name, strengths=strengths), (1, 2))
            print(
                *table(name, [first, *(figures for figures, _ in others)], strengths),
                "",
                sep="\n",
                flush=True,
            )


if __name__ == "__main__":
    main()
