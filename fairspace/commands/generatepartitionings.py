"""`fairspace generatepartitionings`."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from rasterio import features

from ..errors import InputError
from ..gridspec import check_counts, parse_grids
from ..io.partitionings import write_partitionings
from ..io.rasters import Raster
from ..io.vectors import grid_over, is_vector, read_layer
from ..options.data import PartitioningOptions
from ..progress import Progress
from ..publish import refuse_overwriting
from ..space.tiling import Tiling, equal_count_cells

HEXAGON_ROW = np.sqrt(3) / 2


@dataclass(frozen=True)
class _Area:
    shape: shapely.Geometry
    points: np.ndarray  # Features, or a lattice of valid pixels.
    crs: Any


def run(options: PartitioningOptions, progress: Progress) -> dict[str, Any]:
    refuse_overwriting(options.inputs(), [Path(options.out)])
    if options.shape == "equal-count" and (options.cell_size or options.shifts):
        raise InputError(
            "BlockCounts of equal count take --grids and --rotations, but no cell size and no shifts."
        )
    area = _read_area(options)
    shapely.prepare(area.shape)
    frames = []
    for name, cells in _partitionings(options, area):
        if options.clip:
            cut = ~shapely.contains(area.shape, cells)
            cells[cut] = shapely.intersection(cells[cut], area.shape)
            cells = cells[shapely.area(cells) > 0]
        # Extra vertices keep the lines in place in another CRS.
        cells = shapely.segmentize(cells, area.shape.envelope.length / 200)
        frames.append(
            gpd.GeoDataFrame(
                {"partitioning": name, "partition": np.arange(len(cells)) + 1}, geometry=cells, crs=area.crs
            )
        )
        check_counts("These options", len(frames), sum(map(len, frames)))
    if not frames:
        raise InputError("--grids names no grid. Give rows x columns, or a cell size.")
    return write_partitionings(Path(options.out), pd.concat(frames, ignore_index=True))


def _partitionings(options: PartitioningOptions, area: _Area) -> Iterator[tuple[str, np.ndarray]]:
    hexagons, rng = options.shape == "hexagon", np.random.default_rng(options.seed)
    west, south, east, north = area.shape.bounds
    angles = np.arange(options.rotations + 1) * (60 if hexagons else 90) / (options.rotations + 1)
    grids = sorted(parse_grids(options.grids), key=lambda shape: -shape[0] * shape[1])
    if options.shape == "equal-count":
        for (rows, columns), angle in product(grids, angles):
            yield (
                f"{rows}x{columns} equal count{_turn(angle)}",
                equal_count_cells(area.points, area.shape, rows, columns, angle),
            )
        return
    sizes = {
        f"{rows}x{columns}": ((east - west) / columns, (north - south) / rows) for rows, columns in grids
    }
    if options.cell_size:
        size = options.cell_size / _metres_per_unit(area)
        sizes = {f"{options.cell_size:g} m": (size, size * (HEXAGON_ROW if hexagons else 1))}
    for name, (width, height) in sizes.items():
        tiling, name = Tiling(width, height, hexagons), name + " hexagons" * hexagons
        for angle in angles:
            yield name + _turn(angle), tiling.cover(area.shape, angle=angle)
        for number in range(1, options.shifts + 1):
            yield f"{name} shift {number}", tiling.cover(area.shape, tuple(rng.uniform(0.15, 0.85, 2)))


def _turn(angle: float) -> str:
    return f" turned {angle:.4g}" if angle else ""


def _metres_per_unit(area: _Area) -> float:
    return float(area.crs.axis_info[0].unit_conversion_factor) if area.crs else 1.0


def _read_area(options: PartitioningOptions) -> _Area:
    if is_vector(options.area):
        layer = read_layer(options.area).geometry
        layer = layer[~layer.is_empty]
        points = layer.representative_point()
    else:
        layer, points = _raster_area(options)
    if options.cell_size and layer.crs and _distorts(layer):
        utm = layer.estimate_utm_crs()
        layer, points = (
            layer.segmentize(shapely.length(layer.to_numpy()).max() / 100 or 1).to_crs(utm),
            points.to_crs(utm),
        )
    shapes = layer.to_numpy()
    shape = shapely.box(*layer.total_bounds)
    if options.clip:
        shape = (
            shapely.union_all(shapes)
            if shapely.area(shapes).all()
            else shapely.convex_hull(shapely.geometrycollections(shapes))
        )
    if not shape.area > 0:
        raise InputError(f"The study area {options.area} has no extent. Give a layer that covers an area.")
    return _Area(shape, shapely.get_coordinates(points.to_numpy()), layer.crs)


def _distorts(layer: gpd.GeoSeries) -> bool:
    """Whether a map unit is no fixed length on the ground, as with degrees and Web Mercator."""
    if layer.crs.is_geographic:
        return True
    grid = grid_over(layer)
    return bool(
        abs(grid.pixel_metres / (grid.transform.a * layer.crs.axis_info[0].unit_conversion_factor) - 1) > 0.02
    )


def _raster_area(options: PartitioningOptions) -> tuple[gpd.GeoSeries, gpd.GeoSeries]:
    """The raster's outline or, where the options need them, its valid pixels seen at a coarser size."""
    raster = Raster(options.area)
    grid, crs = raster.grid, raster.grid.crs
    if not options.clip and options.shape != "equal-count":
        return gpd.GeoSeries([grid.outline], crs=crs), gpd.GeoSeries([], crs=crs)
    coarse = grid.coarsen(-(-max(grid.shape) // 1024))
    raster.indexes = raster.indexes[:1]
    valid = ~np.isnan(raster.align(coarse).read(coarse.windows(1024)[0])[0])
    if not valid.any():
        raise InputError(f"The study area {options.area} has no valid pixel. Check its nodata value.")
    outlines = features.shapes(valid.astype(np.uint8), valid, transform=coarse.transform)
    shapes = [shapely.geometry.shape(outline) for outline, _ in outlines] if options.clip else [grid.outline]
    return gpd.GeoSeries(shapes, crs=crs), gpd.GeoSeries(
        [shapely.multipoints(np.column_stack(coarse.centres(*np.nonzero(valid))))], crs=crs
    )
