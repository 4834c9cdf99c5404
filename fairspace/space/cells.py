"""Sets of partitionings over a study area: of several sizes, with shifted and rotated copies."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import product

import geopandas as gpd
import numpy as np
import pandas as pd
import pyproj
import shapely

from ..errors import InputError
from ..gridspec import check_counts
from .tiling import Tiling, equal_count_cells

HEXAGON_ROW = np.sqrt(3) / 2  # The distance between rows, over that between neighbours.
Grids = list[tuple[int, int]]
NamedCells = tuple[str, np.ndarray]


@dataclass(frozen=True)
class StudyArea:
    """What is to be partitioned."""

    outline: shapely.Geometry
    points: np.ndarray  # Its features, or a lattice of its valid pixels.
    crs: pyproj.CRS | None

    @property
    def metres_per_unit(self) -> float:
        return float(self.crs.axis_info[0].unit_conversion_factor) if self.crs else 1.0


def tilings_of_grids(area: StudyArea, grids: Grids, hexagons: bool) -> dict[str, Tiling]:
    west, south, east, north = area.outline.bounds
    return {
        f"{rows}x{columns}": Tiling((east - west) / columns, (north - south) / rows, hexagons)
        for rows, columns in _finest_first(grids)
    }


def tiling_of_size(area: StudyArea, metres: float, hexagons: bool) -> dict[str, Tiling]:
    width = metres / area.metres_per_unit
    height = width * HEXAGON_ROW if hexagons else width
    return {f"{metres:g} m": Tiling(width, height, hexagons)}


def tiled_copies(
    area: StudyArea, tilings: dict[str, Tiling], rotations: int, shifts: int, seed: int
) -> Iterator[NamedCells]:
    rng = np.random.default_rng(seed)
    for size, tiling in tilings.items():
        name = f"{size} hexagons" if tiling.hexagons else size
        for angle in _angles(rotations, symmetry=60 if tiling.hexagons else 90):
            yield _turned(name, angle), tiling.cover(area.outline, angle=angle)
        for number in range(1, shifts + 1):
            across, down = rng.uniform(0.15, 0.85, 2)
            yield f"{name} shift {number}", tiling.cover(area.outline, shift=(across, down))


def equal_count_copies(area: StudyArea, grids: Grids, rotations: int) -> Iterator[NamedCells]:
    for (rows, columns), angle in product(_finest_first(grids), _angles(rotations, symmetry=90)):
        cells = equal_count_cells(area.points, area.outline, rows=rows, columns=columns, angle=angle)
        yield _turned(f"{rows}x{columns} equal count", angle), cells


def layer_of(partitionings: Iterable[NamedCells], area: StudyArea, clip: bool) -> gpd.GeoDataFrame:
    """All the partitionings as one layer. The limits are checked as it grows."""
    frames = []
    partitions = 0
    for name, cells in partitionings:
        if clip:
            cells = _clipped(cells, area.outline)
        # Extra vertices keep the lines in place in another CRS.
        cells = shapely.segmentize(cells, area.outline.envelope.length / 200)
        fields = {"partitioning": name, "partition": np.arange(len(cells)) + 1}
        frames.append(gpd.GeoDataFrame(fields, geometry=cells, crs=area.crs))
        partitions += len(cells)
        check_counts("These options", partitionings=len(frames), partitions=partitions)
    if not frames:
        raise InputError("--grids names no grid. Give rows x columns, or a cell size.")
    return pd.concat(frames, ignore_index=True)


def _clipped(cells: np.ndarray, outline: shapely.Geometry) -> np.ndarray:
    clipped = cells.copy()
    on_edge = ~shapely.contains(outline, cells)
    clipped[on_edge] = shapely.intersection(cells[on_edge], outline)
    kept: np.ndarray = clipped[shapely.area(clipped) > 0]
    return kept


def _finest_first(grids: Grids) -> Grids:
    return sorted(grids, key=lambda grid: -grid[0] * grid[1])


def _angles(rotations: int, symmetry: float) -> np.ndarray:
    """Evenly spaced, up to the turn that brings the cells back onto themselves."""
    return np.arange(rotations + 1) * symmetry / (rotations + 1)


def _turned(name: str, angle: float) -> str:
    return f"{name} turned {angle:.4g}" if angle else name
