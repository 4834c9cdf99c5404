"""The maps under audit, and the reference samples that they can be scored on."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd
from rasterio.windows import Window, intersect, intersection
from scipy import spatial

from ..assess.counting import MODEL
from ..errors import InputError
from ..io.labels import ClassRaster, FeatureLabels, Labelled, Labels
from ..labels.inventory import LabelInventory, take_inventory
from ..labels.record import RECORD_TAG
from ..labels.split import SplitFile
from ..parallel.windows import Workers, map_windows
from ..progress import Progress
from ..space.splits import TEST

# Points are clustered if this share of them is in map classes with more near pairs than a random draw gives.
CLUSTERED_SHARE = 0.25


@dataclass(frozen=True)
class MapSet:
    """The maps to score, which are compared on the pixels that all of them have."""

    rasters: dict[str, ClassRaster]
    split: SplitFile | None
    window_size: int

    def read(self, window: Window) -> dict[str, np.ndarray]:
        return {name: raster.values(window) for name, raster in self.rasters.items()}

    def covered(self, codes: dict[str, np.ndarray]) -> np.ndarray:
        """Whether every map has a class, for each pixel of what `read` gave."""
        return ~np.isnan(sum(codes.values()))

    def scored(self, labelled: Labelled, codes: dict[str, np.ndarray]) -> Labelled:
        return labelled[self.covered(codes)[labelled.pixels]]

    def tested(self, labelled: Labelled, window: Window) -> Labelled:
        """The samples that the split, if there is one, holds out."""
        if self.split is None or not len(labelled):
            return labelled
        return labelled[self.split.roles(window)[labelled.pixels] == TEST]

    def distinct_trainings(self) -> list[ClassRaster]:
        """One map for each set of training labels that FairSpace recorded."""
        by_record = {raster.tags.get(RECORD_TAG): raster for raster in reversed(self.rasters.values())}
        return [raster for record, raster in by_record.items() if record]

    def look(self, labels: Labels, window: Window) -> tuple[Labelled, None]:
        labelled = labels.read(window)
        return self.scored(labelled, self.read(window)) if len(labelled) else labelled, None

    def blame(self, labels: Labels, windows: list[Window]) -> InputError:
        """Why no label of these windows can be scored."""
        sources = [raster.source for raster in self.rasters.values()]
        for raster in self.rasters.values():
            if all(np.isnan(raster.values(window)[labels.read(window).pixels]).all() for window in windows):
                sources = [raster.source]
                break
        return InputError(
            f"No label of {labels.source} has a class under it in {' and '.join(sources)}: the map is nodata or "
            "background there. Check its area, its CRS and its nodata value."
        )


def inventory_of_reference(
    labels: Labels, maps: MapSet, workers: Workers, progress: Progress
) -> LabelInventory:
    """Points that crowd only because a small class got many of them stay independent."""
    take = partial(
        take_inventory,
        look=maps.look,
        window_size=maps.window_size,
        blame=partial(maps.blame, labels),
        workers=workers,
    )
    inventory = take(labels, progress=progress)
    clustered_points = inventory.layout.reach and inventory.unit_name == "groups of points"
    if isinstance(labels, FeatureLabels) and clustered_points and _drawn_by_class(inventory, maps, workers):
        inventory = take(replace(labels, independent=True), progress=Progress())
    if inventory.box.width == inventory.box.height == 1:
        raise InputError(f"The labels {labels.source} cover a single pixel of the map. Add labels elsewhere.")
    inventory.report(progress)
    return inventory


def _drawn_by_class(inventory: LabelInventory, maps: MapSet, workers: Workers) -> bool:
    """Whether random points within each map class would lie as near to each other as these do."""
    windows = [
        window for window in inventory.grid.windows(maps.window_size) if intersect(window, inventory.box)
    ]
    work = partial(_points_and_areas, inventory, maps)
    found = [result for _, result in map_windows(work, windows, Progress(), workers)]
    points = pd.concat([points for points, _ in found])
    areas = pd.concat([areas for _, areas in found]).groupby(level=0).sum()
    reaches = np.maximum(inventory.layout.reach / np.array([1, 2, 4]), 1.5)
    clustered = 0
    for code, own in points.groupby("code"):
        tree = spatial.KDTree(own[["row", "column"]])
        pairs = (tree.count_neighbors(tree, reaches) - len(own)) / 2
        # The most that chance gives: that of a class which lies all in one piece.
        expected = len(own) ** 2 / 2 * np.pi * reaches**2 / areas[code]
        clustered += len(own) * (pairs > 1.25 * expected + 3 * np.sqrt(expected) + 1).any()
    return clustered < CLUSTERED_SHARE * len(points)


def _points_and_areas(
    inventory: LabelInventory, maps: MapSet, window: Window
) -> tuple[pd.DataFrame, pd.Series]:
    """Each point's pixel and map class, and each class's pixels within the labels' box."""
    window = intersection(window, inventory.box)
    codes = maps.read(window)
    scored = maps.scored(inventory.labels.read(window), codes)
    rows, columns = scored.positions(window)
    points = pd.DataFrame({"row": rows, "column": columns, "code": codes[MODEL][scored.pixels]})
    return points, pd.Series(codes[MODEL]).value_counts()
