"""From the user's files to a scene whose every label has its unit and its role."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from rasterio.windows import Window

from ..errors import InputError
from ..io.imagewindow import ImageWindow
from ..io.labels import Labelled
from ..options.labels import LabelSource
from ..progress import Progress
from .inventory import LabelInventory, take_inventory
from .refusals import check_classes_to_train
from .scene import Scene, open_scene
from .split import SPLIT_CHOICES, Split, SplitFile


@dataclass(frozen=True)
class WindowSamples:
    """The labelled samples of one window. Each array has a value for each sample."""

    labelled: Labelled
    units: np.ndarray
    roles: np.ndarray  # All TRAIN under cross-validation.
    folds: np.ndarray  # From 0 under cross-validation, else all 0.
    image: ImageWindow | None

    def __len__(self) -> int:
        return len(self.labelled)

    def __getitem__(self, kept: np.ndarray) -> WindowSamples:
        return WindowSamples(
            labelled=self.labelled[kept],
            units=self.units[kept],
            roles=self.roles[kept],
            folds=self.folds[kept],
            image=self.image,
        )


@dataclass(frozen=True)
class LabelledScene:
    """A scene with the inventory of its labels and their split."""

    scene: Scene
    inventory: LabelInventory
    split: Split

    def read(self, window: Window, halo: int = 0, always: bool = False) -> WindowSamples:
        """The imagery is read only for a window that has labels, unless `always`."""
        labelled, image = self.scene.load(self.inventory.labels, window, halo, always)
        units = self.inventory.units_of(labelled, window)
        return WindowSamples(
            labelled=labelled,
            units=units,
            roles=self.split.roles(window, labelled, units),
            folds=self.split.folds(units),
            image=image,
        )


def prepare_scene(
    source: LabelSource,
    images: Sequence[str],
    *,
    dates: str | None,
    split: str,
    seed: int,
    progress: Progress,
) -> LabelledScene:
    """`split` is one of SPLIT_CHOICES, or the path of a split raster."""
    if source.group_field and split == "random":
        raise InputError(
            "--split random parts pixels whatever their group, so leave it or --group-field out."
        )
    scene = open_scene(source, images, dates, progress)
    split_file = None if split in SPLIT_CHOICES else SplitFile(split, scene.grid)
    inventory = take_inventory(
        scene.labels,
        scene.look,
        window_size=scene.window_size,
        blame=scene.blame,
        progress=progress.part(0, 1, "Reading labels"),
        on_raster=scene.imagery is not None,
        maps_beyond=scene.is_largely_unlabelled,
    )
    check_classes_to_train(scene.labels, inventory.legend)
    inventory.report(progress)
    planned = Split.plan(split, split_file, inventory, seed)
    progress.say(
        f"{inventory.sizes.sum():,} labelled samples of {len(inventory.legend)} classes; "
        f"{len(scene.bands)} bands."
    )
    progress.say(planned.describe(inventory))
    return LabelledScene(scene, inventory, planned)
