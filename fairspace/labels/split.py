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
from ..space.grid import PixelGrid
from ..space.splits import (
    BLOCK_ROLES,
    FOLDS,
    RANDOM_ROLES,
    TEST,
    TRAIN,
    UNUSED,
    VALIDATION,
    deal,
)
from .inventory import LabelInventory

# With fewer fields or points than this, holding out 40% costs too much, in training and in testing.
FEW_UNITS = 2000
FEWEST_PLACES = 10
SPLIT_CHOICES = ("auto", "blocks", "folds", "random")
ROLE_LEGEND = Legend(
    (TRAIN, VALIDATION, TEST),
    {TRAIN: "training", VALIDATION: "validation", TEST: "test"},
    {TRAIN: "#4477aa", VALIDATION: "#ccbb44", TEST: "#ee6677"},
)


class SplitFile:
    """The user's own split."""

    def __init__(self, path: str, grid: PixelGrid) -> None:
        self.raster = ClassRaster(path, grid)

    def roles(self, window: Window) -> np.ndarray:
        values = np.nan_to_num(self.raster.values(window), nan=UNUSED)
        odd = values[(values < UNUSED) | (values > TEST)]
        if len(odd):
            raise InputError(
                f"The split {self.raster.source} holds {odd[0]:g}. Use 1 (train), 2 (validation), 3 (test), 0 (unused)."
            )
        return values.astype(np.uint8)

    def shares(self, windows: list[Window], workers: Workers = HERE) -> np.ndarray:
        counts = np.sum(
            [found for _, found in map_windows(self._count, windows, Progress(), workers)], axis=0
        )
        return np.asarray(counts / max(counts.sum() - counts[UNUSED], 1))

    def _count(self, window: Window) -> np.ndarray:
        return np.bincount(self.roles(window), minlength=TEST + 1)


@dataclass(frozen=True)
class Split:
    """`kind` is blocks, folds, random or file. Under folds every sample trains the final model."""

    kind: str
    survey: LabelInventory
    seed: int
    shares: np.ndarray  # Of the samples, by role.
    of_unit: np.ndarray  # Each unit's role, or its fold.
    file: SplitFile | None = None

    @classmethod
    def plan(cls, split: str, file: SplitFile | None, survey: LabelInventory, seed: int) -> Split:
        kind = "file" if file else split
        if kind == "auto":
            kind = "folds" if survey.labels.features and survey.unit_count < FEW_UNITS else "blocks"
        hand = {"folds": tuple(range(FOLDS)), "random": RANDOM_ROLES}.get(kind, BLOCK_ROLES)
        used = np.flatnonzero(survey.sizes)
        places = len(set(zip(survey.rows[used], survey.columns[used])))
        if kind in ("blocks", "folds") and places < FEWEST_PLACES:
            raise InputError(
                f"The labels {survey.labels.source} lie in only {places} separate place(s). At least "
                f"{FEWEST_PLACES} are needed to train and to test: add labels."
            )
        of_unit = np.zeros(len(survey.sizes), np.uint8)
        of_unit[used] = deal(survey.rows[used], survey.columns[used], hand, np.random.default_rng(seed))
        shares = np.bincount((TRAIN,) if kind == "folds" else hand, minlength=TEST + 1)
        return cls(
            kind, survey, seed, file.shares(survey.windows) if file else shares / shares.sum(), of_unit, file
        )

    @property
    def test_units(self) -> int:
        whole = self.kind == "folds" or self.kind == "random"
        return round(self.survey.unit_count * (1 if whole else self.shares[TEST]))

    def roles(self, window: Window, labelled: Labelled, units: np.ndarray) -> np.ndarray:
        if self.file:
            return self.file.roles(window)[labelled.pixels]
        if self.kind == "random":
            drawn = self.rng(window, 0).choice(np.array(RANDOM_ROLES, np.uint8), window.height * window.width)
            return drawn[labelled.pixels]
        return np.full(len(labelled), TRAIN, np.uint8) if self.kind == "folds" else self.of_unit[units]

    def folds(self, units: np.ndarray) -> np.ndarray:
        """Each unit's fold, from 0. Without cross-validation all are 0."""
        return self.of_unit[units] if self.kind == "folds" else np.zeros(len(units), np.uint8)

    def rng(self, window: Window, stream: int) -> np.random.Generator:
        return np.random.default_rng([self.seed, stream, window.row_off, window.col_off])

    def describe(self) -> str:
        survey = self.survey
        units = f"{survey.unit_count:,} {survey.labels.unit_name}"
        if not survey.labels.features:
            units += f" of {survey.block} x {survey.block} pixels"
        return {
            "blocks": f"Split {units}: 50% train, 10% validate and 40% test.",
            "folds": f"Scores come from {FOLDS}-fold cross-validation over {units}, and the map from a model refitted "
            "on all of them. The scores describe the sampled places, not the whole scene.",
            "random": "Split pixels at random: 20% train, 20% validate and 60% test. Neighbouring pixels are near "
            "copies, so these scores flatter the model.",
            "file": "Used the given split.",
        }[self.kind]
