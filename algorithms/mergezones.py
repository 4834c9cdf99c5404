"""Merge zones into regions."""

from __future__ import annotations

from .command import CommandAlgorithm
from .generatepartitionings import COUNTS, PARTITIONINGS


class MergeZones(CommandAlgorithm):
    """Merges neighbouring zones into contiguous regions of like size.

    Use it where single zones hold too few samples to be assessed. Each variant is another merger, and a
    partitioning of its own. An island joins the nearest zone.
    """

    TITLE = "Merge zones into regions"
    GROUP = "data"
    ICON = "partition"
    TAGS = "regionalisation,dissolve,counties,aggregate"
    FIRST = ("zones",)
    OUTPUTS = (PARTITIONINGS,)
    NUMBERS = COUNTS
