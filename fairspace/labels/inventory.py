"""The labels that can be used: their classes, their extent, and the units that count as independent."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import shapely
from rasterio.windows import Window

from ..errors import InputError
from ..fairness.tally import Units
from ..io.labels import FeatureLabels, Labelled, Labels
from ..legend import Legend
from ..parallel.windows import HERE, Workers
from ..progress import Progress
from ..space.grid import PixelGrid
from .firstpass import Look, Sighting, look_over
from .refusals import no_usable_labels
from .units.layout import UnitLayout, block_layout, feature_layout, patch_layout, sums_by
from .units.patches import find_patches, is_dense

MOST_BLOCKS_ACROSS = 128
PIXELS_PER_INDEPENDENT_SAMPLE = 25


@dataclass(frozen=True)
class LabelInventory:
    """Units are groups of points, polygons or patches or, for a dense raster, the square blocks of a lattice."""

    labels: Labels
    legend: Legend
    box: Window  # The bounds of the labelled area.
    windows: list[Window]  # Those with labels.
    layout: UnitLayout
    band_sample: np.ndarray
    disputed: int = 0  # Pixels left out because polygons of different classes cover them.

    @property
    def source(self) -> str:
        return self.labels.source

    @property
    def grid(self) -> PixelGrid:
        return self.labels.grid

    @property
    def sizes(self) -> np.ndarray:
        """The samples of each unit. Some numbers have none, and are no unit."""
        return self.layout.sizes

    @property
    def unit_name(self) -> str:
        return self.layout.name

    @property
    def is_dense(self) -> bool:
        """Whether the labels are a raster so full that its units are blocks."""
        return self.layout.name == "blocks"

    @property
    def unit_count(self) -> int:
        return int(np.count_nonzero(self.sizes))

    @property
    def independent_samples(self) -> int:
        """Roughly how many the labels are worth: one per unit, or one per 5 x 5 pixels of a dense raster."""
        if self.is_dense:
            return int(self.sizes.sum()) // PIXELS_PER_INDEPENDENT_SAMPLE + 1
        return self.unit_count

    def units_of(self, labelled: Labelled, window: Window) -> np.ndarray:
        return self.layout.find(labelled, window)

    def report(self, progress: Progress) -> None:
        """Say what was left out, and what was joined."""
        if self.disputed:
            progress.say(f"Left out {self.disputed:,} pixels where polygons of different classes overlap.")
        if self.layout.unused_features:
            progress.say(
                f"{self.layout.unused_features:,} of the {len(self.sizes):,} features add no valid pixel: they lie "
                "elsewhere, have no class, or repeat another."
            )
        if not self.unit_name.startswith("groups"):
            return
        if isinstance(self.labels, FeatureLabels) and self.labels.groups is not None:
            cause = f"share a value of {self.labels.groups.name}, or repeat each other"
        elif self.layout.reach:
            cause = f"touch or lie within {self.layout.reach * self.grid.pixel_metres:,.0f} m of each other"
        else:
            cause = "touch or repeat each other"
        progress.say(f"Labels that {cause} are not independent, which leaves {self.unit_count:,} units.")

    def lattice(self) -> tuple[PixelGrid, Units]:
        """The blocks that the statistics work on. Where labels lie far apart, they are wider than the split's."""
        layout = self.layout
        across = int(max(layout.rows.max(), layout.columns.max())) + 1
        widening = -(-across // MOST_BLOCKS_ACROSS)
        (top, bottom), (left, right) = self.box.toranges()
        whole_blocks = Window.from_slices(
            (top - top % layout.block, bottom), (left - left % layout.block, right)
        )
        units = Units(
            row=layout.rows // widening,
            column=layout.columns // widening,
            weight=(layout.sizes > 0).astype(float),
            stratum=np.zeros(len(layout.sizes), int),
        )
        return self.grid.crop(whole_blocks).coarsen(layout.block * widening), units


def take_inventory(
    labels: Labels,
    look: Look,
    *,
    window_size: int,
    blame: Callable[[list[Window]], InputError],
    progress: Progress,
    workers: Workers = HERE,
    on_raster: bool = True,
    maps_beyond: Callable[[], bool] = lambda: False,
) -> LabelInventory:
    """`look` gives the usable labels. If it gives none of those in some windows, `blame` says why.

    `maps_beyond` says whether a model will map much ground that has no labels, where every field is new to it.
    """
    seen = look_over(labels, window_size, look, progress, workers)
    if seen is None:
        windows = [window for window in labels.grid.windows(window_size) if len(labels.read(window))]
        raise blame(windows) if windows else no_usable_labels(labels)
    return LabelInventory(
        labels=labels,
        legend=labels.legend.only(seen.codes),
        box=seen.box,
        windows=seen.windows,
        layout=_lay_out(labels, seen, on_raster, maps_beyond),
        band_sample=seen.band_sample,
        disputed=seen.disputed,
    )


def inventory_of_points(labels: FeatureLabels, points: np.ndarray) -> LabelInventory:
    """For features that are each one sample, at these points, and come with no raster."""
    box = Window(0, 0, labels.grid.width, labels.grid.height)
    rows, columns = labels.grid.pixels(*shapely.get_coordinates(points).T)
    sums = sums_by(np.arange(labels.feature_count), rows, columns)
    return LabelInventory(
        labels=labels,
        legend=labels.legend,
        box=box,
        windows=[box],
        layout=feature_layout(labels, sums, box, on_raster=False),
        band_sample=np.empty((0, 0)),
    )


def _lay_out(labels: Labels, seen: Sighting, on_raster: bool, maps_beyond: Callable[[], bool]) -> UnitLayout:
    if isinstance(labels, FeatureLabels):
        return feature_layout(labels, seen.sums, seen.box, on_raster)
    blocks = block_layout(seen.sums, seen.square, seen.box)
    if seen.runs is None:
        return blocks
    blocks_cut_most_fields = seen.runs.lengths.mean() >= blocks.block / 2
    if is_dense(seen.runs, seen.box) and not (blocks_cut_most_fields and maps_beyond()):
        return blocks
    return patch_layout(find_patches(seen.runs, seen.box, labels.grid.pixel_metres or 1), seen.box)
