"""Collects the training and validation samples. Test labels go no further than this module's filter."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial

import numpy as np
import torch
from rasterio.windows import Window

from ..errors import InputError
from ..fairness.overlay import Overlay, distinct_rows
from ..labels.scene import Scene
from ..labels.split import Split
from ..learning.device import one_thread_each, resident
from ..learning.inputs.location import LANDMARKS, WIDTH
from ..learning.networks import Inputs
from ..learning.task import MOST_JUDGED, Samples
from ..legend import Legend
from ..parallel.windows import map_windows
from ..progress import Progress
from ..space.partitionings import Partitioning, atoms_of_window
from ..space.splits import TEST, TRAIN, VALIDATION, thinning_rates
from .inputs import InputRecipe

MOST_BYTES = 400 * 2**20


@dataclass(frozen=True)
class Collected:
    """The samples, with what is known of them beside their inputs."""

    samples: Samples
    overlay: Overlay
    legend: Legend  # The classes that the network can name.
    roles: np.ndarray
    points: np.ndarray  # In map units.
    landmarks: np.ndarray
    landmark_values: np.ndarray
    tested: np.ndarray  # Rows of atom, unit and count: where the test samples lie, not what they are.


@dataclass(frozen=True)
class _Part:
    inputs: torch.Tensor
    table: np.ndarray
    tested: np.ndarray
    columns: dict[str, np.ndarray]


def collect(
    scene: Scene,
    holdout: Split,
    partitionings: list[Partitioning],
    view: InputRecipe,
    cap: int,
    device: torch.device,
    progress: Progress,
) -> Collected:
    survey = holdout.survey
    before = view.encoder.neighbourhood_width if view.halo else 0
    width = before + len(view.encoder.core) + (WIDTH if view.frame else 0)
    cap = min(cap, MOST_BYTES // (2 * width))
    rates = np.zeros((TEST + 1, len(survey.sizes)))
    for role, most in ((TRAIN, cap), (VALIDATION, min(cap // 4, MOST_JUDGED))):
        rates[role] = thinning_rates(survey.sizes, int(most / max(holdout.shares[role], 1e-6)))
    work = partial(_sample_window, scene, holdout, partitionings, view, rates, width)
    with one_thread_each():
        parts = [part for _, part in map_windows(work, survey.windows, progress) if part]
    found = (
        {name: np.concatenate([part.columns[name] for part in parts]) for name in parts[0].columns}
        if parts
        else {}
    )
    _check(found.get("roles", np.empty(0)), found.get("codes", np.empty(0)), holdout)

    overlay, lookups = Overlay.join([part.table for part in parts], [len(one) for one in partitionings])
    atoms = np.concatenate([lookup[part.columns["atoms"]] for part, lookup in zip(parts, lookups)])
    legend = survey.legend.only(np.unique(found["codes"]))
    targets = torch.from_numpy(np.searchsorted(legend.codes, found["codes"])).to(device)
    inputs = Inputs(resident(torch.cat([part.inputs for part in parts]), device), before)
    weights = 1 / rates[found["roles"], found["units"]]
    # A field's pixels are near copies, so a large field is drawn less than in proportion to its size.
    chances = weights / np.sqrt(survey.sizes[found["units"]]) if survey.labels.features else weights
    samples = Samples(inputs, targets, atoms, found["units"], chances, weights)
    landmarks = slice(None, None, -(-len(found["landmarks"]) // LANDMARKS))
    return Collected(
        samples,
        overlay,
        legend,
        found["roles"],
        found["points"],
        found["landmarks"][landmarks].copy(),
        found["landmark_values"][landmarks].copy(),
        np.concatenate(
            [np.column_stack([to[part.tested[:, 0]], part.tested[:, 1:]]) for part, to in zip(parts, lookups)]
        ),
    )


def _sample_window(
    scene: Scene,
    holdout: Split,
    partitionings: list[Partitioning],
    view: InputRecipe,
    rates: np.ndarray,
    width: int,
    window: Window,
) -> _Part | None:
    survey = holdout.survey
    labelled, patch = scene.load(survey.labels, window, view.halo)
    units = survey.units_of(labelled, window)
    roles = holdout.roles(window, labelled, units)
    kept = holdout.rng(window, 1).random(len(labelled)) < rates[roles, units]
    if not len(labelled):
        return None
    table, atoms = atoms_of_window(partitionings, scene.grid, window, labelled.pixels)
    places = np.column_stack([atoms, units])[roles == TEST]
    first, place = distinct_rows(list(places.T))
    tested, labelled = np.column_stack([places[first], np.bincount(place)]), labelled[kept]
    inputs = torch.empty(len(labelled), width, dtype=torch.float16)
    for rows, pixels in view.sample(scene, labelled, patch):
        inputs[torch.from_numpy(rows)] = torch.cat(
            [piece.inputs().values.half() for piece in pixels.pieces()]
        )
    points = np.column_stack(scene.grid.centres(*labelled.positions(window)))
    marks = np.arange(0, len(labelled), len(labelled) * len(survey.windows) // (2 * LANDMARKS) + 1)
    columns = {
        "codes": labelled.codes,
        "units": units[kept],
        "roles": roles[kept],
        "atoms": atoms[kept],
        "points": points,
    }
    landmarks = {"landmarks": points[marks], "landmark_values": scene.band_values(labelled[marks], patch)}
    return _Part(inputs, table, tested, columns | landmarks)


def _check(roles: np.ndarray, codes: np.ndarray, holdout: Split) -> None:
    source = holdout.survey.labels.source
    needed = {TRAIN: "training (1)"} | ({} if holdout.kind == "folds" else {VALIDATION: "validation (2)"})
    for role, name in needed.items():
        if not (roles == role).any():
            raise InputError(
                f"The split leaves no {name} sample among the labels {source}. Use another split."
            )
    classes = np.unique(codes[roles == TRAIN])
    if len(classes) < 2:
        name = holdout.survey.legend.name(int(classes[0]))
        raise InputError(
            f"The training labels of {source} have only one class, {name}. At least two are needed."
        )
