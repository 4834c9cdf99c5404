"""Finds, for each band of the stack, the tiles that hold it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from functools import cache
from itertools import combinations

import numpy as np

from ...bands import LONGEST_REACH_DAYS, Band
from ...space.placement import Placement
from ..bandnames.vocabulary import UNNAMED, known_word, words_of
from ..rasters.raster import Raster
from ..rasters.tiles import group_by_place, shared_pixels

# Files with one date and one name are passes over one place only if their footprints all but agree.
SAME_PLACE_ON_ONE_DAY = 0.9


@dataclass(frozen=True)
class Source:
    """One band of one file."""

    raster: Raster
    index: int
    band: Band


Tiles = list[Source]
Arrange = Callable[[tuple[Raster, ...], bool], list[list[int]]]


def find_tiles(rasters: Sequence[Raster], bands: Sequence[Band], keep_dates: bool) -> list[Tiles]:
    """Bands of one name and date that lie side by side are tiles of one band. The rest stand alone."""
    places = [(raster, index) for raster in rasters for index in raster.indexes]
    sources = [Source(raster, index, band) for (raster, index), band in zip(places, bands)]
    if not keep_dates and _is_one_survey(sources):
        sources = [replace(source, band=replace(source.band, day=None)) for source in sources]
    # Every band of a set of files is arranged alike.
    arrange = cache(_arrange)
    found = _mosaic(sources, _exact_identity, arrange)
    alone = [tiles[0] for tiles in found if len(tiles) == 1]
    found = [tiles for tiles in found if len(tiles) > 1]
    for tiles in _mosaic(alone, _loose_identity, arrange):
        found += [tiles] if _are_related(tiles) else [[source] for source in tiles]
    position = {id(source): number for number, source in enumerate(sources)}
    return sorted(found, key=lambda tiles: min(position[id(source)] for source in tiles))


def _is_one_survey(sources: Sequence[Source]) -> bool:
    """Whether the dates tell only when each tile was taken, as those of neighbouring flights or paths do."""
    sightings = list(
        {(source.raster.own_grid, source.band.day): None for source in sources if source.band.day}
    )
    days = [day for _, day in sightings if day]
    if len(set(days)) < 2 or (max(days) - min(days)).days > LONGEST_REACH_DAYS:
        return False
    places = group_by_place([grid for grid, _ in sightings], of=min)
    return all(len({days[index] for index in place}) == 1 for place in places)


def _exact_identity(source: Source) -> Hashable:
    band = source.band
    band_count = len(source.raster.indexes) if UNNAMED.fullmatch(band.name) else None
    return band.key, band.day, band.sensor, band_count


def _loose_identity(source: Source) -> Hashable:
    """Tiles whose bands have no names may differ in their files' names, as in west.tif and east.tif."""
    band = source.band
    if band.declared or UNNAMED.fullmatch(band.name):
        return id(source)
    return known_word(band.name), band.day, band.sensor, source.raster.dtypes[source.index - 1]


def _are_related(tiles: Tiles) -> bool:
    """Overlapping files with nothing in their names in common are different variables."""
    if len(tiles) == 1 or set.intersection(*(set(words_of(tile.band.name)) for tile in tiles)):
        return True
    lattice = tiles[0].raster.own_grid
    extents = [Placement(tile.raster.own_grid, lattice).extent() for tile in tiles]
    slack = 0.25 * min(extent.height * extent.width for extent in extents)
    return all(shared_pixels(*pair) <= slack for pair in combinations(extents, 2))


def _mosaic(
    sources: Sequence[Source], identity: Callable[[Source], Hashable], arrange: Arrange
) -> list[Tiles]:
    alike: dict[Hashable, list[Source]] = defaultdict(list)
    for source in sources:
        alike[identity(source)].append(source)
    found = []
    for group in alike.values():
        is_dated = group[0].band.day is not None
        mosaics = arrange(tuple(source.raster for source in group), is_dated)
        found += [[group[index] for index in mosaic] for mosaic in mosaics]
    return found


def _arrange(rasters: tuple[Raster, ...], is_dated: bool) -> list[list[int]]:
    """The rasters' indices as mosaics, each with at most one raster of every place."""
    if len(rasters) == 1:
        return [[0]]
    grids = [raster.own_grid for raster in rasters]
    places = group_by_place(grids, share=SAME_PLACE_ON_ONE_DAY) if is_dated else group_by_place(grids, of=min)
    fullest = max(places, key=len)
    mosaics = [[index] for index in fullest]
    for place in places:
        if place is not fullest:
            paths = [rasters[index].path for index in place]
            partners = _most_alike(paths, among=[rasters[index].path for index in fullest])
            for index, partner in zip(place, partners):
                mosaics[partner].append(index)
    return [sorted(mosaic) for mosaic in mosaics]


def _most_alike(paths: list[str], among: list[str]) -> list[int]:
    """A different partner for each path, so that spring's tiles stay apart from summer's."""
    if len(among) == 1:
        return [0]
    from scipy.optimize import linear_sum_assignment  # Late, as it is slow to load.

    likeness = np.array([[SequenceMatcher(a=path, b=other).ratio() for other in among] for path in paths])
    in_order = 1e-6 * np.eye(*likeness.shape)
    _, partners = linear_sum_assignment(likeness + in_order, maximize=True)
    return [int(partner) for partner in partners]
