"""Generate partitionings."""

from __future__ import annotations

from ..plugin.results.looks import Outlines
from ..plugin.running.outputs import Output
from .command import CommandAlgorithm

PARTITIONINGS = Output(
    "OUTPUT",
    label="Partitionings",
    help="One layer that holds them all. Give it to any tool as its zones.",
    file="partitionings.gpkg",
    layer="partitionings",
    style=Outlines(),
)
COUNTS = {"partitionings": "Number of partitionings", "partitions": "Number of partitions"}


class GeneratePartitionings(CommandAlgorithm):
    """Makes grids, hexagons or cells of equal sample count over a study area.

    Whether a map looks fair can depend on where the lines fall, so add shifted and rotated copies. All come
    in one layer, told apart by its field "partitioning".
    """

    TITLE = "Generate partitionings"
    GROUP = "data"
    ICON = "partition"
    TAGS = "grid,hexagon,zones,tessellation,maup"
    FIRST = ("area",)
    OUTPUTS = (PARTITIONINGS,)
    NUMBERS = COUNTS
