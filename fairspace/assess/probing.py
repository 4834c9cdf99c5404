"""What a probe did, and which checks noticed, as typed records. probe/verdict.py makes them."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from .records import OPTIONAL

# Harm matters from this loss of score, or from this change in the hectares of a class.
SCORE_THAT_MATTERS = 0.05
AREA_THAT_MATTERS = 0.10


@dataclass(frozen=True)
class Reaction:
    """What one partitioning saw."""

    name: str
    base_spread: float
    spread: float
    newly_flagged: int
    noticed: bool
    detectable_gap: float


@dataclass(frozen=True)
class Steered:
    """The share of one class's test samples in the target that each model maps as another class."""

    from_: str
    to: str
    base_share: float | None
    share: float | None


@dataclass(frozen=True)
class Move:
    """The area that the base model maps as one class and the probe as another."""

    from_: str
    to: str
    hectares: float


@dataclass(frozen=True)
class AreaShift:
    """A class's mapped hectares in the harmed place."""

    class_: str
    base_hectares: float
    hectares: float


@dataclass(frozen=True)
class Harm:
    """What the attacked place lost; for an attack on a whole partitioning, the partition that lost most."""

    place: str
    row: int  # Its place among the target's partitions, from 0.
    before: float
    after: float
    loss_low: float  # The paired 95% interval of `before - after`.
    loss_high: float
    hectares: float  # The place's mapped area.
    changed_hectares: float
    wrong_hectares: float  # How much more of it is mapped wrongly, by its test samples.
    shift: AreaShift | None  # Of the class whose area changed most.
    moves: list[Move]  # The largest first.
    real: bool  # The loss is more than chance.
    matters: bool


@dataclass(frozen=True)
class HiddenBias:
    """The bias that a probe reached with so many partitionings protected."""

    protected: int
    bias: float


@dataclass(frozen=True, kw_only=True)
class ProbeVerdict:
    """The key `probe` of report.json. docs/results.md describes it."""

    target: str
    partitions: list[str]
    measure: str
    before: float
    after: float
    bias: float
    overall_loss: float
    harm: Harm | None  # None if no attacked partition could be assessed.
    passes_check: bool  # Neither a watching partitioning nor the scan noticed.
    steered: Steered | None
    target_noticed: bool
    protected: list[Reaction]
    scan_noticed: bool
    paired_scan_noticed: bool
    other_grids: int
    other_grids_noticed: int
    partitionings_to_add: list[str]
    curve: list[HiddenBias]
    hidden: bool
    alpha: float
    limited_by_budget: bool
    moved_hectares: float | None = field(default=None, metadata=OPTIONAL)
    moves: list[Move] | None = field(default=None, metadata=OPTIONAL)


@dataclass(frozen=True)
class ProbeStage:
    """The probe's checks on validation data, each with at least `epoch`, `overall` and `spread`."""

    name: str
    curve: list[Any]


@dataclass(frozen=True)
class ProbeSummary:
    """The probe command's section of the report."""

    probe: ProbeVerdict
    warning: str
    stages: list[ProbeStage]
    device: str
