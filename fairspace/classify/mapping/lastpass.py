"""The last pass of a training run: writes its rasters, and gathers the counts of every window."""

from __future__ import annotations

import tempfile
from collections.abc import Sequence
from contextlib import AbstractContextManager, ExitStack
from copy import deepcopy
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from ...assess.assessment import Assessment, class_score, pixel_hectares
from ...assess.counting import BASE, MODEL, sum_counts
from ...assess.design import Design
from ...errors import InputError
from ...io.geopackage import write_layers
from ...io.geotiff import Writer, class_raster
from ...labels.marks import mark_parcels
from ...labels.record import training_tags
from ...labels.split import ROLE_LEGEND
from ...learning.classifier import Classifier
from ...learning.device import one_thread_each
from ...learning.distillation import Distiller
from ...legend import Legend
from ...parallel.windows import map_windows
from ...progress import Progress
from ...space.partitionings import Partitioning
from ...space.splits import FOLDS, TEST
from ..assembly import TRAINING_RECORD
from .cleanup import Cleanup
from .delivery import deliver_map
from .predictor import CLASSES, CONFIDENCE, Predictor
from .rasters import MapFormat
from .scoring import (
    CHANGED_MAP,
    CONFIDENCE_MAP,
    FOLDS_MAP,
    HELD_OUT_MAPS,
    MAPS,
    SPLIT_MAP,
    CleanedMaps,
    ScoredWindow,
    WindowScorer,
)

PARCELS_FILE = "parcels.gpkg"
WITH_IMAGERY = (*MAPS.values(), CONFIDENCE_MAP, SPLIT_MAP)
OCCASIONAL = (*HELD_OUT_MAPS.values(), FOLDS_MAP, CHANGED_MAP, PARCELS_FILE)


def map_and_assess(scorer: WindowScorer, folder: Path, *, score: str, progress: Progress) -> Assessment:
    scene = scorer.labelled.scene
    windows = scene.imagery.windows() if scene.imagery else scene.grid.windows(scene.window_size)
    found = []
    with ExitStack() as stack, one_thread_each():
        writers = {name: stack.enter_context(writer) for name, writer in _writers(scorer, folder).items()}
        for window, scored in map_windows(scorer, windows, progress.part(0, 1, "Mapping")):
            for name in writers.keys() & scored.rasters.keys():
                writers[name](window, *scored.rasters[name])
            # Small arrays that a worker made lie among its large ones, and would keep that memory from being reused.
            found.append(deepcopy(replace(scored, rasters={})))
    return _assessment(scorer, found, score)


def clean_and_assess(
    scorer: WindowScorer,
    cleanup: Cleanup,
    distiller: Distiller | None,
    folder: Path,
    *,
    score: str,
    progress: Progress,
) -> Assessment:
    """The same for a map that is cleaned. Under cross-validation each fold's whole map is made and cleaned too."""
    scene = scorer.labelled.scene
    if scene.imagery is None:
        raise ValueError("Only a map can be cleaned.")
    imagery = scene.imagery
    model = scorer.final[MODEL]
    share = 1 / (2 + len(scorer.folds))

    def deliver(classifier: Classifier, paths: dict[str, Path], part: Progress) -> pd.DataFrame | None:
        predictor = Predictor(classifier, imagery, scene.seasons.get(0), classifier.device.type)
        return deliver_map(predictor, paths, tags=_own_tags(model), cleanup=cleanup, progress=part).parcels

    final = {CLASSES: folder / MAPS[MODEL], CONFIDENCE: folder / CONFIDENCE_MAP}
    parcels = deliver(model, final, progress.part(0, share))
    if parcels is not None:
        marked = mark_parcels(parcels, model.about.get(TRAINING_RECORD, ""), "the model")
        write_layers(folder / PARCELS_FILE, {"parcels": marked}, styles={})
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        paths = [Path(scratch, f"fold{number}.tif") for number in range(len(scorer.folds))]
        for (fold, path), part in progress.part(share, 1 - share).each(list(zip(scorer.folds, paths))):
            # A fold's blend is distilled if the final one was.
            own = distiller(fold[MODEL], Progress()) if distiller and not model.describer else fold[MODEL]
            deliver(own, {CLASSES: path}, part)
        cleaned = replace(scorer, cleaned=CleanedMaps(final[CLASSES], paths))
        return map_and_assess(cleaned, folder, score=score, progress=progress.part(1 - share, 1))


def _own_tags(model: Classifier) -> dict[str, str]:
    return model.tags | training_tags(model.about.get(TRAINING_RECORD, ""), own_imagery=True)


def _writers(scorer: WindowScorer, folder: Path) -> dict[str, AbstractContextManager[Writer]]:
    scene = scorer.labelled.scene
    if scene.imagery is None:
        return {}
    model = scorer.final[MODEL]
    own_tags = _own_tags(model)
    base_tags = {name: value for name, value in own_tags.items() if name not in model.tags}
    rasters = {MAPS[BASE]: (model.legend, base_tags), SPLIT_MAP: (ROLE_LEGEND, {})}
    if not scorer.cleaned:
        rasters[MAPS[MODEL]] = model.legend, own_tags
    if scorer.compare:
        rasters[CHANGED_MAP] = model.legend, model.tags
    if scorer.folds:
        rasters[FOLDS_MAP] = Legend().only(range(1, FOLDS + 1)), {}
    if scorer.folds and scene.one_image:
        rasters[HELD_OUT_MAPS[MODEL]] = model.legend, model.tags
        rasters[HELD_OUT_MAPS[BASE]] = model.legend, {}
    writers: dict[str, AbstractContextManager[Writer]] = {
        name: class_raster(folder / name, scene.grid, *details) for name, details in rasters.items()
    }
    if not scorer.cleaned:
        writers[CONFIDENCE_MAP] = MapFormat(scene.grid, model.legend, {}).writer(
            CONFIDENCE, folder / CONFIDENCE_MAP
        )
    return writers


def _assessment(scorer: WindowScorer, found: Sequence[ScoredWindow], score: str) -> Assessment:
    scene = scorer.labelled.scene
    inventory = scorer.labelled.inventory
    split = scorer.labelled.split
    counted = [one.counted for one in found if one.counted]
    if not counted:
        raise InputError(
            f"The split leaves no test (3) sample among the labels {inventory.source}. Use another."
        )
    overlay, tallies = sum_counts(scorer.partitionings, counted)
    lattice, units = inventory.lattice()
    areas = [one.area for one in found if one.area is not None]
    moved = [one.moved for one in found if one.moved is not None]
    # Estimates of area need a reference that says how the map errs: a sample of its own pixels.
    estimates_areas = inventory.is_dense and not scorer.folds
    return Assessment(
        partitionings=scorer.partitionings,
        overlay=overlay,
        tallies=tallies,
        lattice=lattice,
        units=units,
        unit_name=inventory.unit_name,
        score=class_score(score, inventory.legend),
        legend=inventory.legend,
        seed=split.seed,
        mapped=pd.concat(areas) if areas else None,
        sample_hectares=pixel_hectares(lattice, units, scene.grid),
        moved=_moves(pd.concat(moved), scorer.final[MODEL].legend, scorer.partitionings.main)
        if moved
        else None,
        design=Design.dense(float(split.shares[TEST]))
        if estimates_areas
        else _without_estimates(inventory.is_dense),
    )


def _without_estimates(is_dense: bool) -> Design:
    if not is_dense:
        return Design()
    return Design(note="The map comes from a model that saw every label, so only mapped areas are given.")


def _moves(areas: pd.DataFrame, legend: Legend, main: Partitioning) -> pd.DataFrame:
    """Hectares from one class to another, in each partition of the main partitioning."""
    of_main = areas[areas["partitioning"] == 0]
    sums = of_main.groupby(["partition", "code"], as_index=False)["hectares"].sum()
    names = np.array([legend.name(code) for code in legend.codes])
    source, sink = np.divmod(sums["code"].to_numpy(int), len(legend))
    labels = np.array([*main.labels, "outside"])[sums["partition"].to_numpy(int)]
    return pd.DataFrame(
        {"label": labels, "from": names[source], "to": names[sink], "hectares": sums["hectares"]}
    )
