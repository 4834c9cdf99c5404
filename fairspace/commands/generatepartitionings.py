"""`fairspace generatepartitionings`."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..gridspec import parse_grids
from ..io.partitionings import check_destination, write_partitionings
from ..io.studyarea import read_study_area
from ..options.data import PartitioningOptions
from ..progress import Progress
from ..space import cells


def run(options: PartitioningOptions, progress: Progress) -> dict[str, Any]:
    out = Path(options.out)
    check_destination(out, options.inputs())
    equal_count = options.shape == "equal-count"
    if equal_count and (options.cell_size or options.shifts):
        raise InputError("Cells of equal count take --grids and --rotations, but no cell size and no shifts.")
    if options.cell_size and options.grids != PartitioningOptions.grids:
        progress.say(f"--cell-size takes the place of --grids {options.grids}.")
    area = read_study_area(
        options.area,
        clip=options.clip,
        with_points=equal_count,
        in_metres=bool(options.cell_size),
    )
    layer = cells.layer_of(_partitionings(options, area), area, clip=options.clip)
    return asdict(write_partitionings(out, layer))


def _partitionings(options: PartitioningOptions, area: cells.StudyArea) -> Iterator[cells.NamedCells]:
    grids = parse_grids(options.grids)
    if options.shape == "equal-count":
        return cells.equal_count_copies(area, grids, rotations=options.rotations)
    hexagons = options.shape == "hexagon"
    if options.cell_size:
        tilings = cells.tiling_of_size(area, options.cell_size, hexagons=hexagons)
    else:
        tilings = cells.tilings_of_grids(area, grids, hexagons=hexagons)
    return cells.tiled_copies(
        area, tilings, rotations=options.rotations, shifts=options.shifts, seed=options.seed
    )
