"""Compares classified rasters with reference data."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
from rasterio.windows import Window

from ..assess.assessment import Assessment, class_score, pixel_hectares
from ..assess.counting import BASE, MODEL, Counted, count_window, mapped_area, sum_counts
from ..assess.partitionings import PartitioningSet
from ..errors import InputError
from ..io.labels import ClassRaster, FeatureLabels, Labelled, Labels, open_labels
from ..io.spans import find_spans
from ..io.zones import read_zones
from ..labels.inventory import LabelInventory, survey
from ..labels.split import SplitFile
from ..legend import Legend, check_class_count
from ..options.audit import AuditOptions
from ..parallel.windows import Workers, map_windows
from ..progress import Progress
from ..sampling.design import design_of_map
from ..space.splits import TEST
from .classmatch import check_codes_agree, codes_by_name

WINDOW = 512


@dataclass(frozen=True)
class _Maps:
    """The maps to score, which are compared on the pixels that all of them have."""

    rasters: dict[str, ClassRaster]
    split: SplitFile | None

    def look(self, labels: Labels, window: Window) -> tuple[Labelled, None]:
        labelled = labels.read(window)
        return labelled[self._mapped(self._read(window), labelled)] if len(labelled) else labelled, None

    def count(
        self, found: LabelInventory, partitionings: PartitioningSet, window: Window
    ) -> tuple[Counted | None, pd.DataFrame, int]:
        """The window's tallies, its mapped area, and how many of its labels no map covers."""
        maps, labelled = self._read(window), found.labels.read(window)
        if self.split and len(labelled):
            labelled = labelled[self.split.roles(window)[labelled.pixels] == TEST]
        scored = labelled[self._mapped(maps, labelled)]
        predictions = {name: codes[scored.pixels].astype(np.int32) for name, codes in maps.items()}
        counted = count_window(
            partitionings, found.grid, window, scored, found.units_of(scored, window), predictions
        )
        pixels = np.flatnonzero(~np.isnan(maps[MODEL]))
        area = mapped_area(partitionings, found.grid, window, pixels, maps[MODEL][pixels].astype(np.int32))
        return counted, area, len(labelled) - len(scored)

    def _read(self, window: Window) -> dict[str, np.ndarray]:
        return {name: raster.values(window) for name, raster in self.rasters.items()}

    def _mapped(self, maps: dict[str, np.ndarray], labelled: Labelled) -> np.ndarray:
        return ~np.isnan(sum(codes[labelled.pixels] for codes in maps.values()))


def audit_map(options: AuditOptions, workers: Workers, progress: Progress) -> Assessment:
    rasters = {MODEL: ClassRaster(options.map or "")}
    grid = rasters[MODEL].grid
    rasters |= {BASE: ClassRaster(options.base_map, grid)} if options.base_map else {}
    labels, zones = open_labels(options.label_source(), grid), read_zones(options.zones, grid)
    _refuse_several_years(labels)
    names = dict(labels.legend.names)
    for raster in rasters.values():
        if warning := raster.raster.dataset.tags().get("FAIRSPACE_WARNING"):
            progress.say(f"{raster.source}: {warning}")
        raster.recoding, names = codes_by_name(raster, labels, names)
    maps = _Maps(rasters, SplitFile(options.split, grid) if options.split else None)
    found = survey(labels, grid, WINDOW, maps.look, progress.part(0, 0.3, "Reading the reference"), workers)
    share = maps.split.shares(found.windows, workers)[TEST] if maps.split else 1
    partitionings = PartitioningSet.of(zones, options.grids, grid, found.box, round(found.unit_count * share))

    windows = map_windows(
        partial(maps.count, found, partitionings),
        grid.windows(WINDOW),
        progress.part(0.3, 1, "Counting"),
        workers,
    )
    counted, areas, unmapped = zip(*(result for _, result in windows))
    if not any(counted):
        raise InputError(
            f"The split {options.split} has no test pixel (3) where there are labels. Give the map's own."
        )
    if sum(unmapped):
        progress.say(f"Left out {sum(unmapped):,} reference samples where the map has no class.")
    overlay, tallies = sum_counts(partitionings, [one for one in counted if one])
    mapped = pd.concat(areas)
    codes = np.unique(
        np.concatenate([found.legend.codes, mapped["code"], *(t.predicted for t in tallies.values())])
    )
    check_class_count(len(codes), rasters[MODEL].source)
    legend = Legend((), names).only(codes)
    for name, tally in tallies.items():
        check_codes_agree(tally, legend, rasters[name].source, labels.source, progress)
    lattice, units = found.lattice()
    assessment = Assessment(
        partitionings,
        overlay,
        tallies,
        lattice,
        units,
        found.labels.unit_name,
        class_score(options.score, legend),
        legend,
        options.seed,
        mapped,
        pixel_hectares(lattice, units, grid),
    )
    return design_of_map(
        assessment,
        labels=labels,
        rasters=rasters,
        scored_share=share,
        stated=options.stated_design(),
        progress=progress,
    )


def _refuse_several_years(labels: Labels) -> None:
    spans = find_spans(labels.frame, labels.source) if isinstance(labels, FeatureLabels) else None
    if spans and np.nanmax(spans.years) > np.nanmin(spans.years):
        raise InputError(
            f"The labels {labels.source} hold for several years, and a map shows one. Filter them to its year."
        )
