"""Options of the bias probe."""

from __future__ import annotations

from dataclasses import dataclass

from .maps import ClassifierOptions
from .spec import Kind, advanced, option


@dataclass(repr=False, eq=False)
class ProbeOptions(ClassifierOptions):
    """Train a deliberately biased model within an accuracy budget, and report which checks notice."""

    target: str = option(
        Kind.TEXT_OR_POLYGONS,
        "Target",
        "The partitioning to bias: a grid such as 4x4, or a layer of polygons.",
        "4x4",
    )
    partition: str | None = option(
        Kind.TEXT,
        "Partition",
        "The number or name of one partition of the target to harm. Without it, the probe widens the whole "
        "target's spread; a single polygon is its own partition.",
    )
    relabel: str | None = option(
        Kind.TEXT,
        "Steer a class",
        "FROM:TO, as codes or names: map the first as the second in the partition.",
    )
    hide: bool = option(Kind.FLAG, "Hide", "Keep looking fair on the zones and grids.", False)
    method: str = advanced(
        Kind.TEXT,
        "Method",
        "strongest plans the bias and teaches it. referee is the probes of He et al., and ascent their gradient "
        "ascent on one partition; reg and adl are their baselines.",
        "strongest",
        choices=("strongest", "referee", "ascent", "reg", "adl"),
    )
    split: str = advanced(
        Kind.CHOICE_OR_RASTER,
        "Split",
        "blocks holds out 40% of the area; random is a 20/20/60 split of pixels; or name a raster of 1 (train), "
        "2 (validation), 3 (test) and 0 (unused).",
        "blocks",
        choices=("blocks", "random"),
    )
    no_curve: bool = advanced(
        Kind.FLAG,
        "Skip the curve",
        "Do not repeat a hidden probe under 0, 1, 2 and 4 protected partitionings.",
        False,
    )
