"""How many points each zone gets: in a first round, or on top of an earlier one."""

from __future__ import annotations

from dataclasses import dataclass

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from ...errors import InputError
from ...fairness.overlay import OUTSIDE
from ...io.tables import column_named
from ...io.values import holds_numbers, is_blank, numbers
from ...io.vectors import field_of, read_layer, shapes_on
from ...options import samplefields as names
from ...options.sample import MOST_POINTS
from ...progress import Progress
from ...space.grid import PixelGrid
from ..weights import carries_design, read_design
from .allocation import FEWEST_POINTS, NO_STRATUM, Strata, apportion, equal_quotas, quotas_for_margin
from .frame import Census

# Unless a size is given, a round adds at most this many times a zone's points: its next look may then be enough.
MOST_GROWTH = 4


@dataclass(frozen=True)
class Round:
    """The points of each stratum."""

    number: int
    strata: Strata
    drawn: np.ndarray  # By earlier rounds.
    added: np.ndarray
    zone_rounds: np.ndarray  # The last round that adds to each zone.

    @property
    def points(self) -> np.ndarray:
        points: np.ndarray = self.drawn + self.added
        return points


def first_round(pixels: np.ndarray, size: int | None, margin: float | None, expected: float) -> Round:
    """Of this size, or else of the size that gives each zone this margin. `pixels` is zones by classes."""
    room = pixels.sum(1)
    if margin and not size:
        quotas = quotas_for_margin(pixels, margin, expected)
    else:
        quotas = equal_quotas(_checked_size(size or 0, room), room)
    if quotas.sum() > MOST_POINTS:
        raise InputError(
            f"--margin {margin} needs {quotas.sum():,} points, and the limit is {MOST_POINTS:,}. "
            "Ask for a wider margin, or merge zones."
        )
    strata = Strata.form(pixels, quotas)
    added = strata.allocate(quotas)
    return Round(1, strata, np.zeros_like(added), added, np.ones(len(room), int))


def _checked_size(size: int, room: np.ndarray) -> int:
    fewest = np.minimum(room, FEWEST_POINTS).sum()
    if size < fewest:
        raise InputError(
            f"--size is {size}, but the {np.count_nonzero(room)} zone(s) on the map need at least {fewest} points, "
            "and ten each to be assessed. Draw more, or merge zones."
        )
    if size > room.sum():
        raise InputError(f"--size is {size:,}, but there are only {room.sum():,} mapped pixels to draw from.")
    return size


def next_round(last: Round, size: int | None, needed: np.ndarray | None) -> Round:
    """Adds to the zones that have a `needed` number of points, or to all. The strata stay as they were."""
    strata = last.strata
    so_far = strata.by_zone(last.points).astype(np.int64)
    room = strata.by_zone(strata.pixels).astype(np.int64) - so_far
    if needed is None:
        quotas = equal_quotas(size or 0, room)
    elif size is None:
        quotas = np.minimum(np.minimum(needed, MOST_GROWTH * so_far), room)
    else:
        # Zones that need little get it first; any surplus is shared by all the open ones.
        wanted = np.minimum(needed, room)
        quotas = equal_quotas(min(size, wanted.sum()), wanted)
        quotas = apportion(size, np.ones(len(room)), fewest=quotas, most=room * (needed > 0))
    number = last.number + 1
    added = strata.allocate(quotas, drawn=last.points) - last.points
    return Round(number, strata, last.points, added, np.where(quotas > 0, number, last.zone_rounds))


@dataclass(frozen=True)
class Earlier:
    """The points of the earlier rounds."""

    source: str
    frame: gpd.GeoDataFrame  # In the map's CRS.
    design: pd.DataFrame
    pixels: np.ndarray  # Flat indices into the map.

    @classmethod
    def read(cls, source: str, grid: PixelGrid) -> Earlier:
        frame = read_layer(source)
        if not carries_design(frame):
            raise InputError(
                f"--previous is {source}, which lacks the fields {', '.join(names.DESIGN_FIELDS)}. "
                "Give a layer that `fairspace sample` wrote."
            )
        shapes = shapes_on(frame, grid, source)
        if (shapely.get_num_coordinates(shapes) != 1).any():
            raise _other_sample(source)
        rows, columns = grid.pixels(*shapely.get_coordinates(shapes).T)
        points = gpd.GeoDataFrame(frame.drop(columns=frame.geometry.name), geometry=shapes, crs=grid.crs)
        design = read_design(frame, source)
        # A table holds these as text, and a layer's empty cells make them floats.
        for name in (names.ID, names.REFERENCE, names.UNSURE):
            if name in points and (is_blank(points[name]).all() or holds_numbers(points[name])):
                points[name] = pd.array(numbers(points[name], source)).astype("Int64")
        points = points.assign(**{name: design[name].to_numpy() for name in design})
        return cls(source, points, design, rows * grid.width + columns)

    def as_round(self, census: Census) -> Round:
        """Finds the strata again, and makes sure that this map and these zones give them their old sizes."""
        if (census.taken_zone == OUTSIDE).any():
            raise _other_sample(self.source)
        stratum = self.design[names.STRATUM].to_numpy(int) - 1
        size = self.design[names.STRATUM_PIXELS].to_numpy()
        at = (census.taken_zone, census.taken_class)
        alone = census.pixels[at] == size
        rare = np.full(len(census.pixels), NO_STRATUM)
        rare[census.taken_zone[~alone]] = stratum[~alone]
        table = np.where(census.pixels > 0, rare[:, None], NO_STRATUM)
        table[at] = stratum
        strata = Strata.of_table(table, census.pixels)
        complete = (table[census.pixels > 0] != NO_STRATUM).all() and strata.pixels.all()
        if not complete or (table[at] != stratum).any() or (strata.pixels[stratum] != size).any():
            raise _other_sample(self.source)
        rounds = self.design[names.ROUND].to_numpy(int)
        zone_rounds = np.ones(len(table), int)
        np.maximum.at(zone_rounds, census.taken_zone, rounds)
        points = np.bincount(stratum)
        return Round(int(rounds.max()), strata, np.zeros_like(points), points, zone_rounds)

    def less_unlabelled(self, needed: np.ndarray, census: Census, progress: Progress) -> np.ndarray:
        """Points that are drawn and still wait for a label count toward what each zone needs."""
        waiting = is_blank(field_of(self.frame, names.REFERENCE, self.source)).to_numpy()
        if unsure := column_named(self.frame, names.UNSURE):
            waiting = waiting & (numbers(self.frame[unsure], self.source) != 1)
        if waiting.any():
            progress.say(
                f"{waiting.sum():,} points of {self.source} are still to be labelled, and count as drawn."
            )
        by_zone = np.bincount(census.taken_zone[waiting], minlength=len(needed))
        left: np.ndarray = (needed - by_zone).clip(0)
        return left


def _other_sample(source: str) -> InputError:
    return InputError(
        f"The strata of {source} are not those of this map and these zones. Give the --map and --zones that it was "
        "drawn with, and the whole sample, with no point moved or deleted."
    )
