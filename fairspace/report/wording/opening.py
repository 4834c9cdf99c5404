"""The opening of a report: what to conclude and what to do next."""

from __future__ import annotations

from dataclasses import dataclass

from ...assess.forecast import ForecastSummary
from ...assess.headline import Headline
from ...assess.probing import ProbeSummary
from ...assess.results import Results
from ...assess.training import TrainingSummary
from . import comparison, forecast, places, probe, remedies, training, verdicts
from .phrases import figure, known

ALL_IS_WELL = "No place needs attention on this evidence."
BULLETIN = "The forecast itself, with its maps and totals, is in bulletin.html."
TRENDS = {"trend": "each zone's trend", "pooled_trend": "the pooled trend"}  # A yield run's other tallies.
Section = TrainingSummary | ProbeSummary | ForecastSummary  # What a command adds. An audit adds nothing.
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
    def of(cls, results: Results, section: Section | None) -> Opening:
        findings = results.findings
        if isinstance(section, ProbeSummary):
            return cls(probe.conclusions(section.probe, findings.score), probe.next_steps(section.probe))
        if isinstance(section, ForecastSummary):
            return cls(
                _on_forecast(results, section),
                [*remedies.for_weak_places(results, is_own_model=True), BULLETIN],
            )
        judged = findings.signoff.threshold is not None
        conclusions = _on_verdicts(results) if judged else _on_evenness(results)
        if isinstance(section, TrainingSummary):
            conclusions += training.conclusions(results, section)
        elif findings.comparison:
            conclusions += comparison.conclusions(results, findings.comparison)
        steps = verdicts.next_steps(results) if judged else []
        steps += remedies.for_weak_places(results, is_own_model=section is not None)
        if not steps and not places.is_blunt(results):
            steps.append(ALL_IS_WELL)
        return cls(conclusions, steps + remedies.better_inputs(results, ask_for_labels=not judged))

    @property
    def finding(self) -> str:
        return " ".join(self.conclusions)


def _on_evenness(results: Results) -> list[str]:
    return [
        *places.evenness(results),
        places.overall_and_range(results),
        *places.explanations(results, most=2),
        *places.elsewhere(results),
        *places.not_assessed(results, lacking="labels"),
    ]


def _on_forecast(results: Results, section: ForecastSummary) -> list[str]:
    """Whether the model beats the trend comes first."""
    is_testable = known(results.findings.zones.p_value)
    return [
        *forecast.conclusions(section),
        *(places.evenness(results) if is_testable else []),
        places.overall_and_range(results),
        *places.elsewhere(results),
        *places.not_assessed(results, lacking="yields"),
    ]


def _on_verdicts(results: Results) -> list[str]:
    """Evenness is another question, and comes up only if the answer is no."""
    sentences = verdicts.conclusions(results)
    if places.weak_zones(results):
        sentences += places.explanations(results, most=1)
    if places.is_uneven(results):
        sentences.append(places.evenness(results)[0])
    return sentences + places.elsewhere(results)


def headlines(results: Results, names: Names) -> list[tuple[str, Headline]]:
    """The main partitioning's figures, by what the reader calls each model."""
    main = results.findings.zones
    rows = [(name, results.headlines[tally]) for tally, name in TRENDS.items() if tally in results.headlines]
    if main.base:
        rows.append((names.base, main.base))
    return [*rows, (names.model, main)]


def summary(opening: Opening, results: Results, names: Names) -> str:
    """For a terminal or a log: the headlines as a small table, then the opening."""
    table = [[f"{results.findings.score}, by {results.findings.zones.name}"]]
    table[0] += [column.replace("_", " ") for column in COLUMNS]
    for name, headline in headlines(results, names):
        table.append([name, *(figure(getattr(headline, column, None)) for column in COLUMNS)])
    width = max(len(row[0]) for row in table)
    lines = [row[0].ljust(width) + "".join(cell.rjust(13) for cell in row[1:]) for row in table]
    return "\n".join([*lines, "", " ".join([opening.finding, *opening.next_steps])])
