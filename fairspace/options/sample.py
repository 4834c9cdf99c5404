"""Options of drawing a reference sample."""

from __future__ import annotations

from dataclasses import dataclass

from .shared import SeedOptions
from .spec import Kind, advanced, option

MOST_POINTS = 1_000_000


@dataclass(repr=False, eq=False)
class SampleOptions(SeedOptions):
    """Draw a probability sample of points to label, stratified by zone and map class."""

    map: str = option(Kind.RASTER, "Map", "The classified raster that is to be checked.", required=True)
    zones: str | None = option(
        Kind.POLYGONS,
        "Zones",
        "Polygons that each need a verdict, such as counties. They get equally many points, and what lies "
        "outside them gets none.",
    )
    size: int | None = option(
        Kind.INTEGER,
        "Number of points",
        "How many points to draw. In a later round, by default what the undecided zones need.",
        limits=(1, MOST_POINTS),
    )
    margin: float | None = option(
        Kind.NUMBER,
        "Wanted margin",
        "Instead of a number of points: half the width of each zone's interval, such as 0.05.",
        limits=(0.002, 0.5),
    )
    plan: bool = option(
        Kind.FLAG, "Only plan", "Say how many points give what precision, and write nothing.", False
    )
    previous: str | None = option(
        Kind.LABELS,
        "Earlier round",
        "A labelled sample of the same map and zones. The output holds its points and the new ones.",
    )
    threshold: float | None = option(
        Kind.NUMBER,
        "Threshold",
        "With an earlier round: add points only where the verdict at this score is undecided.",
        limits=(0, 1),
    )
    expected: float = advanced(
        Kind.NUMBER,
        "Expected score",
        "The score that the margins are planned for. 0.5 gives the widest.",
        0.7,
        limits=(0.01, 0.99),
    )
    legend: str | None = advanced(
        Kind.FILE,
        "Class names and colours",
        "A table with the columns code, name and colour, for labelling. It may add classes that the map lacks.",
    )
    score: str = advanced(
        Kind.TEXT, "Score", "With a threshold: the score that the verdicts rest on, as in the audit.", "f1"
    )
    ignore: str | None = advanced(
        Kind.TEXT, "Classes to ignore", "With a threshold: the classes that the audit ignores."
    )
    merge: str | None = advanced(
        Kind.TEXT, "Classes to merge", "With a threshold: the classes that the audit merges."
    )
    out: str | None = option(Kind.OUTPUT, "Sample", "The GeoPackage to write. A plan needs none.")
