"""The opening of a report: what to conclude and what to do next."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from ...assess.probing import ProbeSummary
from ...assess.results import Results
from . import places, probe, training
from .phrases import figure

ALL_IS_WELL = "No place needs attention on this evidence."
COLUMNS = ("overall", "worst", "spread", "noise_floor", "p_value")


@dataclass(frozen=True)
class Names:
    """What the model under test and its base are called."""

    model: str
    base: str


@dataclass(frozen=True)
class Opening:
    """The first conclusion is the answer."""

    conclusions: list[str]
    next_steps: list[str]

    @classmethod
    def of(cls, command: str, results: Results, section: Any) -> Opening:
        if isinstance(section, ProbeSummary):
            return cls(
                probe.conclusions(section.probe, results.findings.score), probe.next_steps(section.probe)
            )
        conclusions = [
            *places.evenness(results),
            places.overall_and_range(results),
            *places.explanations(results),
            *places.elsewhere(results),
        ]
        if command == "train":
            conclusions += training.conclusions(results, section)
        remedies = places.remedies(results, is_own_model=command != "audit")
        if not remedies and results.assessed and not places.is_uneven(results):
            remedies = [ALL_IS_WELL]
        return cls(conclusions, remedies + places.better_inputs(results))

    @property
    def finding(self) -> str:
        return " ".join(self.conclusions)


def summary(opening: Opening, results: Results, names: Names) -> str:
    """For a terminal or a log: the main partitioning's figures as a small table, then the opening."""
    main = results.findings.zones
    rows = [(names.base, main.base), (names.model, main)]
    title = f"{results.findings.score}, by {main.name}"
    width = max(len(title), len(names.base), len(names.model))
    lines = [title.ljust(width) + "".join(f"{column.replace('_', ' '):>13}" for column in COLUMNS)]
    lines += [
        name.ljust(width) + "".join(f"{figure(getattr(row, column)):>13}" for column in COLUMNS)
        for name, row in rows
        if row
    ]
    return "\n".join([*lines, "", " ".join([opening.finding, *opening.next_steps])])
