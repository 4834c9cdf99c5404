"""`fairspace audit`. Nothing here imports torch."""

from __future__ import annotations

from typing import Any

from ..assess.results import result_folder, write_results
from ..audit.fields import audit_fields
from ..audit.maps import audit_map
from ..errors import InputError
from ..options.audit import AuditOptions
from ..options.spec import flag
from ..parallel.windows import open_workers
from ..progress import Progress


def run(options: AuditOptions, progress: Progress) -> dict[str, Any]:
    if bool(options.map) == bool(options.predicted_field):
        raise InputError("Give either a map (--map) or a prediction field of the labels (--predicted-field).")
    unusable = ("base_field",) if options.map else ("base_map", "split", "scheduler")
    for name in unusable:
        if getattr(options, name):
            raise InputError(
                f"{flag(name)} cannot be used with {'--map' if options.map else '--predicted-field'}."
            )
    with result_folder(options) as folder:
        with open_workers(options.scheduler, progress) as workers:
            assessment = (
                audit_map(options, workers, progress.part(0, 0.6))
                if options.map
                else audit_fields(options, progress)
            )
        return write_results(folder, "audit", options, assessment, {}, progress.part(0.6, 1))
