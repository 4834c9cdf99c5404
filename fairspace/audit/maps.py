"""Compares classified rasters with reference data."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd
from rasterio.windows import Window

from ..assess.assessment import Assessment, class_score, pixel_hectares
from ..assess.counting import BASE, MODEL, Counted, count_window, mapped_area, sum_counts
from ..assess.partitionings import PartitioningSet
from ..errors import InputError
from ..fairness.tally import Tally
from ..io.labels import ClassRaster, FeatureLabels, Labels
from ..io.zones import read_zones
from ..labels.inventory import LabelInventory
from ..labels.refusals import check_no_contradictions, check_no_untagged_fill
from ..labels.source import read_labels, spans_of
from ..labels.split import SplitFile
from ..legend import Legend, check_class_count
from ..options.labels import LabelSource
from ..parallel.windows import Workers, map_windows
from ..progress import Progress
from ..space.splits import TEST
from .classmatch import check_codes_agree, match_classes
from .learnt import LeftOut, find_learnt
from .reference import MapSet, inventory_of_reference

WINDOW = 512


@dataclass(frozen=True)
class CountedMap:
    """Maps counted against their reference, before any sampling design is applied."""

    assessment: Assessment
    labels: Labels  # A feature that was left out as a training label has no class here.
    rasters: dict[str, ClassRaster]  # In the reference's codes.
    scored_share: float  # Of the labels, what the split and the training pixels leave.
    unit_of_feature: np.ndarray | None  # For vector labels.


@dataclass(frozen=True)
class _WindowCounts:
    counted: Counted | None
    area: pd.DataFrame
    unmapped: int  # Samples where a map has no class.


def count_map(
    source: LabelSource,
    *,
    maps: Mapping[str, str],
    zones: Sequence[str],
    grids: str,
    split: str | None,
    score: str,
    seed: int,
    independent: bool,
    workers: Workers,
    progress: Progress,
) -> CountedMap:
    """`maps` has the path of MODEL, and maybe of BASE. `independent` says that each feature was drawn on its own."""
    rasters = _open_maps(maps, progress)
    grid = rasters[MODEL].grid
    labels = match_classes(read_labels(source, grid, progress, independent), rasters, source, progress)
    _check_one_year(labels, source, progress)
    zone_layers = read_zones(zones, grid)
    map_set = MapSet(rasters, SplitFile(split, grid) if split else None, WINDOW)
    inventory = inventory_of_reference(
        labels, map_set, workers, progress.part(0, 0.3, "Reading the reference")
    )
    is_sample = isinstance(labels, FeatureLabels) and labels.independent
    left_out = find_learnt(map_set, inventory, is_sample, workers, progress)
    share = map_set.split.shares(inventory.windows, workers)[TEST] if map_set.split else 1.0
    share *= 1 - left_out.share
    partitionings = PartitioningSet.of(
        zone_layers, grids, grid, inventory.box, round(inventory.unit_count * share)
    )

    work = partial(_count, map_set, inventory, left_out, partitionings)
    counting = progress.part(0.3, 1, "Counting")
    counts = [result for _, result in map_windows(work, grid.windows(WINDOW), counting, workers)]
    overlay, tallies = sum_counts(partitionings, _with_samples(counts, split, progress))
    mapped = pd.concat([window.area for window in counts])
    legend = _checked_legend(inventory, rasters, tallies, mapped, progress)
    lattice, units = inventory.lattice()
    assessment = Assessment(
        partitionings=partitionings,
        overlay=overlay,
        tallies=tallies,
        lattice=lattice,
        units=units,
        unit_name=inventory.unit_name,
        score=class_score(score, legend),
        legend=legend,
        seed=seed,
        mapped=mapped,
        sample_hectares=pixel_hectares(lattice, units, grid),
    )
    return CountedMap(
        assessment=assessment,
        labels=_without(inventory, left_out),
        rasters=rasters,
        scored_share=float(share),
        unit_of_feature=inventory.layout.of_feature,
    )


def _open_maps(paths: Mapping[str, str], progress: Progress) -> dict[str, ClassRaster]:
    rasters = {MODEL: ClassRaster(paths[MODEL])}
    if paths.get(BASE):
        rasters[BASE] = ClassRaster(paths[BASE], rasters[MODEL].grid)
        if rasters[BASE].footprint is None:
            raise InputError(
                f"The map {paths[BASE]} does not overlap {paths[MODEL]}. Check both CRSs, and the area."
            )
    for raster in rasters.values():
        if warning := raster.tags.get("FAIRSPACE_WARNING"):
            progress.say(f"{raster.source}: {warning}")
    return rasters


def _check_one_year(labels: Labels, source: LabelSource, progress: Progress) -> None:
    if not isinstance(labels, FeatureLabels):
        return
    spans = spans_of(labels, source, progress)
    years = spans.years_of(~np.isnan(labels.codes)) if spans else []
    if spans and len(years) > 1:
        raise InputError(
            f"By {spans.fields}, the labels {labels.source} hold for several years, from {spans.shifted(years[0])[0]} "
            f"to {spans.shifted(years[-1])[1]}, and a map shows one. Filter them to its year."
        )
    check_no_contradictions(labels)


def _count(
    maps: MapSet, inventory: LabelInventory, left_out: LeftOut, partitionings: PartitioningSet, window: Window
) -> _WindowCounts:
    grid = inventory.grid
    codes = maps.read(window)
    tested = maps.tested(inventory.labels.read(window), window)
    scored = maps.scored(tested, codes)
    unmapped = len(tested) - len(scored)
    units = inventory.units_of(scored, window)
    if left_out.records:
        kept = ~left_out.holds(grid, window, scored, units)
        scored = scored[kept]
        units = units[kept]
    predictions = {name: values[scored.pixels].astype(np.int32) for name, values in codes.items()}
    pixels = np.flatnonzero(~np.isnan(codes[MODEL]))
    return _WindowCounts(
        counted=count_window(partitionings, grid, window, scored, units, predictions),
        area=mapped_area(partitionings, grid, window, pixels, codes[MODEL][pixels].astype(np.int32)),
        unmapped=unmapped,
    )


def _with_samples(counts: list[_WindowCounts], split: str | None, progress: Progress) -> list[Counted]:
    counted = [window.counted for window in counts if window.counted]
    if not counted and not split:
        raise InputError("Between them the two maps were trained on all of the labels. Use other labels.")
    if not counted:
        raise InputError(
            f"The split {split} has no test pixel (3) where there are labels. Give the map's own or, if it was "
            "cross-validated, audit its heldout_map.tif with no split."
        )
    if unmapped := sum(window.unmapped for window in counts):
        progress.say(f"Left out {unmapped:,} reference samples where the map has no class.")
    return counted


def _checked_legend(
    inventory: LabelInventory,
    rasters: dict[str, ClassRaster],
    tallies: dict[str, Tally],
    mapped: pd.DataFrame,
    progress: Progress,
) -> Legend:
    """Every class of the reference and of the maps, once they are known to mean the same."""
    predicted = np.unique(np.concatenate([mapped["code"], *(tally.predicted for tally in tallies.values())]))
    check_class_count(len(predicted), rasters[MODEL].source)
    check_no_untagged_fill(inventory.labels, tuple(np.setdiff1d(inventory.legend.codes, predicted)))
    legend = Legend(names=inventory.labels.legend.names).only([*inventory.legend.codes, *predicted])
    for name, tally in tallies.items():
        check_codes_agree(tally, legend, rasters[name].source, inventory.source, progress)
    return legend


def _without(inventory: LabelInventory, left_out: LeftOut) -> Labels:
    labels = inventory.labels
    if not (isinstance(labels, FeatureLabels) and len(left_out.units)):
        return labels
    is_learnt = np.isin(np.asarray(inventory.layout.of_feature), left_out.units)
    return replace(labels, codes=np.where(is_learnt, np.nan, labels.codes))
