"""`fairspace audit`. Nothing here imports torch."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import Any

from ..assess.assessment import Assessment
from ..assess.counting import BASE, MODEL
from ..assess.estimates.signoff import check_threshold
from ..audit.fields import count_fields
from ..audit.maps import count_map
from ..errors import InputError
from ..options.audit import AuditOptions
from ..options.spec import flag
from ..parallel.windows import open_workers
from ..progress import Progress
from ..report.folder import results_folder
from ..report.run import Run
from ..sampling.design import design_of_fields, design_of_map


def run(options: AuditOptions, progress: Progress) -> dict[str, Any]:
    _check(options)
    with results_folder(Run.of("audit", options)) as folder:
        count = _of_map if options.map else _of_fields
        assessment = count(options, progress.part(0, 0.6))
        check_threshold(options.threshold, assessment.score)
        assessment = replace(assessment, threshold=options.threshold, names=_names(options))
        return folder.publish(assessment, progress.part(0.6, 1), classified=options.map)


def _of_map(options: AuditOptions, progress: Progress) -> Assessment:
    stated = options.stated_design()
    with open_workers(options.scheduler, progress) as workers:
        found = count_map(
            options.label_source(),
            maps={MODEL: options.map or "", BASE: options.base_map or ""},
            zones=options.zones,
            grids=options.grids,
            split=options.split,
            score=options.score,
            seed=options.seed,
            independent=stated.weighs_each_feature,
            workers=workers,
            progress=progress.part(0, 0.8),
        )
    return design_of_map(
        found.assessment,
        labels=found.labels,
        raster=found.rasters[MODEL],
        unit_of_feature=found.unit_of_feature,
        scored_share=found.scored_share,
        stated=stated,
        progress=progress.part(0.8, 1),
    )


def _of_fields(options: AuditOptions, progress: Progress) -> Assessment:
    stated = options.stated_design()
    found = count_fields(
        options.label_source(),
        fields={MODEL: options.predicted_field or "", BASE: options.base_field or ""},
        zones=options.zones,
        grids=options.grids,
        score=options.score,
        seed=options.seed,
        independent=stated.weighs_each_feature,
        progress=progress,
    )
    return design_of_fields(found.assessment, frame=found.frame, stated=stated, progress=progress)


def _check(options: AuditOptions) -> None:
    if bool(options.map) == bool(options.predicted_field):
        raise InputError("Give either a map (--map) or a prediction field of the labels (--predicted-field).")
    given = "--map" if options.map else "--predicted-field"
    unusable = ("base_field",) if options.map else ("base_map", "split", "scheduler")
    for name in unusable:
        if getattr(options, name):
            raise InputError(f"{flag(name)} cannot be used with {given}.")
    if options.base_name and not (options.base_map or options.base_field):
        raise InputError("--base-name names a second map, so it needs --base-map or --base-field.")


def _names(options: AuditOptions) -> dict[str, str]:
    """What the user calls the two maps; or their fields, or their files, with the folders if need be."""
    name = options.predicted_field or ""
    base_name = options.base_field or ""
    if options.map:
        path = Path(options.map).absolute()
        base_path = Path(options.base_map or "").absolute()
        same = bool(options.base_map) and path.stem == base_path.stem
        name = f"{path.parent.name}/{path.name}" if same else path.stem
        base_name = f"{base_path.parent.name}/{base_path.name}" if same else base_path.stem
    names = {MODEL: options.map_name or name}
    if options.base_map or options.base_field:
        base_name = options.base_name or base_name
        names[BASE] = f"{base_name} (2)" if base_name == names[MODEL] else base_name
    return names
