"""`fairspace predict`."""

from __future__ import annotations

from contextlib import ExitStack
from pathlib import Path
from typing import Any

from ..classify.assembly import TRAINING_RECORD
from ..classify.mapping.cleanup import Cleanup
from ..classify.mapping.delivery import deliver_map
from ..classify.mapping.predictor import CLASSES, CONFIDENCE, PROBABILITIES, UNFAMILIAR, open_predictor
from ..classify.mapping.table import classify_table, read_table_for
from ..errors import InputError
from ..io.geopackage import write_layers
from ..io.imagery import Imagery
from ..io.tables import write_table
from ..labels.marks import mark_parcels
from ..labels.record import training_tags
from ..learning.classifierfile import load_classifier
from ..learning.device import announced_device, choose_device
from ..options.maps import PredictOptions
from ..options.spec import flag
from ..parallel.windows import open_workers
from ..progress import Progress
from ..publish import refuse_overwriting, staged

FOR_MAPS_ONLY = (
    "confidence",
    "probabilities",
    "unfamiliar",
    "min_area",
    "parcels",
    "parcels_out",
    "scheduler",
)
PARCELS = "parcels"
ALL_DIGITS = 15


def run(options: PredictOptions, progress: Progress) -> dict[str, Any]:
    if bool(options.image) == bool(options.features):
        raise InputError("Give either imagery (--image) or a table of series (--features).")
    if not options.scheduler:
        announced_device(options.device, progress)
    return (
        _classify_rows(options, options.features, progress) if options.features else _map(options, progress)
    )


def _map(options: PredictOptions, progress: Progress) -> dict[str, Any]:
    paths = _map_paths(options)
    refuse_overwriting(options.inputs(), paths.values())
    imagery = Imagery(options.image, options.dates)
    cleanup = Cleanup.plan(imagery.grid, min_area=options.min_area, parcels=options.parcels)
    predictor = open_predictor(
        options.model,
        imagery,
        options.matching(),
        location=options.location == "auto",
        device=options.device,
        progress=progress,
    )
    classifier = predictor.classifier
    record = classifier.about.get(TRAINING_RECORD, "")
    tags = classifier.tags | training_tags(record, own_imagery=False)
    with ExitStack() as stack:
        workers = stack.enter_context(open_workers(options.scheduler, progress))
        folders = {
            parent: stack.enter_context(staged(parent)) for parent in {path.parent for path in paths.values()}
        }
        staging = {name: folders[path.parent] / path.name for name, path in paths.items()}
        parcels_path = staging.pop(PARCELS, None)
        delivered = deliver_map(
            predictor, staging, tags=tags, cleanup=cleanup, workers=workers, progress=progress
        )
        summary = f"Mapped {delivered.pixels:,} pixels."
        if parcels_path and delivered.parcels is not None:
            marked = mark_parcels(delivered.parcels, record, options.model)
            write_layers(parcels_path, {PARCELS: marked}, styles={})
            summary += f" Gave a class to {delivered.parcels['predicted'].count():,} parcels, in {paths[PARCELS].name}."
    return {
        "summary": summary,
        "pixels": delivered.pixels,
        "uses_location": classifier.location is not None,
        "warning": classifier.about.get("warning"),
    }


def _map_paths(options: PredictOptions) -> dict[str, Path]:
    out = Path(options.out)
    if options.parcels_out and not (options.parcels and options.parcels_out.lower().endswith(".gpkg")):
        raise InputError("--parcels-out needs --parcels, and is a GeoPackage: end its name with .gpkg.")
    if options.features_crs:
        raise InputError("--features-crs is for --features, and cannot be used with --image.")
    for name in ("out", "confidence", "probabilities", "unfamiliar"):
        path = getattr(options, name)
        if path and not path.lower().endswith((".tif", ".tiff")):
            raise InputError(f"{flag(name)} is {path}. It is written as a GeoTIFF: end the name with .tif.")
    named = {
        CLASSES: out,
        CONFIDENCE: options.confidence,
        PROBABILITIES: options.probabilities,
        UNFAMILIAR: options.unfamiliar,
        PARCELS: options.parcels and (options.parcels_out or out.with_name(f"{out.stem}_parcels.gpkg")),
    }
    return {name: Path(path) for name, path in named.items() if path}


def _classify_rows(options: PredictOptions, source: str, progress: Progress) -> dict[str, Any]:
    out = Path(options.out)
    for name in FOR_MAPS_ONLY:
        if getattr(options, name):
            raise InputError(f"{flag(name)} is for maps, and cannot be used with --features.")
    if out.suffix.lower() not in (".gpkg", ".csv"):
        raise InputError(f"--out is {out}. With --features it is a table: end the name with .gpkg or .csv.")
    refuse_overwriting(options.inputs(), [out])
    classifier = load_classifier(options.model).on(choose_device(options.device))
    if "warning" in classifier.about:
        progress.say(classifier.about["warning"])
    table = read_table_for(classifier, source, crs=options.features_crs, dates=options.dates)
    rows = classify_table(
        classifier, table, source, options.matching(), location=options.location == "auto", progress=progress
    )
    with staged(out.parent) as folder:
        if out.suffix.lower() == ".csv":
            write_table(folder / out.name, rows, digits=ALL_DIGITS)
        else:
            write_layers(folder / out.name, {out.stem: rows}, styles={})
    classified = int(rows["predicted"].count())
    return {
        "summary": f"Classified {classified:,} of {len(rows):,} rows.",
        "rows": classified,
        "warning": classifier.about.get("warning"),
    }
