"""One window of a training run's last pass: its maps, and the predictions of its test samples."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd
from rasterio.windows import Window

from ...assess.counting import BASE, MODEL, UNPREDICTED, Counted, count_window, mapped_area
from ...assess.partitionings import PartitioningSet
from ...labels.prepare import LabelledScene, WindowSamples
from ...learning.classifier import Classifier
from ...learning.classifying import classify
from ...learning.inputs.pixels import Pixels
from ...space.splits import FOLDS, TEST
from ..inputs import InputRecipe, SampleGroup
from .predictor import CLASSES, CONFIDENCE, products_of
from .rasters import read_written

Classifiers = Mapping[str, Classifier]
Codes = dict[str, np.ndarray]
MAPS = {MODEL: "map.tif", BASE: "base_map.tif"}
HELD_OUT_MAPS = {MODEL: "heldout_map.tif", BASE: "heldout_base_map.tif"}
CONFIDENCE_MAP = "confidence.tif"
SPLIT_MAP = "split.tif"
FOLDS_MAP = "folds.tif"
CHANGED_MAP = "changed.tif"
# The stages between the base and the model are scored on about so many test pixels, in stripes of so many rows.
MOST_SCORED_BY_STAGES = 2_000_000
STRIPE = 16


@dataclass(frozen=True)
class CleanedMaps:
    """Maps that were made and cleaned beforehand. They stand for MODEL, so that the scores describe them."""

    final: Path
    folds: Sequence[Path]

    @property
    def scored(self) -> Sequence[Path]:
        """The map that each fold's test samples are read from."""
        return self.folds or [self.final]


@dataclass
class ScoredWindow:
    """All that one window adds."""

    rasters: dict[str, tuple[np.ndarray, np.ndarray]] = field(
        default_factory=dict
    )  # Pixels, and their values.
    counted: Counted | None = None
    area: pd.DataFrame | None = None
    moved: pd.DataFrame | None = (
        None  # Areas by pair of classes: the base's times the classes, plus the model's.
    )


@dataclass(frozen=True)
class WindowScorer:
    """`final` makes the maps. Under cross-validation each fold's own classifiers predict its samples."""

    labelled: LabelledScene
    partitionings: PartitioningSet
    recipe: InputRecipe
    final: Classifiers
    folds: Sequence[Classifiers] = ()
    cleaned: CleanedMaps | None = None
    samples_stages: bool = False  # Of very many test pixels, ask all but MODEL and BASE about some only.
    compare: bool = False  # Also map and measure where the model differs from the base.

    def __call__(self, window: Window) -> ScoredWindow:
        scene = self.labelled.scene
        samples = self.labelled.read(window, self.recipe.halo, always=True)
        scored = ScoredWindow({SPLIT_MAP: (samples.labelled.pixels, samples.roles)})
        tested = samples[samples.folds < FOLDS if self.folds else samples.roles == TEST]
        wanted = tested.labelled.pixels
        pixels = None
        known: Codes = {}
        if samples.image is not None:
            valid = np.flatnonzero(samples.image.inner(samples.image.valid))
            if not len(valid):
                return scored
            pixels = self.recipe.pixels(samples.image.as_bands(scene.seasons.get(0)))
            maps = self._map(window, pixels, valid, scored)
            if scene.one_image and not self.folds:
                # Scores are taken from the maps themselves, so that they can be recomputed exactly.
                at = np.searchsorted(valid, wanted)
                known = {name: codes[at] for name, codes in maps.items()}
        predictions = self._predict(window, tested, pixels if scene.one_image else None, known)
        if self.folds:
            scored.rasters[FOLDS_MAP] = wanted, tested.folds + 1
            scored.rasters |= {file: (wanted, predictions[name]) for name, file in HELD_OUT_MAPS.items()}
        scored.counted = count_window(
            self.partitionings, scene.grid, window, tested.labelled, tested.units, predictions
        )
        return scored

    def _map(self, window: Window, pixels: Pixels, valid: np.ndarray, scored: ScoredWindow) -> Codes:
        """Add the window's maps and areas to `scored`, and return the maps."""
        grid = self.labelled.scene.grid
        if self.cleaned:
            maps = classify_each({BASE: self.final[BASE]}, pixels, valid)
            maps[MODEL] = _read_codes(self.cleaned.final, window, valid)
        else:
            maps, confidence = _map_both(self.final[MODEL], self.final[BASE], pixels, valid)
            scored.rasters[CONFIDENCE_MAP] = valid, confidence
        scored.rasters |= {MAPS[name]: (valid, codes) for name, codes in maps.items()}
        scored.area = mapped_area(self.partitionings, grid, window, valid, maps[MODEL])
        if self.compare:
            changed = maps[MODEL] != maps[BASE]
            codes = self.final[MODEL].legend.codes
            source = np.searchsorted(codes, maps[BASE][changed])
            sink = np.searchsorted(codes, maps[MODEL][changed])
            scored.rasters[CHANGED_MAP] = valid[changed], maps[MODEL][changed]
            scored.moved = mapped_area(
                self.partitionings, grid, window, valid[changed], source * len(codes) + sink
            )
        return maps

    def _predict(self, window: Window, tested: WindowSamples, pixels: Pixels | None, known: Codes) -> Codes:
        """Every classifier's codes for the test samples. `known` are those that the maps have given."""
        if pixels is None:
            scene = self.labelled.scene
            points = np.column_stack(scene.grid.centres(*tested.labelled.positions(window)))
            groups = list(self.recipe.groups(scene, tested.labelled, tested.image, points))
        else:
            groups = [SampleGroup(np.arange(len(tested)), pixels, tested.labelled.pixels)]
        # A cleaned map is not what its classifier gives.
        reusable = {name: codes for name, codes in known.items() if not (self.cleaned and name == MODEL)}
        predictions = {name: np.full(len(tested), UNPREDICTED, np.int32) for name in self.final}
        is_for_stages = self._is_for_stages(tested, window)
        for group in groups:
            for fold, classifiers in enumerate(self.folds or [self.final]):
                is_held = tested.folds[group.rows] == fold
                for names, is_asked in ((self.final, is_for_stages), ((MODEL, BASE), ~is_for_stages)):
                    rows = np.flatnonzero(is_held & is_asked[group.rows])
                    asked = {name: classifiers[name] for name in names}
                    given = {name: codes[rows] for name, codes in reusable.items()}
                    found = classify_each(asked, group.pixels, group.wanted[rows], known=given)
                    for name, codes in found.items():
                        predictions[name][group.rows[rows]] = codes
        for fold, path in enumerate(self.cleaned.scored if self.cleaned else ()):
            is_held = tested.folds == fold
            predictions[MODEL][is_held] = _read_codes(path, window, tested.labelled.pixels[is_held])
        return predictions

    def _is_for_stages(self, tested: WindowSamples, window: Window) -> np.ndarray:
        """Which test samples every classifier predicts. MODEL and BASE predict the others too."""
        inventory = self.labelled.inventory
        share = 1 if self.folds else self.labelled.split.shares[TEST]
        is_sampled = self.samples_stages and inventory.is_dense
        every = int(share * inventory.sizes.sum()) // MOST_SCORED_BY_STAGES if is_sampled else 1
        rows, _ = tested.labelled.positions(window)
        # Each column of windows has its stripes elsewhere.
        stripes = rows // STRIPE + window.col_off // self.labelled.scene.window_size
        is_chosen: np.ndarray = stripes % max(every, 1) == 0
        return is_chosen


def classify_each(
    classifiers: Classifiers, pixels: Pixels, wanted: np.ndarray, known: Codes | None = None
) -> Codes:
    """Each classifier's codes. Those that would answer alike run once, and those that are `known` not at all."""
    found = {_key(classifiers[name]): codes for name, codes in (known or {}).items()}
    needed = {_key(one): one for one in classifiers.values() if _key(one) not in found}
    if not len(wanted):
        return {name: np.empty(0, np.int32) for name in classifiers}
    if needed:
        alike = list(needed.values())
        runs = [
            [one.codes(own) for one, own in zip(alike, outputs)]
            for outputs in classify(alike, pixels, wanted)
        ]
        found |= {key: np.concatenate(codes) for key, codes in zip(needed, zip(*runs))}
    return {name: found[_key(one)] for name, one in classifiers.items()}


def _key(classifier: Classifier) -> tuple[object, ...]:
    return id(classifier.model), id(classifier.located), classifier.smoothing


def _map_both(
    model: Classifier, base: Classifier, pixels: Pixels, valid: np.ndarray
) -> tuple[Codes, np.ndarray]:
    """The two maps, and the model's confidence."""
    products = []
    base_codes = []
    for outputs, base_outputs in classify([model, base], pixels, valid):
        products.append(products_of(model, outputs, frozenset({CONFIDENCE})))
        base_codes.append(base.codes(base_outputs))
    maps = {MODEL: np.concatenate([run[CLASSES] for run in products]), BASE: np.concatenate(base_codes)}
    return maps, np.concatenate([run[CONFIDENCE] for run in products])


def _read_codes(path: Path, window: Window, pixels: np.ndarray) -> np.ndarray:
    codes, _ = read_written(path, window)
    return codes.ravel()[pixels].astype(np.int32)
