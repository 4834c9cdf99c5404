"""The grid of a stack."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from datetime import date

from rasterio.windows import Window, intersect, intersection, union

from ...bands import Band
from ...errors import InputError
from ...space.grid import PixelGrid
from ...space.placement import Placement
from ..rasters.raster import Raster
from .sources import Tiles

MOST_PIXELS = 2 * 10**10
# Pixel sizes within this ratio count as the same, so that the first file keeps its grid.
SAME_SIZE = 1.05


def stack_grid(bands: Sequence[Band], tiles_of: Sequence[Tiles], whole: bool) -> PixelGrid:
    """The finest file's pixels, over the area where every variable has some date or, if `whole`, any has."""
    rasters_of: dict[str, dict[Raster, None]] = defaultdict(dict)
    for band, tiles in zip(bands, tiles_of):
        rasters_of[band.key].update(dict.fromkeys(tile.raster for tile in tiles))
    variables = [list(rasters) for rasters in rasters_of.values()]
    frame = _frame(variables)
    every_raster = dict.fromkeys(raster for rasters in variables for raster in rasters)
    footprints = {raster: raster.align(frame).footprint(frame) for raster in every_raster}
    area = Window(0, 0, frame.width, frame.height)
    for rasters in variables:
        reached = [footprints[raster] for raster in rasters if footprints[raster]]
        if not reached or not intersect(area, union(*reached)):
            raise _apart(rasters[0])
        if not whole:
            area = intersection(area, union(*reached))
    if not whole:
        _refuse_stray_dates(bands, tiles_of, footprints)
    grid = frame.crop(area)
    if grid.height * grid.width > max(MOST_PIXELS, *(_pixels(raster) for raster in footprints)):
        raise InputError(
            f"The image files would make a mosaic of {grid.width:,} x {grid.height:,} pixels. Give neighbouring "
            "tiles, and check their CRSs."
        )
    return grid


def _frame(variables: list[list[Raster]]) -> PixelGrid:
    """The finest lattice, over all the tiles and dates of the variables that are as fine."""
    grids = dict.fromkeys(raster.own_grid for rasters in variables for raster in rasters)
    sizes = {grid: grid.pixel_metres for grid in grids}
    limit = SAME_SIZE * min(sizes.values())
    lattice = next(grid for grid in grids if sizes[grid] <= limit)
    fine: set[PixelGrid] = set()
    for rasters in variables:
        own = {raster.own_grid for raster in rasters}
        if any(grid.crs == lattice.crs and sizes[grid] <= limit for grid in own):
            fine |= own
    return lattice.crop(union(*(Placement(grid, lattice).extent() for grid in fine)))


def _refuse_stray_dates(
    bands: Sequence[Band], tiles_of: Sequence[Tiles], footprints: dict[Raster, Window | None]
) -> None:
    """A date that meets no other date's ground is a file of another place."""
    rasters_on: dict[date, set[Raster]] = defaultdict(set)
    for band, tiles in zip(bands, tiles_of):
        if band.day:
            rasters_on[band.day].update(tile.raster for tile in tiles)
    areas = {}
    for day, rasters in rasters_on.items():
        reached = [footprints[raster] for raster in rasters if footprints[raster]]
        if reached:
            areas[day] = union(*reached)
    for day, area in areas.items():
        if len(areas) > 1 and not any(intersect(area, areas[other]) for other in areas if other != day):
            raise _apart(min(rasters_on[day], key=lambda raster: raster.path))


def _apart(raster: Raster) -> InputError:
    return InputError(
        f"{raster.path} has no area in common with the other image files. Check its CRS. Tiles are mosaicked "
        "only if they have the same bands and dates."
    )


def _pixels(raster: Raster) -> int:
    return raster.own_grid.height * raster.own_grid.width
