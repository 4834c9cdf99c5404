"""Looks at the map under a sample's points, and at a large random set of its pixels to set them against."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import partial

import numpy as np
from rasterio.windows import Window, intersect

from ..fairness.survey.truthmodel import NO_CLASS, Surroundings
from ..io.labels import ClassRaster
from ..parallel.windows import map_windows
from ..progress import Progress
from ..space.partitionings import Partitioning

WINDOW = 512
WANTED_PIXELS = 100_000
RINGS = ((1, 2), (4, 8))  # Each ring has eight neighbours at each of its distances, in pixels.
MARGIN = 8
DIRECTIONS = [(down, across) for down in (-1, 0, 1) for across in (-1, 0, 1) if down or across]


@dataclass(frozen=True)
class Places:
    """Pixels of the map."""

    row: np.ndarray
    column: np.ndarray
    code: np.ndarray
    neighbours: np.ndarray  # Their codes by ring, with NaN for none.
    partition: np.ndarray  # By partitionings: from 0, or OUTSIDE.
    weight: np.ndarray  # How many pixels each stands for.
    point: np.ndarray  # Which of the given points it is, or -1.

    def __len__(self) -> int:
        return len(self.row)

    def __getitem__(self, kept: np.ndarray) -> Places:
        return Places(**{item.name: getattr(self, item.name)[kept] for item in fields(self)})

    def surroundings(self, codes: Sequence[int]) -> Surroundings:
        """With classes as indices into `codes`."""
        neighbours = np.where(np.isnan(self.neighbours), NO_CLASS, np.searchsorted(codes, self.neighbours))
        mapped = np.searchsorted(codes, self.code)
        return Surroundings(self.row, self.column, mapped, neighbours.astype(np.int16))

    @classmethod
    def join(cls, parts: Sequence[Places]) -> Places:
        names = [item.name for item in fields(cls)]
        return cls(**{name: np.concatenate([getattr(part, name) for part in parts]) for name in names})


@dataclass(frozen=True)
class MapReader:
    """The points are at `rows` and `columns`, and the map has `mapped_pixels` in all."""

    raster: ClassRaster
    partitionings: Sequence[Partitioning]
    rows: np.ndarray
    columns: np.ndarray
    mapped_pixels: int

    def read(self, progress: Progress) -> tuple[Places, Places]:
        """The random pixels, and those of the points that lie on the map."""
        top = self.rows.min()
        left = self.columns.min()
        bounds = Window(left, top, self.columns.max() - left + 1, self.rows.max() - top + 1)
        windows = map_windows(partial(self._look, bounds), self.raster.grid.windows(WINDOW), progress)
        places = Places.join([found for _, found in windows])
        return places[places.point < 0], places[places.point >= 0]

    def _look(self, bounds: Window, window: Window) -> Places:
        chosen, weight = self._random_pixels(bounds, window)
        rows = self.rows - window.row_off
        columns = self.columns - window.col_off
        points = np.flatnonzero(
            (rows >= 0) & (rows < window.height) & (columns >= 0) & (columns < window.width)
        )
        pixels = np.concatenate([chosen, rows[points] * window.width + columns[points]])
        point = np.concatenate([np.full(len(chosen), -1), points])

        padded = self._with_margin(window)
        rows, columns = np.divmod(pixels, window.width)
        at = (rows + MARGIN) * padded.shape[1] + columns + MARGIN
        mapped = ~np.isnan(padded.ravel()[at])
        burnt = [one.burn(self.raster.grid, window).ravel()[pixels[mapped]] for one in self.partitionings]
        return Places(
            row=rows[mapped] + window.row_off,
            column=columns[mapped] + window.col_off,
            code=padded.ravel()[at[mapped]].astype(np.int64),
            neighbours=neighbours_at(padded, at[mapped]),
            partition=np.column_stack(burnt),
            weight=np.full(mapped.sum(), weight),
            point=point[mapped],
        )

    def _random_pixels(self, bounds: Window, window: Window) -> tuple[np.ndarray, float]:
        """More of them near the points, which may lie in a small part of the map."""
        size = window.height * window.width
        near = intersect(window, bounds)
        population = min(self.mapped_pixels, bounds.width * bounds.height) if near else self.mapped_pixels
        wanted = np.clip(10 * len(self.rows), WANTED_PIXELS, 5 * WANTED_PIXELS)
        count = min(int(size * wanted / population) + 1, size)
        rng = np.random.default_rng([window.row_off, window.col_off])
        return rng.choice(size, count, replace=False, shuffle=False), size / count

    def _with_margin(self, window: Window) -> np.ndarray:
        grid = self.raster.grid
        wide = Window(
            window.col_off - MARGIN,
            window.row_off - MARGIN,
            window.width + 2 * MARGIN,
            window.height + 2 * MARGIN,
        )
        on_map = wide.intersection(Window(0, 0, grid.width, grid.height))
        padded = np.full((wide.height, wide.width), np.nan)
        top = on_map.row_off - wide.row_off
        left = on_map.col_off - wide.col_off
        values = self.raster.values(on_map).reshape(on_map.height, on_map.width)
        padded[top : top + on_map.height, left : left + on_map.width] = values
        return padded


def neighbours_at(padded: np.ndarray, at: np.ndarray) -> np.ndarray:
    """Pixels by rings by neighbours, for pixels by flat index in a map with a margin of MARGIN."""
    steps = np.array([down * padded.shape[1] + across for down, across in DIRECTIONS])
    offsets = np.multiply.outer(RINGS, steps).reshape(len(RINGS), -1)
    neighbours: np.ndarray = padded.ravel()[at[:, None, None] + offsets]
    return neighbours
