"""Collects the training and validation samples. Test labels go no further than this module's filter."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, fields

import numpy as np
import torch
from rasterio.windows import Window

from ..errors import InputError
from ..fairness.overlay import Overlay, distinct_rows
from ..labels.prepare import LabelledScene, WindowSamples
from ..learning.device import one_thread_each, resident
from ..learning.inputs import location
from ..learning.inputs.context import OFFSETS
from ..learning.inputs.rows import Inputs
from ..learning.stages.smoothing import Neighbours
from ..learning.training.samples import Samples
from ..learning.training.scorer import MOST_SCORED, at_most
from ..legend import Legend
from ..parallel.windows import map_windows
from ..progress import Progress
from ..space.partitionings import Partitioning, atoms_of_window
from ..space.splits import TEST, TRAIN, VALIDATION, thinning_rates
from .inputs import InputRecipe

MOST_BYTES = 400 * 2**20
BYTES_PER_INPUT = 2
# A sample's neighbours take as much room as 25 samples, and get this share of it.
NEIGHBOURS_SHARE = 1 / 150
DENSEST_IN_A_STRIPE = 0.3
MOST_STRIPES = 8
THINNING_STREAM = 1
NEIGHBOURS_STREAM = 2


@dataclass(frozen=True)
class TrainingSet:
    """The samples, with what is known of them beside their inputs."""

    samples: Samples
    overlay: Overlay
    legend: Legend  # The classes that a model can name.
    roles: np.ndarray
    folds: np.ndarray
    points: np.ndarray  # In map units.
    landmarks: np.ndarray
    landmark_values: np.ndarray
    tested: np.ndarray  # Rows of atom, unit and count: where the test samples lie, not what they are.
    neighbours: Neighbours | None


@dataclass(frozen=True)
class _Columns:
    """Arrays that are joined end to end over the windows."""

    codes: np.ndarray
    units: np.ndarray
    roles: np.ndarray
    folds: np.ndarray
    points: np.ndarray
    has_neighbours: np.ndarray
    landmarks: np.ndarray
    landmark_values: np.ndarray

    @classmethod
    def join(cls, parts: Sequence[_Columns]) -> _Columns:
        return cls(*(np.concatenate([getattr(part, field.name) for part in parts]) for field in fields(cls)))


@dataclass(frozen=True)
class _Part:
    columns: _Columns
    around: torch.Tensor  # For the samples that have neighbours: samples by neighbours by inputs.
    differences: torch.Tensor
    table: np.ndarray  # The window's own overlay, into which the next two count.
    atoms: np.ndarray
    tested: np.ndarray


def collect_samples(
    labelled: LabelledScene,
    partitionings: list[Partitioning],
    recipe: InputRecipe,
    *,
    most_samples: int,
    most_with_neighbours: int,
    device: torch.device,
    progress: Progress,
) -> TrainingSet:
    inventory = labelled.inventory
    width = recipe.context_width + len(recipe.encoder.core) + (location.COLUMNS if recipe.frame else 0)
    affordable = MOST_BYTES // (BYTES_PER_INPUT * width)
    rates = _keeping_rates(labelled, min(most_samples, affordable))
    judging_role = TRAIN if labelled.split.kind == "folds" else VALIDATION
    judging = rates[judging_role] @ inventory.sizes * labelled.split.shares[judging_role]
    neighbour_rates = np.zeros(TEST + 1)
    neighbour_rates[judging_role] = min(most_with_neighbours, affordable * NEIGHBOURS_SHARE) / max(judging, 1)
    collector = _Collector(labelled, partitionings, recipe, rates, neighbour_rates, width)
    parts = []
    # One buffer that grows takes half the memory of parts that are joined at the end.
    stored = bytearray()
    with one_thread_each():
        for _, (part, inputs) in map_windows(collector, inventory.windows, progress):
            parts.append(part)
            stored += inputs.numpy().tobytes()
    found = _Columns.join([part.columns for part in parts])
    _check(found, inventory.legend, inventory.source, needs_validation=judging_role == VALIDATION)

    overlay, lookups = Overlay.join([part.table for part in parts], [len(one) for one in partitionings])
    legend = inventory.legend.only(np.unique(found.codes))
    weights = 1 / rates[found.roles, found.units]
    values = torch.frombuffer(stored, dtype=torch.float16).view(-1, width)
    samples = Samples(
        inputs=Inputs(resident(values, device), recipe.context_width),
        targets=torch.from_numpy(np.searchsorted(legend.codes, found.codes)).to(device),
        atoms=np.concatenate([lookup[part.atoms] for part, lookup in zip(parts, lookups)]),
        units=found.units,
        # A field's pixels are near copies, so a large field is drawn less than in proportion to its size.
        chances=weights if inventory.is_dense else weights / np.sqrt(inventory.sizes[found.units]),
        weights=weights,
    )
    landmarks = at_most(np.arange(len(found.landmarks)), location.LANDMARKS)
    tested = [
        np.column_stack([lookup[part.tested[:, 0]], part.tested[:, 1:]])
        for part, lookup in zip(parts, lookups)
    ]
    return TrainingSet(
        samples=samples,
        overlay=overlay,
        legend=legend,
        roles=found.roles,
        folds=found.folds,
        points=found.points,
        landmarks=found.landmarks[landmarks],
        landmark_values=found.landmark_values[landmarks],
        tested=np.concatenate(tested),
        neighbours=_neighbours(parts, found.has_neighbours, recipe.context_width),
    )


def _keeping_rates(labelled: LabelledScene, most_training: int) -> np.ndarray:
    """Roles by units: the share of the samples to keep. Of the test samples it is none."""
    sizes = labelled.inventory.sizes
    shares = labelled.split.shares
    rates = np.zeros((TEST + 1, len(sizes)))
    most_validating = min(most_training // 4, MOST_SCORED)
    for role, most in ((TRAIN, most_training), (VALIDATION, most_validating)):
        rates[role] = thinning_rates(sizes, int(most / max(shares[role], 1e-6)))
    return rates


@dataclass(frozen=True)
class _Collector:
    labelled: LabelledScene
    partitionings: list[Partitioning]
    recipe: InputRecipe
    rates: np.ndarray
    neighbour_rates: np.ndarray  # By role.
    width: int

    def __call__(self, window: Window) -> tuple[_Part, torch.Tensor]:
        """And the samples' inputs."""
        scene = self.labelled.scene
        split = self.labelled.split
        everything = self.labelled.read(window, self.recipe.halo)
        table, atoms = atoms_of_window(self.partitionings, scene.grid, window, everything.labelled.pixels)
        is_kept = self._thinned(everything, window)
        kept = everything[is_kept]
        has_neighbours = (
            split.rng(window, NEIGHBOURS_STREAM).random(len(kept)) < self.neighbour_rates[kept.roles]
        )
        points = np.column_stack(scene.grid.centres(*kept.labelled.positions(window)))
        spacing = len(kept) * len(self.labelled.inventory.windows) // (2 * location.LANDMARKS) + 1
        marks = np.arange(0, len(kept), spacing)
        columns = _Columns(
            codes=kept.labelled.codes,
            units=kept.units,
            roles=kept.roles,
            folds=kept.folds,
            points=points,
            has_neighbours=has_neighbours,
            landmarks=points[marks],
            landmark_values=scene.band_values(kept.labelled[marks], kept.image),
        )
        inputs, around, differences = self._inputs(kept, points, has_neighbours)
        tested = _count_tested(atoms, everything)
        return _Part(columns, around, differences, table=table, atoms=atoms[is_kept], tested=tested), inputs

    def _thinned(self, samples: WindowSamples, window: Window) -> np.ndarray:
        """Which to keep. Of a vast label raster they come from one stripe of rows, whose context alone is needed."""
        rng = self.labelled.split.rng(window, THINNING_STREAM)
        luck = rng.random(len(samples))
        stripes = int(DENSEST_IN_A_STRIPE / self.rates.max()) if self.labelled.inventory.is_dense else 0
        stripes = min(stripes, MOST_STRIPES)
        rates = self.rates[samples.roles, samples.units]
        if stripes < 2:
            return np.asarray(luck < rates)
        stripe = samples.labelled.pixels // window.width * stripes // window.height
        return np.asarray((stripe == rng.integers(stripes)) & (luck < stripes * rates))

    def _inputs(
        self, kept: WindowSamples, points: np.ndarray, has_neighbours: np.ndarray
    ) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
        """The samples' inputs; and for those that have neighbours, their inputs and their differences."""
        inputs = torch.empty(len(kept), self.width, dtype=torch.float16)
        around = inputs.new_empty(has_neighbours.sum(), len(OFFSETS), self.width)
        differences = torch.empty(around.shape[:2])
        rank = np.cumsum(has_neighbours) - 1
        for group in self.recipe.groups(self.labelled.scene, kept.labelled, kept.image, points):
            index = group.pixels.index_of(group.wanted)
            inputs[group.rows] = group.pixels.compact_inputs(index)
            chosen = has_neighbours[group.rows]
            if chosen.any():
                neighbours = group.pixels.neighbours(index[chosen]).T
                places = rank[group.rows[chosen]]
                around[places] = group.pixels.compact_inputs(neighbours.ravel()).unflatten(
                    0, neighbours.shape
                )
                differences[places] = group.pixels.differences(index[chosen]).T.cpu()
        return inputs, around, differences


def _count_tested(atoms: np.ndarray, samples: WindowSamples) -> np.ndarray:
    places = np.column_stack([atoms, samples.units])[samples.roles == TEST]
    first, place = distinct_rows(list(places.T))
    return np.column_stack([places[first], np.bincount(place)])


def _neighbours(parts: Sequence[_Part], has_neighbours: np.ndarray, context_width: int) -> Neighbours | None:
    if not has_neighbours.any():
        return None
    return Neighbours(
        rows=np.flatnonzero(has_neighbours),
        inputs=Inputs(torch.cat([part.around for part in parts]).flatten(0, 1), context_width),
        differences=torch.cat([part.differences for part in parts]),
    )


def _check(found: _Columns, legend: Legend, source: str, needs_validation: bool) -> None:
    needed = {TRAIN: "training (1)"}
    if needs_validation:
        needed[VALIDATION] = "validation (2)"
    for role, name in needed.items():
        if not (found.roles == role).any():
            raise InputError(
                f"The split leaves no {name} sample among the labels {source}. Use another split."
            )
    classes = np.unique(found.codes[found.roles == TRAIN])
    if len(classes) < 2:
        name = legend.name(int(classes[0]))
        raise InputError(
            f"The training labels of {source} have only one class, {name}. At least two are needed."
        )
