"""Options of suggesting where to label next."""

from __future__ import annotations

from dataclasses import dataclass

from .imagery import MatchingOptions
from .labels import TrainingLabelOptions
from .shared import DeviceOptions, ImageryOptions, SeedOptions
from .spec import Kind, option

MOST_POINTS = 20_000


@dataclass(repr=False, eq=False)
class SuggestOptions(SeedOptions, DeviceOptions, MatchingOptions, TrainingLabelOptions, ImageryOptions):
    """Suggest where to label next, so that a model's weak places gain most."""

    model: str = option(
        Kind.FILE, "Model", "The model file that train wrote from these labels.", required=True
    )
    zones: str | None = option(
        Kind.POLYGONS,
        "Zones",
        "Polygons whose weakest should gain, such as counties. What lies outside them gets no points. By default "
        "the cells of a grid.",
    )
    count: int = option(
        Kind.INTEGER,
        "Number of points",
        "How many points to suggest.",
        required=True,
        limits=(1, MOST_POINTS),
    )
    out: str = option(Kind.OUTPUT, "Points to label", "The GeoPackage to write.", required=True)
