"""The last pass of a training job: maps the scene, and counts the test samples."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd
from rasterio.windows import Window

from ..assess.assessment import Assessment, class_score, pixel_hectares
from ..assess.counting import BASE, MODEL, Counted, count_window, mapped_area, sum_counts
from ..assess.partitionings import PartitioningSet
from ..errors import InputError
from ..io.geotiff import class_raster
from ..io.labels import Labelled
from ..labels.scene import ImageWindow, Scene
from ..labels.split import ROLE_LEGEND, Split
from ..learning.classifier import Classifier, Pixels, classify
from ..learning.device import one_thread_each
from ..legend import Legend
from ..parallel.windows import map_windows
from ..progress import Progress
from ..space.splits import FOLDS, TEST
from .inputs import InputRecipe

Models = Mapping[str, Classifier]
MAPS = {MODEL: "map.tif", BASE: "base_map.tif"}
HELD_OUT_MAPS = {MODEL: "heldout_map.tif", BASE: "heldout_base_map.tif"}
RASTERS = (*MAPS.values(), *HELD_OUT_MAPS.values(), "split.tif", "folds.tif", "changed.tif")


@dataclass
class _Mapped:
    rasters: dict[str, tuple[np.ndarray, np.ndarray]] = field(
        default_factory=dict
    )  # Pixels and their values.
    counted: Counted | None = None
    area: pd.DataFrame | None = None
    moved: pd.DataFrame | None = None


@dataclass(frozen=True)
class Mapper:
    """`final` makes the maps. Under cross-validation each fold's own models predict its test samples."""

    scene: Scene
    holdout: Split
    partitionings: PartitioningSet
    view: InputRecipe
    final: Models
    folds: list[Models]
    compare: bool = False  # Also map and measure where the model differs from the base.

    def run(self, folder: Path, score: str, progress: Progress) -> Assessment:
        survey, grid = self.holdout.survey, self.scene.grid
        counted, areas, moved = [], [], []
        with ExitStack() as stack, one_thread_each():
            writers = {
                name: stack.enter_context(class_raster(folder / name, grid, legend, self._tags(name)))
                for name, legend in self._rasters().items()
            }
            for window, mapped in map_windows(self._map, grid.windows(self.scene.window_size), progress):
                for name, write in writers.items():
                    if name in mapped.rasters:
                        write(window, *mapped.rasters[name])
                counted += [mapped.counted] if mapped.counted else []
                areas += [] if mapped.area is None else [mapped.area]
                moved += [] if mapped.moved is None else [mapped.moved]
        if not counted:
            raise InputError(
                f"The split leaves no test (3) sample among the labels {survey.labels.source}. Use another."
            )
        lattice, units = survey.lattice()
        # Areas need a reference that says how the map errs: a sample of its own pixels, chosen without regard to class.
        with_areas = self.scene.one_image and not self.folds
        return Assessment(
            self.partitionings,
            *sum_counts(self.partitionings, counted),
            lattice,
            units,
            survey.unit_name,
            class_score(score, survey.legend),
            survey.legend,
            self.holdout.seed,
            pd.concat(areas) if with_areas else None,
            pixel_hectares(lattice, units, grid),
            self._moves(pd.concat(moved)) if moved else None,
        )

    def _moves(self, areas: pd.DataFrame) -> pd.DataFrame:
        """From the areas of pairs of classes, whose codes `_compare` packed."""
        legend, main = self.final[MODEL].legend, self.partitionings.reported[0]
        sums = (
            areas[areas["partitioning"] == 0].groupby(["partition", "code"], as_index=False)["hectares"].sum()
        )
        names = np.array([legend.name(code) for code in legend.codes])
        source, sink = np.divmod(sums["code"].to_numpy(int), len(legend))
        label = np.array([*main.labels, "outside"])[sums["partition"].to_numpy(int)]
        return pd.DataFrame(
            {"label": label, "from": names[source], "to": names[sink], "hectares": sums["hectares"]}
        )

    def _compare(
        self, mapped: _Mapped, window: Window, valid: np.ndarray, maps: dict[str, np.ndarray]
    ) -> None:
        changed, codes = maps[MODEL] != maps[BASE], self.final[MODEL].legend.codes
        source, sink = (np.searchsorted(codes, maps[name][changed]) for name in (BASE, MODEL))
        mapped.rasters["changed.tif"] = valid[changed], maps[MODEL][changed]
        mapped.moved = mapped_area(
            self.partitionings, self.scene.grid, window, valid[changed], source * len(codes) + sink
        )

    def _rasters(self) -> dict[str, Legend]:
        if self.scene.imagery is None:
            return {}
        legend = self.final[MODEL].legend
        rasters = dict.fromkeys(MAPS.values(), legend) | {"split.tif": ROLE_LEGEND}
        if self.compare:
            rasters["changed.tif"] = legend
        if self.folds:
            rasters["folds.tif"] = Legend().only(range(1, FOLDS + 1))
            rasters |= dict.fromkeys(HELD_OUT_MAPS.values(), legend) if self.scene.one_image else {}
        return rasters

    def _tags(self, name: str) -> dict[str, str]:
        return self.final[MODEL].tags if name in (MAPS[MODEL], HELD_OUT_MAPS[MODEL], "changed.tif") else {}

    def _map(self, window: Window) -> _Mapped:
        scene, survey, mapped = self.scene, self.holdout.survey, _Mapped()
        labelled, patch = scene.load(survey.labels, window, self.view.halo, always=True)
        units = survey.units_of(labelled, window)
        roles = self.holdout.roles(window, labelled, units)
        mapped.rasters["split.tif"] = labelled.pixels, roles
        if not self.folds:
            labelled, units = labelled[roles == TEST], units[roles == TEST]
        predictions = {}
        if patch is not None:
            valid = np.flatnonzero(patch.inner(patch.valid))
            if not len(valid):
                return mapped
            pixels = self.view.pixels(patch.as_bands(scene.seasons.get(0)), valid)
            maps = _classify_once({name: self.final[name] for name in MAPS}, pixels)
            mapped.rasters |= {MAPS[name]: (valid, codes) for name, codes in maps.items()}
            mapped.area = mapped_area(self.partitionings, scene.grid, window, valid, maps[MODEL])
            if self.compare:
                self._compare(mapped, window, valid, maps)
            if scene.one_image and not self.folds:
                # Scores are taken from the maps themselves, so that they can be recomputed exactly.
                at = np.searchsorted(valid, labelled.pixels)
                known = {id(self.final[name]): codes[at] for name, codes in maps.items()}
                predictions = _classify_once(self.final, pixels[at], known)
        predictions = predictions or self._predict_samples(labelled, units, patch)
        if self.folds:
            mapped.rasters["folds.tif"] = labelled.pixels, self.holdout.of_unit[units] + 1
            mapped.rasters |= {
                file: (labelled.pixels, predictions[name]) for name, file in HELD_OUT_MAPS.items()
            }
        mapped.counted = count_window(self.partitionings, scene.grid, window, labelled, units, predictions)
        return mapped

    def _predict_samples(
        self, labelled: Labelled, units: np.ndarray, patch: ImageWindow | None
    ) -> dict[str, np.ndarray]:
        predictions = {name: np.empty(len(labelled), np.int32) for name in self.final}
        folds = self.holdout.of_unit[units] if self.folds else np.zeros(len(units))
        for rows, pixels in self.view.sample(self.scene, labelled, patch):
            for fold, models in enumerate(self.folds or [self.final]):
                held = np.flatnonzero(folds[rows] == fold)
                for name, codes in _classify_once(models, pixels[held]).items():
                    predictions[name][rows[held]] = codes
        return predictions


def _classify_once(
    models: Models, pixels: Pixels, known: dict[int, np.ndarray] | None = None
) -> dict[str, np.ndarray]:
    """Each model's codes. A stage that was turned down is the same object as the one before, and runs once."""
    known = known or {}
    needed = {id(model): model for model in models.values() if id(model) not in known}
    known = known | dict(zip(needed, classify(list(needed.values()), pixels)))
    return {name: known[id(model)] for name, model in models.items()}
