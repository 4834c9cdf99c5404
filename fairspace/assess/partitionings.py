"""The partitionings of a run."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import takewhile

from rasterio.windows import Window

from ..errors import InputError
from ..gridspec import check_counts, is_automatic, parse_grids
from ..io.zones import with_distinct_names
from ..space.grid import PixelGrid
from ..space.partitionings import UNSEEN_GRIDS, GridPartitioning, Partitioning, default_grids

MOST_WITH_AREAS = 5
Shape = tuple[int, int]  # A grid's rows and columns.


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
        """The zones, then the grids that `spec` names over the labelled `box`, the finest first."""
        shapes = _fitting(default_grids(test_units), box) if is_automatic(spec) else parse_grids(spec)
        finest_first = sorted(shapes, key=lambda shape: (-shape[0] * shape[1], shape))
        grids = [GridPartitioning.over(grid, box, *shape) for shape in finest_first]
        reported = with_distinct_names([*zones, *grids])
        if not reported:
            raise InputError("There is no partitioning to score. Give --zones or --grids.")
        check_counts("The zones and grids", len(reported), sum(map(len, reported)))
        held_back = [shape for shape in _fitting(UNSEEN_GRIDS, box) if unseen and shape not in shapes]
        return cls(
            reported=reported,
            unseen=[GridPartitioning.over(grid, box, *shape) for shape in held_back],
            with_areas=min(len(zones), MOST_WITH_AREAS) or 1,
        )

    @property
    def main(self) -> Partitioning:
        return self.reported[0]

    @property
    def zone_layers(self) -> int:
        """How many of the first are the user's own polygons."""
        return len(list(takewhile(lambda one: not isinstance(one, GridPartitioning), self.reported)))

    @property
    def everything(self) -> list[Partitioning]:
        return self.reported + self.unseen


def _fitting(shapes: Iterable[Shape], box: Window) -> list[Shape]:
    return [(rows, columns) for rows, columns in shapes if rows <= box.height and columns <= box.width]
