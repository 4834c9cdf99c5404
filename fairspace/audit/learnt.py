"""Keeps the labels that a FairSpace map learnt from out of its audit."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import partial

import numpy as np
import pandas as pd
from rasterio.windows import Window
from scipy import spatial

from ..errors import InputError
from ..io.labels import ClassRaster, Labelled
from ..labels.inventory import LabelInventory
from ..labels.marks import SAME_LABELS_SHARE, centres_in
from ..labels.record import OWN_IMAGERY_TAG, RECORD_TAG, TrainingRecord
from ..labels.runs import expand
from ..parallel.windows import Workers, map_windows
from ..progress import Progress
from ..space.grid import PixelGrid
from .reference import MapSet

FEWEST_UNITS_LEFT = 10
# Labels that meet the training pixels only by chance are kept, unless they are no probability sample and this
# share of them does.
MOST_CHANCE_SHARE = 0.25
# On other imagery, labels are new if too few of at least so many agree with the training labels.
FEWEST_COMPARED = 10
# Labels were drawn from the training fields if this share of their units lies beside training pixels.
SAME_FIELDS_SHARE = 0.75
CHANCE_PLACES = 5000


@dataclass(frozen=True)
class LeftOut:
    """What must not be scored: the pixels of some records, and whole units."""

    records: tuple[TrainingRecord, ...] = ()
    units: np.ndarray = field(default_factory=lambda: np.empty(0, int))
    share: float = 0  # Of the samples.

    def holds(self, grid: PixelGrid, window: Window, labelled: Labelled, units: np.ndarray) -> np.ndarray:
        held = np.isin(units, self.units)
        for record in self.records:
            held |= _on_training(record, grid, *labelled.positions(window))
        return held


@dataclass(frozen=True)
class _Meeting:
    """How some of the scored samples meet a record."""

    units: pd.DataFrame  # By unit: its samples, those on training pixels, and a pixel of its own.
    compared: int  # Samples on a pixel whose training class is known.
    agreeing: int
    mapped: int  # Pixels of the map, and those of them that were trained on.
    mapped_learnt: int


def find_learnt(
    maps: MapSet, inventory: LabelInventory, probability_sample: bool, workers: Workers, progress: Progress
) -> LeftOut:
    """What any of the maps was trained on. Labels of which too little else is left are refused."""
    found = [
        _learnt_by(raster, maps, inventory, probability_sample, workers, progress)
        for raster in maps.distinct_trainings()
    ]
    return LeftOut(
        records=tuple(record for one in found for record in one.records),
        units=np.concatenate([LeftOut().units, *(one.units for one in found)]),
        share=max((one.share for one in found), default=0),
    )


def _learnt_by(
    raster: ClassRaster,
    maps: MapSet,
    inventory: LabelInventory,
    probability_sample: bool,
    workers: Workers,
    progress: Progress,
) -> LeftOut:
    record = TrainingRecord.from_text(raster.tags[RECORD_TAG], raster.source)
    if maps.split and not record.exact:
        return LeftOut()
    work = partial(_meet, maps, inventory, raster, record)
    meeting = _joined([part for _, part in map_windows(work, inventory.windows, Progress(), workers)])
    if raster.tags.get(OWN_IMAGERY_TAG) != "yes" and _are_new_labels(meeting):
        return LeftOut()

    samples = meeting.units["samples"]
    learnt = meeting.units["learnt"]
    whole_units = not (inventory.is_dense or maps.split)
    beside = _beside_training(record, inventory, meeting) if whole_units and record.reach else np.False_
    both_dense = record.dense and inventory.is_dense
    if not beside.any() and (
        not learnt.any() or (not both_dense and _is_chance(meeting, probability_sample))
    ):
        return LeftOut()
    tainted = ((learnt > 0) | beside) & whole_units
    learnt = learnt.mask(tainted, samples)
    _report(samples, learnt, raster.source, inventory.source, progress)
    return LeftOut((record,), samples.index[tainted].to_numpy(), learnt.sum() / samples.sum())


def _report(
    samples: pd.Series, learnt: pd.Series, map_source: str, reference: str, progress: Progress
) -> None:
    if (samples > learnt).sum() < min(FEWEST_UNITS_LEFT, len(samples)):
        raise InputError(
            f"The map {map_source} was trained on these labels: {learnt.sum() / samples.sum():.0%} of the samples of "
            f"{reference} lie on its training pixels or fields, so they are no test. Audit the heldout_map.tif that "
            "train wrote, or give --split its split.tif, or use other labels, such as those of fairspace sample."
        )
    progress.say(
        f"The map {map_source} was trained on {learnt.sum():,} of the {samples.sum():,} reference samples, or on "
        "their fields. They are no test, and are left out."
    )


def _are_new_labels(meeting: _Meeting) -> bool:
    return meeting.compared >= FEWEST_COMPARED and meeting.agreeing < SAME_LABELS_SHARE * meeting.compared


def _is_chance(meeting: _Meeting, probability_sample: bool) -> bool:
    """Training pixels are part of the map, so labels spread over all of it rightly meet their share of them."""
    samples = meeting.units["samples"].sum()
    learnt = meeting.units["learnt"].sum()
    expected = samples * meeting.mapped_learnt / max(meeting.mapped, 1)
    by_chance = learnt <= 1.25 * expected + 3 * np.sqrt(expected) + 1
    return bool(by_chance and (probability_sample or learnt < MOST_CHANCE_SHARE * samples))


def _beside_training(record: TrainingRecord, inventory: LabelInventory, meeting: _Meeting) -> np.ndarray:
    """The units that lie in the fields of clustered training labels, if far more do than chance would put there."""
    run, place = expand(record.pixels.lengths)
    learnt = spatial.KDTree(
        np.column_stack(np.divmod(record.pixels.starts[run] + place, record.pixels.stride))
    )

    def are_beside(rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        pixels = np.column_stack(_pixels_on(record.grid, inventory.grid, rows, columns))
        return np.isfinite(learnt.query(pixels, distance_upper_bound=record.reach)[0])

    beside = are_beside(meeting.units["row"].to_numpy(), meeting.units["column"].to_numpy())
    rng = np.random.default_rng(0)
    (top, bottom), (left, right) = inventory.box.toranges()
    anywhere = are_beside(rng.integers(top, bottom, CHANCE_PLACES), rng.integers(left, right, CHANCE_PLACES))
    return np.asarray(beside & (beside.mean() >= max(SAME_FIELDS_SHARE, (1 + anywhere.mean()) / 2)))


def _meet(
    maps: MapSet, inventory: LabelInventory, raster: ClassRaster, record: TrainingRecord, window: Window
) -> _Meeting:
    codes = maps.read(window)
    scored = maps.scored(maps.tested(inventory.labels.read(window), window), codes)
    rows, columns = scored.positions(window)
    learnt = _on_training(record, inventory.grid, rows, columns)
    samples = pd.DataFrame({"samples": 1, "learnt": learnt, "row": rows, "column": columns})
    compared, agreeing = _compare_classes(record, raster, rows[learnt], columns[learnt], scored.codes[learnt])
    # Every pixel is cheap to look up on the record's own grid, and dear on another.
    mapped = np.flatnonzero(maps.covered(codes))[:: 1 if record.grid == inventory.grid else 37]
    mapped_rows, mapped_columns = np.divmod(mapped, window.width)
    mapped_learnt = _on_training(
        record, inventory.grid, mapped_rows + window.row_off, mapped_columns + window.col_off
    )
    return _Meeting(
        units=_by_unit(samples.set_axis(inventory.units_of(scored, window))),
        compared=compared,
        agreeing=agreeing,
        mapped=len(mapped),
        mapped_learnt=int(mapped_learnt.sum()),
    )


def _joined(parts: list[_Meeting]) -> _Meeting:
    return _Meeting(
        units=_by_unit(pd.concat([part.units for part in parts])),
        compared=sum(part.compared for part in parts),
        agreeing=sum(part.agreeing for part in parts),
        mapped=sum(part.mapped for part in parts),
        mapped_learnt=sum(part.mapped_learnt for part in parts),
    )


def _by_unit(samples: pd.DataFrame) -> pd.DataFrame:
    return samples.groupby(level=0).agg(
        {"samples": "sum", "learnt": "sum", "row": "first", "column": "first"}
    )


def _compare_classes(
    record: TrainingRecord, raster: ClassRaster, rows: np.ndarray, columns: np.ndarray, codes: np.ndarray
) -> tuple[int, int]:
    """How many samples lie on a pixel whose training class is known, and how many have that class."""
    rows, columns = _pixels_on(record.grid, raster.grid, rows, columns)
    keys = rows * record.classed.stride + columns
    known = np.isin(keys, record.classed.starts)
    learnt = set(zip(record.classed.starts, raster.recoding(record.classed.codes.astype(float))))
    return int(known.sum()), sum(sample in learnt for sample in zip(keys[known], codes[known]))


def _on_training(
    record: TrainingRecord, grid: PixelGrid, rows: np.ndarray, columns: np.ndarray
) -> np.ndarray:
    """Whether some pixels of a grid reach a training pixel."""
    offsets = (0,) if record.grid == grid else (-0.49, 0, 0.49)
    held = np.zeros(len(rows), bool)
    for down in offsets:
        for across in offsets:
            held |= record.pixels.find(*_pixels_on(record.grid, grid, rows + down, columns + across)) >= 0
    return held


def _pixels_on(
    target: PixelGrid, grid: PixelGrid, rows: np.ndarray, columns: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The target's pixels under the centres of a grid's."""
    if target == grid:
        return rows, columns
    return target.pixels(*centres_in(target.crs, grid, rows, columns))
