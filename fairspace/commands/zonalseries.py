"""`fairspace zonalseries`."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import shapely
from exactextract import exact_extract
from exactextract.raster import NumPyRasterSource
from rasterio.transform import Affine
from rasterio.windows import Window
from scipy import sparse

from ..errors import InputError
from ..io.imagery import Imagery
from ..io.labels import ClassRaster
from ..io.tables import write_table
from ..io.vectors import field_of, shapes_on
from ..io.zones import read_polygons
from ..options.imagery import ZonalOptions
from ..parallel.windows import map_windows
from ..progress import Progress
from ..publish import refuse_overwriting, staged
from ..space.grid import PixelGrid

MOST_MASK_PIXELS_ACROSS = 8


@dataclass(frozen=True)
class _CropMask:
    """The share of each of the imagery's pixels that is crop, from a mask that may be finer."""

    raster: ClassRaster
    factor: int
    codes: list[int]

    @classmethod
    def open(cls, options: ZonalOptions, grid: PixelGrid) -> _CropMask | None:
        if not options.mask:
            return None
        ratio = grid.pixel_metres / ClassRaster(options.mask).grid.pixel_metres
        factor = int(np.clip(round(ratio), 1, MOST_MASK_PIXELS_ACROSS))
        finer = PixelGrid(
            grid.crs, grid.transform @ Affine.scale(1 / factor), grid.height * factor, grid.width * factor
        )
        raster = ClassRaster(options.mask, finer)
        names = filter(str.strip, (options.mask_classes or "").split(","))
        return cls(raster, factor, [raster.legend.find(name, "--mask-classes") for name in names])

    def shares(self, window: Window) -> np.ndarray:
        codes = self.raster.values(Window(*(self.factor * side for side in window.flatten())))
        if not self.codes and len(np.unique(codes[codes > 0])) > 1:
            raise InputError(
                f"The mask {self.raster.source} has several classes. Name the crop's with --mask-classes."
            )
        crop = np.isin(codes, self.codes) if self.codes else codes > 0
        return crop.reshape(window.height, self.factor, window.width, self.factor).mean((1, 3)).ravel()


@dataclass(frozen=True)
class _Summer:
    imagery: Imagery
    zones: shapely.STRtree
    mask: _CropMask | None

    def __call__(self, window: Window) -> tuple[np.ndarray, np.ndarray] | None:
        """The zones that reach the window, and their sums of values and of weights, by band."""
        grid = self.imagery.grid.crop(window)
        near = np.sort(self.zones.query(grid.outline, predicate="intersects"))
        if not len(near):
            return None
        # In pixel coordinates, where every raster is north up, with rows counted from the top.
        to_pixels = Affine.scale(1, -1) @ ~grid.transform
        shapes = shapely.transform(
            self.zones.geometries[near], lambda xy: np.column_stack(to_pixels @ tuple(xy.T))
        )
        blank = NumPyRasterSource(np.zeros(grid.shape, np.uint8), 0, -grid.height, grid.width, 0)
        covered = exact_extract(
            blank,
            [{"type": "Feature", "geometry": shape.__geo_interface__} for shape in shapes],
            ["cell_id", "coverage"],
            output="pandas",
        )
        pixels, weights = (
            np.concatenate(covered["cell_id"]),
            np.concatenate(covered["coverage"]).astype(float),
        )
        weights *= self.mask.shares(window)[pixels] if self.mask else 1
        starts = np.cumsum([0, *map(len, covered["cell_id"])])
        matrix = sparse.csr_array((weights, pixels, starts), shape=(len(near), grid.height * grid.width))
        values = self.imagery.read_observed(window).reshape(len(self.imagery.bands), -1)
        return near, np.array([[matrix @ np.nan_to_num(band), matrix @ (band == band)] for band in values]).T


def run(options: ZonalOptions, progress: Progress) -> dict[str, Any]:
    path = Path(options.out)
    refuse_overwriting(options.inputs(), [path])
    imagery, zones = (
        Imagery(options.image, options.dates, keep_single_date=True),
        read_polygons(options.zones),
    )
    if undated := [band.name for band in imagery.bands if band.day is None]:
        raise InputError(
            f"The band {undated[0]} has no date. Put dates in the bands' or files' names, or give --dates."
        )
    ids = field_of(zones, options.id_field, options.zones)
    if ids.isna().any():
        raise InputError(
            f"{ids.isna().sum()} zone(s) of {options.zones} have no {ids.name}. Give each an identifier."
        )
    summer = _Summer(
        imagery,
        shapely.STRtree(shapes_on(zones, imagery.grid, options.zones)),
        _CropMask.open(options, imagery.grid),
    )
    # Features that share an identifier are parts of one zone, and passes on one day are one observation.
    zone, names = pd.factorize(ids)
    sums = np.zeros((len(names), 2, len(imagery.bands)))
    size = min(imagery.window_size, 2048 // summer.mask.factor if summer.mask else 512)
    for _, found in map_windows(summer, imagery.grid.windows(size), progress.part(0, 1, "Averaging")):
        if found:
            np.add.at(sums, zone[found[0]], found[1])
    empty = ~sums[:, 1].any(1)
    if empty.all():
        raise InputError(
            f"No zone of {options.zones} has a valid{' crop' * bool(options.mask)} pixel. Check the CRSs and the area."
        )
    if empty.any():
        progress.say(f"{empty.sum()} zone(s) have no valid pixel: {', '.join(map(str, names[empty][:20]))}.")
    columns = pd.MultiIndex.from_tuples(
        [(str(band.day), band.name) for band in imagery.bands], names=["date", None]
    )
    totals, weights = (
        pd.DataFrame(part, pd.Index(names[~empty], name=ids.name), columns)
        .T.groupby(level=[0, 1], sort=False)
        .sum()
        .T
        for part in sums[~empty].transpose(1, 0, 2)
    )
    table = (totals / weights).stack(0, future_stack=True).sort_index().reset_index()
    with staged(path.parent) as folder:
        write_table(folder / path.name, table)
    return {"summary": f"Wrote {len(table):,} rows for {(~empty).sum():,} zones.", "rows": len(table)}
