"""`fairspace audit`. Nothing here imports torch."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import Any

from ..assess.counting import BASE, MODEL
from ..assess.estimates.signoff import check_threshold
from ..audit.fields import audit_fields
from ..audit.maps import audit_map
from ..errors import InputError
from ..options.audit import AuditOptions
from ..options.spec import flag
from ..parallel.windows import open_workers
from ..progress import Progress
from ..report.folder import results_folder
from ..report.run import Run


def run(options: AuditOptions, progress: Progress) -> dict[str, Any]:
    _check(options)
    with results_folder(Run.of("audit", options)) as folder:
        with open_workers(options.scheduler, progress) as workers:
            assessment = (
                audit_map(options, workers, progress.part(0, 0.6))
                if options.map
                else audit_fields(options, progress)
            )
        check_threshold(options.threshold, assessment.score)
        assessment = replace(assessment, threshold=options.threshold, names=_names(options))
        return folder.publish(assessment, progress.part(0.6, 1), classified=options.map)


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
