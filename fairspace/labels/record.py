"""The pixels that a model learnt from, kept in its file and in its maps so that an audit can leave them out."""

from __future__ import annotations

import base64
import json
import zlib
from dataclasses import dataclass, field
from functools import partial

import numpy as np
from rasterio.crs import CRS
from rasterio.transform import Affine
from rasterio.windows import Window

from ..errors import InputError
from ..io.labels import Labelled
from ..parallel.windows import map_windows
from ..progress import Progress
from ..space.grid import PixelGrid
from ..space.splits import TRAIN, VALIDATION
from .prepare import LabelledScene
from .runs import Runs

RECORD_TAG = "FAIRSPACE_TRAINED_ON"
OWN_IMAGERY_TAG = "FAIRSPACE_OWN_IMAGERY"
MOST_CLASSED_PIXELS = 5000
# A window's training pixels are too speckled to list if they make more runs than this, as in a random split.
MOST_RUNS_IN_WINDOW = 8192


@dataclass(frozen=True)
class TrainingRecord:
    """Where the training and validation labels lay, and the classes of a few of them."""

    grid: PixelGrid
    pixels: Runs
    classed: Runs  # Single pixels with their classes. One that several years label comes more than once.
    reach: float  # In pixels: how far apart clustered labels were in one unit.
    dense: bool  # Whether the labels were a dense raster.
    exact: bool  # Otherwise `pixels` also holds the test pixels between them.
    # For labels whose fields held a series, the `fingerprints` of those series.
    rows: np.ndarray = field(default_factory=lambda: np.empty(0, np.int64))

    def to_text(self) -> str:
        grid = self.grid
        content = {
            "crs": grid.crs.to_wkt() if grid.crs else None,
            "transform": grid.transform[:6],
            "shape": [int(grid.height), int(grid.width)],
            "pixels": _listed(self.pixels),
            "classed": _listed(self.classed),
            "reach": self.reach,
            "dense": self.dense,
            "exact": self.exact,
            "rows": self.rows.tolist(),
        }
        packed = zlib.compress(json.dumps(content, separators=(",", ":")).encode())
        return base64.b64encode(packed).decode()

    @classmethod
    def from_text(cls, text: str, source: str) -> TrainingRecord:
        try:
            content = json.loads(zlib.decompress(base64.b64decode(text)))
        except (ValueError, zlib.error) as error:
            raise InputError(
                f"The record of training pixels in the metadata of {source} ({RECORD_TAG}) is damaged. "
                "Give the file as FairSpace wrote it, or remove that item."
            ) from error
        crs = CRS.from_wkt(content["crs"]) if content["crs"] else None
        grid = PixelGrid(crs, Affine(*content["transform"]), *content["shape"])
        return cls(
            grid=grid,
            pixels=_unlisted(content["pixels"], grid.width),
            classed=_unlisted(content["classed"], grid.width),
            reach=content["reach"],
            dense=content["dense"],
            exact=content["exact"],
            rows=np.array(content["rows"], np.int64),
        )


def record_training(labelled: LabelledScene, progress: Progress) -> str:
    """The record as text."""
    inventory = labelled.inventory
    every = -(-int(inventory.sizes.sum()) // MOST_CLASSED_PIXELS)
    work = partial(_record_window, labelled, every)
    parts = [part for _, part in map_windows(work, inventory.windows, progress)]
    record = TrainingRecord(
        grid=inventory.grid,
        pixels=Runs.join([part.pixels for part in parts]),
        classed=Runs.join([part.classed for part in parts]),
        reach=inventory.layout.reach,
        dense=inventory.is_dense,
        exact=all(part.exact for part in parts),
        rows=np.unique(np.concatenate([part.rows for part in parts])),
    )
    return record.to_text()


def training_tags(record: str, own_imagery: bool) -> dict[str, str]:
    """Metadata for a map. On other imagery, such as next year's, new labels of the same fields are a fair test."""
    if not record:
        return {}
    return {RECORD_TAG: record, OWN_IMAGERY_TAG: "yes" if own_imagery else "unknown"}


def fingerprints(series: np.ndarray) -> np.ndarray:
    """A checksum for each column of bands by rows."""
    rows = np.ascontiguousarray(series.T, np.float32) + 0  # The sum turns -0 into 0.
    return np.array([zlib.crc32(row.tobytes()) for row in rows], np.int64)


def _record_window(labelled_scene: LabelledScene, every: int, window: Window) -> TrainingRecord:
    """The imagery is not read again, so a label on a pixel that it lacks may be recorded too."""
    scene = labelled_scene.scene
    inventory = labelled_scene.inventory
    width = inventory.grid.width
    labelled = _within(inventory.labels.read(window), window, inventory.box)
    roles = labelled_scene.split.roles(window, labelled, inventory.units_of(labelled, window))
    learnt = labelled[np.isin(roles, (TRAIN, VALIDATION))]
    pixels = _covered(learnt, window, width)
    exact = len(pixels) <= MOST_RUNS_IN_WINDOW or not inventory.is_dense
    # A slice would keep all of the window's labels in memory.
    classed = learnt[np.arange(0, len(learnt), every)]
    rows, columns = classed.positions(window)
    keys = rows * pixels.stride + columns
    return TrainingRecord(
        grid=inventory.grid,
        pixels=pixels if exact else _covered(labelled, window, width),
        classed=Runs(keys, np.ones(len(keys), int), classed.codes, pixels.stride),
        reach=0,
        dense=inventory.is_dense,
        exact=exact,
        rows=np.empty(0, np.int64) if scene.imagery else fingerprints(scene.series[:, learnt.features]),
    )


def _within(labelled: Labelled, window: Window, box: Window) -> Labelled:
    rows, columns = labelled.positions(window)
    (top, bottom), (left, right) = box.toranges()
    return labelled[(rows >= top) & (rows < bottom) & (columns >= left) & (columns < right)]


def _covered(labelled: Labelled, window: Window, width: int) -> Runs:
    """The pixels of some samples, without their classes."""
    distinct = labelled[np.diff(labelled.pixels, prepend=-1) > 0]
    return Runs.of_pixels(*distinct.positions(window), np.zeros(len(distinct), int), width)


def _listed(runs: Runs) -> list[list[int]]:
    """Steps between starts repeat from row to row, so they compress well."""
    return [np.diff(runs.starts, prepend=0).tolist(), runs.lengths.tolist(), runs.codes.tolist()]


def _unlisted(lists: list[list[int]], width: int) -> Runs:
    steps, lengths, codes = lists
    return Runs(np.cumsum(steps, dtype=np.int64), np.array(lengths), np.array(codes), width + 1)
