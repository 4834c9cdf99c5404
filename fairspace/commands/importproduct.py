"""`fairspace importproduct`."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import shapely
from rasterio.transform import Affine
from rasterio.warp import transform_bounds
from rasterio.windows import Window, intersect

from ..bands import Band
from ..errors import InputError
from ..fairness.overlay import OUTSIDE
from ..io.geotiff import create
from ..io.imagery import MOST_BANDS
from ..io.products import modis, sentinel
from ..io.products.granule import Granule, GranuleReader
from ..io.products.listing import list_files
from ..io.rasters import Raster
from ..io.vectors import shapes_on
from ..io.zones import read_polygons
from ..options.imagery import ImportOptions
from ..parallel.windows import map_windows
from ..progress import Progress
from ..publish import refuse_overwriting, staged
from ..space.grid import PixelGrid
from ..space.partitionings import burn_shapes

SENTINEL_METRES = 20
MOST_PIXELS = 2 * 10**10


@dataclass(frozen=True)
class _Pass:
    """Output bands that are made together: one date's bands, or one band's median. So few files are open at once."""

    names: list[str]
    dates: list[list[Granule]]
    indexes: list[int]


def run(options: ImportOptions, progress: Progress) -> dict[str, Any]:
    path = Path(options.out)
    granules, names, metres = _find_granules(options)
    refuse_overwriting([file.path for granule in granules for file in granule.bands.values()], [path])
    grid, area = _output_grid(granules, metres, options)
    if unmasked := [one.name for one in granules if one.flags is None and not options.keep_clouds]:
        progress.say(f"Clouds stay in {', '.join(unmasked[:5])}: that product has no raster of cloud flags.")
    days = sorted({granule.day for granule in granules})
    by_day = [[granule for granule in granules if granule.day == day] for day in days]
    if options.composite == "median" and len(days) > 1:
        bands = [Band(name) for name in names]
        passes = [_Pass([name], by_day, [index]) for index, name in enumerate(names, 1)]
    else:
        bands = [Band(name, day if len(days) > 1 else None) for day in days for name in names]
        passes = [
            _Pass(names, [one], [n * len(names) + i + 1 for i in range(len(names))])
            for n, one in enumerate(by_day)
        ]
    if len(bands) > MOST_BANDS:
        raise InputError(
            f"These products make {len(bands):,} bands, and the limit is {MOST_BANDS:,}. Use fewer dates, or a median."
        )

    clear = 0
    with (
        staged(path.parent) as folder,
        create(folder / path.name, grid, np.float32, np.nan, len(bands)) as output,
    ):
        output.descriptions = [str(band) for band in bands]
        output.update_tags(**{"FAIRSPACE_DATE": str(days[0])} if len(days) == 1 else {})
        for one, part in progress.part(0, 1, "Importing").each(passes):
            readers = [
                [(GranuleReader(g, one.names, grid), _footprint(g, grid)) for g in day] for day in one.dates
            ]
            for window, values in map_windows(
                partial(_read, readers, len(one.names), grid, area), grid.windows(512), part
            ):
                output.write(values, one.indexes, window=window)
                clear += int(np.count_nonzero(values == values))
        if not clear:
            raise InputError(
                f"Every pixel of {granules[0].name} here is cloud or fill. Choose other dates, or --keep-clouds."
            )
    share = clear / (len(bands) * grid.height * grid.width)
    summary = (
        f"Imported {len(names)} bands on {len(days)} date(s) as reflectance: {grid.width} x {grid.height} pixels, "
        f"{share:.0%} of them clear."
    )
    return {"summary": summary, "bands": len(bands), "clear_share": share}


def _read(
    readers: Sequence[Sequence[tuple[GranuleReader, Window | None]]],
    count: int,
    grid: PixelGrid,
    area: np.ndarray | None,
    window: Window,
) -> np.ndarray:
    """Each date's tiles mosaicked, the first clear value winning; then the median over the dates."""
    dates = np.full((len(readers), count, window.height, window.width), np.nan, np.float32)
    inside = (
        np.True_
        if area is None
        else burn_shapes(area, np.zeros(len(area), int), grid.crop(window)) != OUTSIDE
    )
    for mosaic, tiles in zip(dates, readers if inside.any() else ()):
        for reader, footprint in tiles:
            if footprint and intersect(window, footprint):
                np.copyto(mosaic, reader.read(window), where=np.isnan(mosaic) & inside)
    if len(dates) == 1:
        return dates[0]
    # Sorting puts NaN last, and is many times faster than numpy's nanmedian.
    dates.sort(0)
    clear = (dates == dates).sum(0, keepdims=True)
    return (
        np.take_along_axis(dates, (clear - 1).clip(0) // 2, 0) + np.take_along_axis(dates, clear // 2, 0)
    )[0] / 2


def _find_granules(options: ImportOptions) -> tuple[list[Granule], list[str], float | None]:
    """With the bands to import, and the pixel size wanted if it is not the files' own."""
    files, beside = (
        [path for source in options.product for path in list_files(source)[part]] for part in range(2)
    )
    of_modis = sorted({path for path in files if modis.is_modis(path)})
    of_sentinel = sorted({path for path in files if sentinel.is_sentinel(path)} - set(of_modis))
    if bool(of_modis) == bool(of_sentinel):
        found = (
            "both Sentinel-2 and MODIS files" if of_modis else "no Sentinel-2 or MODIS (MOD09, MOD13) band"
        )
        raise InputError(
            f"Found {found} in {', '.join(options.product[:3])}. Give products of one kind, under their own names."
        )
    known = {
        Band(name).key: name
        for name in ((*modis.REFLECTANCES, *modis.INDICES) if of_modis else sentinel.ALL_BANDS)
    }
    asked = [word for word in re.split(r"[,;\s]+", options.bands or "") if word]
    if unknown := [word for word in asked if Band(word).key not in known]:
        raise InputError(f"--bands names {unknown[0]!r}. Choose from {', '.join(known.values())}.")
    bands = list(dict.fromkeys(known[Band(word).key] for word in asked)) or None
    if of_modis:
        return *modis.read_granules(of_modis, bands, not options.keep_clouds), options.resolution
    metres = options.resolution or SENTINEL_METRES
    return *sentinel.read_granules(
        of_sentinel, beside, bands, metres, not options.keep_clouds, options.offset
    ), metres


def _footprint(granule: Granule, grid: PixelGrid) -> Window | None:
    return Raster(next(iter(granule.bands.values())).path).footprint(grid)


def _output_grid(
    granules: list[Granule], metres: float | None, options: ImportOptions
) -> tuple[PixelGrid, np.ndarray | None]:
    """The first tile's lattice, over all the tiles or the part of them in the area; and the area's shapes."""
    first = min(
        (Raster(file.path).grid for file in granules[0].bands.values()), key=lambda grid: grid.transform.a
    )
    own = first.pixel_metres if first.crs and first.crs.is_geographic else first.transform.a
    factor = 1 if metres is None else metres / own if options.resolution else max(metres / own, 1)
    lattice = first.transform @ Affine.scale(factor)
    tiles = [Raster(next(iter(granule.bands.values())).path).grid for granule in granules]
    extent = shapely.union_all(
        [shapely.box(*transform_bounds(one.crs, first.crs, *one.outline.bounds)) for one in tiles]
    )

    def over(shape: shapely.Geometry) -> PixelGrid:
        columns, rows = ~lattice @ tuple(np.reshape(shape.bounds, (2, 2)).T)
        left, top = (int(np.floor(at.min() + 1e-3)) for at in (columns, rows))
        right, bottom = (int(np.ceil(at.max() - 1e-3)) for at in (columns, rows))
        return PixelGrid(first.crs, lattice, 0, 0).crop(
            Window(left, top, max(right - left, 1), max(bottom - top, 1))
        )

    grid, area = over(extent), None
    if options.area:
        area = shapes_on(read_polygons(options.area), grid, options.area)
        extent = shapely.intersection(extent, shapely.union_all(area))
        if not extent.area:
            raise InputError(
                f"The area {options.area} does not overlap {granules[0].name}. Check its CRS, and the tiles."
            )
        grid = over(extent)
    if grid.height * grid.width > MOST_PIXELS:
        raise InputError(
            f"The mosaic would be {grid.width:,} x {grid.height:,} pixels. Give neighbouring "
            "tiles, "
            "an area or a coarser resolution."
        )
    return grid, area
