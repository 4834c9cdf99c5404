"""The sampling frame: the map's pixels within the zones, counted and then picked window by window."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import partial

import numpy as np
import pandas as pd
from rasterio.windows import Window

from ...assess.counting import area_by_class
from ...errors import InputError
from ...fairness.overlay import OUTSIDE
from ...io.labels import ClassRaster
from ...io.zones import read_zones
from ...legend import check_class_count
from ...parallel.windows import map_windows
from ...progress import Progress
from ...space.grid import PixelGrid
from ...space.partitionings import Partitioning
from .allocation import Strata
from .balance import curve_order, hilbert_index, spread_ranks

WINDOW = 512
WHOLE_MAP = "whole map"


@dataclass(frozen=True)
class Census:
    """How many pixels of each class lie in each zone."""

    codes: np.ndarray
    pixels: np.ndarray  # Zones by classes.
    hectares: np.ndarray
    # A row per window, zone and class, with its pixels, and those of them that are still free to draw.
    pieces: pd.DataFrame
    # Of the pixels that earlier rounds took: the zone, or OUTSIDE, and the class's index.
    taken_zone: np.ndarray
    taken_class: np.ndarray


@dataclass(frozen=True)
class Frame:
    """`taken` holds the flat index in the map of each pixel that an earlier round drew."""

    raster: ClassRaster
    zones: Partitioning | None
    taken: np.ndarray = field(default_factory=lambda: np.empty(0, np.int64))

    @property
    def zone_labels(self) -> list[str]:
        return self.zones.labels if self.zones else [WHOLE_MAP]

    def count(self, progress: Progress) -> Census:
        pieces = []
        taken = []
        codes = np.empty(0, np.int64)
        for number, (_, counted) in enumerate(map_windows(self._count, self._windows(), progress)):
            pieces.append(counted[0].assign(window=number))
            taken.append(counted[1].assign(window=number))
            codes = np.union1d(codes, counted[0]["code"])
            check_class_count(len(codes), self.raster.source)
        if not len(codes):
            where = " within the zones" if self.zones else ""
            raise InputError(
                f"{self.raster.source} has no mapped pixel{where}. Check its nodata and its CRS."
            )
        return self._census(pd.concat(pieces, ignore_index=True), pd.concat(taken), codes)

    def draw(
        self, census: Census, strata: Strata, added: np.ndarray, rng: np.random.Generator, progress: Progress
    ) -> pd.DataFrame:
        """The row, column and stratum of `added` new points in each stratum, in random order."""
        if not added.any():
            return pd.DataFrame(columns=["stratum", "row", "column"])
        pieces = census.pieces.assign(stratum=strata.table[census.pieces["zone"], census.pieces["class"]])
        free = pieces.groupby(["stratum", "window"])["free"].sum()
        wanted = pd.concat(
            _locate(free[stratum], stratum, added[stratum], rng) for stratum in np.flatnonzero(added).tolist()
        )
        windows = self._windows()
        by_window = {windows[number]: rows for number, rows in wanted.groupby("window")}
        pick = partial(self._pick, by_window, strata, census.codes)
        points = pd.concat(picked for _, picked in map_windows(pick, list(by_window), progress))
        return points.iloc[rng.permutation(len(points))].reset_index(drop=True)

    def _windows(self) -> list[Window]:
        windows = self.raster.grid.windows(WINDOW)
        corners = np.array([(window.row_off, window.col_off) for window in windows]) // WINDOW
        return [windows[number] for number in np.argsort(hilbert_index(*corners.T))]

    def _read(self, window: Window) -> tuple[np.ndarray, np.ndarray]:
        """Each pixel's zone, which is OUTSIDE where there is no map, and its class code."""
        codes = self.raster.values(window)
        zone = self.zones.burn(self.raster.grid, window).ravel() if self.zones else 0
        return np.where(np.isnan(codes), OUTSIDE, zone), codes

    def _taken_in(self, window: Window) -> tuple[np.ndarray, np.ndarray]:
        """Which of the taken pixels lie in the window, and their flat indices there."""
        rows, columns = np.divmod(self.taken, self.raster.grid.width)
        rows -= window.row_off
        columns -= window.col_off
        inside = (rows >= 0) & (rows < window.height) & (columns >= 0) & (columns < window.width)
        return np.flatnonzero(inside), (rows * window.width + columns)[inside]

    def _count(self, window: Window) -> tuple[pd.DataFrame, pd.DataFrame]:
        zone, codes = self._read(window)
        which, taken = self._taken_in(window)
        inside = np.flatnonzero(zone != OUTSIDE)
        pieces = area_by_class(self.raster.grid, window, inside, zone[inside], codes[inside].astype(np.int64))
        pieces = pieces.rename(columns={"partition": "zone"})
        return pieces, pd.DataFrame({"zone": zone[taken], "code": codes[taken]}, index=which)

    def _census(self, pieces: pd.DataFrame, taken: pd.DataFrame, codes: np.ndarray) -> Census:
        pieces["class"] = np.searchsorted(codes, pieces["code"])
        pixels = np.zeros((len(self.zone_labels), len(codes)), np.int64)
        hectares = np.zeros(pixels.shape)
        np.add.at(pixels, (pieces["zone"], pieces["class"]), pieces["pixels"])
        np.add.at(hectares, (pieces["zone"], pieces["class"]), pieces["hectares"])
        keys = ["window", "zone", "code"]
        used = taken.dropna().astype(np.int64).groupby(keys).size().rename("used")
        pieces["free"] = pieces["pixels"] - pieces.join(used, on=keys)["used"].fillna(0).astype(np.int64)
        taken = taken.reindex(range(len(self.taken)), fill_value=OUTSIDE)
        return Census(
            codes=codes,
            pixels=pixels,
            hectares=hectares,
            pieces=pieces,
            taken_zone=taken["zone"].to_numpy(),
            taken_class=np.searchsorted(codes, taken["code"]),
        )

    def _pick(
        self, wanted: dict[Window, pd.DataFrame], strata: Strata, classes: np.ndarray, window: Window
    ) -> pd.DataFrame:
        zone, codes = self._read(window)
        zone[self._taken_in(window)[1]] = OUTSIDE
        along_curve = curve_order(window.height, window.width)
        along_curve = along_curve[zone[along_curve] != OUTSIDE]
        stratum = strata.table[zone[along_curve], np.searchsorted(classes, codes[along_curve])]
        by_stratum = np.argsort(stratum, kind="stable")
        points = wanted[window]
        starts = np.searchsorted(stratum, points["stratum"], sorter=by_stratum)
        rows, columns = np.divmod(along_curve[by_stratum[starts + points["rank"]]], window.width)
        return points[["stratum"]].assign(row=rows + window.row_off, column=columns + window.col_off)


def _locate(free: pd.Series, stratum: int, points: int, rng: np.random.Generator) -> pd.DataFrame:
    """The window of each of a stratum's new points, and its rank among the stratum's free pixels there."""
    sizes = free.to_numpy()
    ends = sizes.cumsum()
    ranks = spread_ranks(ends[-1], points, rng)
    found = np.searchsorted(ends, ranks, side="right")
    return pd.DataFrame(
        {"stratum": stratum, "window": free.index[found], "rank": ranks - (ends - sizes)[found]}
    )


def one_partitioning(source: str | None, grid: PixelGrid) -> Partitioning | None:
    if not source:
        return None
    first, *others = read_zones([source], grid)
    if others:
        raise InputError(
            f"{source} holds {len(others) + 1} partitionings, and a sample is stratified by one. Select the zones "
            "that need verdicts; the audit can still score the others."
        )
    return first
