"""The partitionings of a run."""

from __future__ import annotations

from dataclasses import dataclass

from rasterio.windows import Window

from ..errors import InputError
from ..gridspec import check_counts, is_automatic, parse_grids
from ..io.zones import with_distinct_names
from ..space.grid import PixelGrid
from ..space.partitionings import UNSEEN_GRIDS, GridPartitioning, Partitioning, default_grids


@dataclass(frozen=True)
class PartitioningSet:
    """The first partitioning is the main one: the user's zones, or else the finest grid."""

    reported: list[Partitioning]
    unseen: list[Partitioning]  # Scored, but kept from training.
    with_areas: int  # Class areas are given for so many of the first.

    @classmethod
    def of(
        cls,
        zones: list[Partitioning],
        spec: str,
        grid: PixelGrid,
        box: Window,
        test_units: int,
        unseen: bool = False,
    ) -> PartitioningSet:
        def fitting(shapes: list[tuple[int, int]]) -> list[tuple[int, int]]:
            return [
                (rows, columns) for rows, columns in shapes if rows <= box.height and columns <= box.width
            ]

        shapes = fitting(default_grids(test_units)) if is_automatic(spec) else parse_grids(spec)
        finest_first = sorted(shapes, key=lambda shape: (-shape[0] * shape[1], shape))
        reported = with_distinct_names(
            [*zones, *(GridPartitioning.over(grid, box, *one) for one in finest_first)]
        )
        if not reported:
            raise InputError("There is no partitioning to score. Give --zones or --grids.")
        check_counts("The zones and grids", len(reported), sum(map(len, reported)))
        held_back = fitting([shape for shape in UNSEEN_GRIDS if shape not in shapes]) if unseen else []
        return cls(
            reported, [GridPartitioning.over(grid, box, *one) for one in held_back], min(len(zones), 5) or 1
        )

    @property
    def everything(self) -> list[Partitioning]:
        return self.reported + self.unseen
