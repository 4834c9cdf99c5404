"""Options of every command that scores a map."""

from __future__ import annotations

from dataclasses import dataclass

from .labels import LabelOptions
from .shared import SeedOptions
from .spec import Kind, advanced, option


@dataclass(repr=False, eq=False)
class AssessmentOptions(LabelOptions, SeedOptions):
    """For commands that score a map against labels, partition by partition."""

    zones: tuple[str, ...] = option(
        Kind.POLYGONS,
        "Zones",
        "Polygons to score, such as counties. A layer with a `partitioning` field holds several partitionings.",
        many=True,
    )
    grids: str = option(
        Kind.TEXT,
        "Grids",
        "Grids over the labelled area, as rows x columns: 4x4, a list such as 2x2,1x5, up-to-5x5, or none. "
        "auto is up-to-5x5, or coarser where labels are few.",
        "auto",
    )
    score: str = advanced(
        Kind.TEXT,
        "Score",
        "f1 (weighted by support), macro-f1, accuracy, or one class's F1 as f1:CLASS.",
        "f1",
    )
    out: str = option(Kind.OUTPUT, "Output folder", "The folder for the results.", required=True)
