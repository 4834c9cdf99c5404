"""Gives each sample of a window its role in the split."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from rasterio.windows import Window

from ..errors import InputError
from ..io.labels import ClassRaster, Labelled
from ..legend import Legend
from ..parallel.windows import HERE, Workers, map_windows
from ..progress import Progress
from ..space.blocks import FEWEST_PLACES
from ..space.grid import PixelGrid
from ..space.splits import BLOCK_ROLES, FOLDS, RANDOM_ROLES, TEST, TRAIN, UNUSED, VALIDATION, deal
from .inventory import LabelInventory
from .units.layout import UnitLayout

# With fewer fields or points than this, holding out 40% costs too much, in training and in testing.
FEW_UNITS = 2000
SPLIT_CHOICES = ("auto", "blocks", "folds", "random")
ROLE_LEGEND = Legend(
    (TRAIN, VALIDATION, TEST),
    {TRAIN: "training", VALIDATION: "validation", TEST: "test"},
    {TRAIN: "#4477aa", VALIDATION: "#ccbb44", TEST: "#ee6677"},
)


class SplitFile:
    """The user's own split."""

    def __init__(self, path: str, grid: PixelGrid) -> None:
        self.source = path
        self.raster = ClassRaster(path, grid)
        if self.raster.footprint is None:
            raise InputError(f"The split {path} does not overlap the raster. Check its CRS, and its area.")

    def roles(self, window: Window) -> np.ndarray:
        values = np.nan_to_num(self.raster.values(window), nan=UNUSED)
        odd = values[(values < UNUSED) | (values > TEST)]
        if len(odd):
            raise InputError(
                f"The split {self.source} holds {odd[0]:g}. Use 1 (train), 2 (validation), 3 (test), 0 (unused)."
            )
        return values.astype(np.uint8)

    def shares(self, windows: list[Window], workers: Workers = HERE) -> np.ndarray:
        """Each role's share of the pixels that have one."""
        by_window = [counts for _, counts in map_windows(self._count, windows, Progress(), workers)]
        counts = np.sum(by_window, axis=0)
        return np.asarray(counts / max(counts.sum() - counts[UNUSED], 1))

    def _count(self, window: Window) -> np.ndarray:
        return np.bincount(self.roles(window), minlength=TEST + 1)


@dataclass(frozen=True)
class Split:
    """`kind` is blocks, folds, random or file. Under folds every sample trains the final model."""

    kind: str
    seed: int
    shares: np.ndarray  # Of the samples, by role.
    of_unit: np.ndarray  # Each unit's role, or its fold.
    untested: np.ndarray  # Whether a unit only ever trains.
    test_units: int
    file: SplitFile | None = None

    @classmethod
    def plan(cls, choice: str, file: SplitFile | None, inventory: LabelInventory, seed: int) -> Split:
        layout = inventory.layout
        dealt = _testable_units(layout)
        kind = "file" if file else choice
        if kind == "auto":
            kind = "blocks" if inventory.is_dense or len(dealt) >= FEW_UNITS else "folds"
        if kind in ("blocks", "folds"):
            _check_places(inventory, dealt)
        hand = {"folds": tuple(range(FOLDS)), "random": RANDOM_ROLES}.get(kind, BLOCK_ROLES)
        of_unit = np.full(len(layout.sizes), FOLDS if kind == "folds" else TRAIN, np.uint8)
        of_unit[dealt] = deal(layout.rows[dealt], layout.columns[dealt], hand, np.random.default_rng(seed))
        untested = layout.sizes > 0
        untested[dealt] = False

        counts = np.bincount((TRAIN,) if kind == "folds" else hand, minlength=TEST + 1)
        shares = file.shares(inventory.windows) if file else counts / counts.sum()
        tested_share = 1 if kind in ("folds", "random") else shares[TEST]
        return cls(
            kind=kind,
            seed=seed,
            shares=shares,
            of_unit=of_unit,
            untested=untested,
            test_units=round(len(dealt) * tested_share),
            file=file,
        )

    def roles(self, window: Window, labelled: Labelled, units: np.ndarray) -> np.ndarray:
        if self.kind == "blocks":
            return np.asarray(self.of_unit[units])
        if self.kind == "folds":
            return np.full(len(labelled), TRAIN, np.uint8)
        if self.file:
            roles = self.file.roles(window)[labelled.pixels]
            # The split of an earlier run knows nothing of points suggested since.
            roles[self.untested[units] & (roles != TEST)] = TRAIN
            roles[self.untested[units] & (roles == TEST)] = UNUSED
            return roles
        drawn = self.rng(window, 0).choice(np.array(RANDOM_ROLES, np.uint8), window.height * window.width)
        return np.where(self.untested[units], np.uint8(TRAIN), drawn[labelled.pixels])

    def folds(self, units: np.ndarray) -> np.ndarray:
        """Each unit's fold from 0, or FOLDS for one that is never held out. Without cross-validation all are 0."""
        return self.of_unit[units] if self.kind == "folds" else np.zeros(len(units), np.uint8)

    def rng(self, window: Window, stream: int) -> np.random.Generator:
        """Draws that do not depend on the order in which windows are worked on."""
        return np.random.default_rng([self.seed, stream, window.row_off, window.col_off])

    def describe(self, inventory: LabelInventory) -> str:
        untested = int(self.untested.sum())
        units = f"{inventory.unit_count - untested:,} {inventory.unit_name}"
        suggested = f" {untested:,} suggested points train too, and are never scored." if untested else ""
        if inventory.is_dense:
            units += f" of {inventory.layout.block} x {inventory.layout.block} pixels"
        return {
            "blocks": f"Split {units}: 50% train, 10% validate and 40% test.",
            "folds": f"Scores come from {FOLDS}-fold cross-validation over {units}, and the map from a model refitted "
            "on all of them. The scores describe the sampled places, not the whole scene.",
            "random": "Split pixels at random: 20% train, 20% validate and 60% test. Neighbouring pixels are near "
            "copies, so these scores flatter the model.",
            "file": "Used the given split.",
        }[self.kind] + suggested


def _testable_units(layout: UnitLayout) -> np.ndarray:
    """All but the suggested points, unless there is too little else to test on."""
    units = np.flatnonzero(layout.sizes)
    others = units if layout.untested is None else units[~layout.untested[units]]
    return others if _places(layout, others) >= FEWEST_PLACES else units


def _places(layout: UnitLayout, units: np.ndarray) -> int:
    return len(set(zip(layout.rows[units], layout.columns[units])))


def _check_places(inventory: LabelInventory, units: np.ndarray) -> None:
    places = _places(inventory.layout, units)
    if places >= FEWEST_PLACES:
        return
    joined = inventory.unit_name.startswith("groups")
    raise InputError(
        f"The labels {inventory.source} lie in only {places} separate place(s). At least {FEWEST_PLACES} are "
        "needed to train and to test: add labels"
        + (" elsewhere, or say with --group-field which are independent." if joined else ".")
    )
