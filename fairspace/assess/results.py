"""Writes scores.gpkg and the reports, for every job that assesses a model."""

from __future__ import annotations

import json
import shlex
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

import pandas as pd

from .. import __version__
from ..fairness.scores import ClassScore
from ..io.geopackage import write_layers
from ..options.spec import Options
from ..progress import Progress
from ..publish import refuse_overwriting, staged
from ..report.page import render_page
from ..report.wording import finding, summary
from ..styles import VIEWS, outline_style, score_style
from .assessment import Assessment
from .findings import Findings, as_json, gather
from .layers import hot_spot_layer, redrawn_layer, score_layer, write_local_score
from .tables import WHOLE, area_table, class_table, partition_table

FILES = ("scores.gpkg", "report.json", "report.html", "local_score.tif", "local_score.qml")


def result_folder(options: Any, others: Sequence[str] = ()) -> AbstractContextManager[Path]:
    """A staging folder for `options.out`, whose earlier results stay whole until the new ones are complete."""
    names = (*FILES, *others)
    refuse_overwriting(options.inputs(), [Path(options.out, name) for name in names])
    return staged(Path(options.out), names)


def write_results(
    folder: Path,
    command: str,
    options: Options,
    assessment: Assessment,
    extra: Findings,
    progress: Progress,
    more_layers: Mapping[str, pd.DataFrame] | None = None,
) -> Findings:
    repeat = shlex.join(["fairspace", command, *options.arguments()])
    return write_all(folder, command, vars(options), repeat, assessment, extra, progress, more_layers)


def write_all(
    folder: Path,
    command: str,
    options: dict[str, Any],
    repeat: str,
    assessment: Assessment,
    extra: Findings,
    progress: Progress,
    more_layers: Mapping[str, pd.DataFrame] | None = None,
) -> Findings:
    progress = progress.part(0, 1, "Assessing")
    progress.reach(0)
    partitions = partition_table(assessment)
    progress.reach(0.4)
    findings = gather(assessment, partitions)
    progress.reach(0.7)
    areas = area_table(assessment)
    optional = {
        "class_scores": class_table(assessment, assessment.score)
        if isinstance(assessment.score, ClassScore)
        else None,
        "areas": areas,
        "moved": assessment.moved,
        **(more_layers or {}),
        "redrawn": redrawn_layer(assessment),
    }
    layers = {"scores": score_layer(assessment, partitions), "hot_spots": hot_spot_layer(assessment)}
    layers |= {name: layer for name, layer in optional.items() if layer is not None}
    write_layers(folder / "scores.gpkg", layers, styles_of(layers))
    if command != "yield":
        write_local_score(folder / "local_score.tif", assessment)

    if areas is not None:
        whole = areas[areas["partitioning"] == WHOLE].drop(columns=["partitioning", "partition", "label"])
        findings["areas"] = whole.sort_values("reference_ha", ascending=False).to_dict("records")
    run = {"command": command, "version": __version__, "options": options, "notes": progress.messages}
    findings = as_json(findings | extra | run | {"repeat": repeat})
    findings["finding"] = finding(findings)
    findings["summary"] = summary(findings)
    (folder / "report.json").write_text(json.dumps(findings, indent=1, ensure_ascii=False), encoding="utf-8")
    (folder / "report.html").write_text(render_page(findings, layers), encoding="utf-8")
    progress.reach(1)
    return findings


def styles_of(layers: Mapping[str, pd.DataFrame]) -> dict[str, dict[str, str]]:
    styles = {"hot_spots": {"outline": outline_style(colour="#cc3311")}} if "hot_spots" in layers else {}
    for name in layers.keys() & {"scores", "redrawn", "predictions"}:
        rows = layers[name].filter(["partitioning", "score_name", *VIEWS]).to_dict("records")
        styles[name] = {view: score_style(rows, view) for view in VIEWS if view in layers[name]}
    return styles
