"""Colour scales, shared by the QGIS styles and the report's maps."""

from __future__ import annotations

import bisect
import math
from dataclasses import dataclass
from typing import Any

from .fields import DIFFERENCES, Rows, score_name

# Viridis, and ColorBrewer's brown to blue-green: both can be read with any colour blindness.
SCORE_COLOURS = ("#440154", "#443983", "#31688e", "#21918c", "#35b779", "#90d743", "#fde725")
CHANGE_COLOURS = ("#8c510a", "#d8b365", "#f6e8c3", "#e2e2e2", "#c7eae5", "#5ab4ac", "#01665e")
VERDICT_COLOURS = {"pass": "#5ab4ac", "undecided": "#f6e8c3", "fail": "#c8553d"}  # nosec B105 (a verdict)
CLASSES = len(SCORE_COLOURS)
# The end classes are open, so one value in so many at each end may lie beyond them and not flatten the rest.
OUTLIERS = 50
FINEST_STEP = 0.002


@dataclass(frozen=True)
class Scale:
    """Classes of equal width between round numbers."""

    edges: tuple[float, ...]
    colours: tuple[str, ...]

    @classmethod
    def of(cls, rows: Rows, view: str) -> Scale:
        """One scale for the score and the base score, and another for the change.

        The rows of several layers give a scale that they can share.
        """
        fields = ["score", "base_score"] if view.endswith("score") else [view]
        values = sorted(row[name] for row in rows for name in fields if _is_number(row.get(name))) or [0.0]
        skipped = len(values) // OUTLIERS
        low = values[skipped]
        high = values[-1 - skipped]
        higher_is_better = score_name(rows) != "RMSE"
        if view in DIFFERENCES:
            step = _round_step(max(-low, high) / (CLASSES / 2))
            return cls._stepped(-CLASSES / 2, step, CHANGE_COLOURS, higher_is_better)
        step = _round_step((high - low) / (CLASSES + 1))
        first = round((low + high) / 2 / step - CLASSES / 2)
        if score_name(rows) and higher_is_better:
            first = min(first, math.ceil(1 / step) - CLASSES)  # No such score passes 1.
        if values[0] >= 0:
            first = max(first, 0)
        return cls._stepped(first, step, SCORE_COLOURS, higher_is_better)

    @classmethod
    def between(cls, low: float, high: float, higher_is_better: bool = True) -> Scale:
        """A fixed scale, whose end classes are "under low" and "high or more"."""
        step = (high - low) / (CLASSES - 2)
        return cls._stepped(low / step - 1, step, SCORE_COLOURS, higher_is_better)

    @classmethod
    def _stepped(cls, first: float, step: float, colours: tuple[str, ...], higher_is_better: bool) -> Scale:
        edges = tuple(round(step * (first + number), 10) for number in range(CLASSES + 1))
        return cls(edges, colours if higher_is_better else colours[::-1])

    def colour(self, value: float) -> str:
        return self.colours[bisect.bisect(self.edges[1:-1], value)]

    def entries(self) -> list[tuple[str, str]]:
        """Each class's label and colour."""
        inner = [f"{edge:.5g}" for edge in self.edges[1:-1]]
        middle = [f"{low} to {high}" for low, high in _pairs(inner)]
        labels = [f"under {inner[0]}", *middle, f"{inner[-1]} or more"]
        return list(zip(labels, self.colours))

    def conditions(self, field: str) -> list[str]:
        """Each class as a QGIS expression."""
        inner = [f"{edge:.10g}" for edge in self.edges[1:-1]]
        middle = [f'"{field}" >= {low} AND "{field}" < {high}' for low, high in _pairs(inner)]
        return [f'"{field}" < {inner[0]}', *middle, f'"{field}" >= {inner[-1]}']


def _pairs(edges: list[str]) -> list[tuple[str, str]]:
    return [(low, edges[number + 1]) for number, low in enumerate(edges[:-1])]


def _is_number(value: Any) -> bool:
    return isinstance(value, (int, float)) and math.isfinite(value)


def _round_step(least: float) -> float:
    least = max(least, FINEST_STEP)
    power = 10.0 ** math.floor(math.log10(least))
    return next(power * factor for factor in (1, 2, 2.5, 3, 4, 5, 10) if power * factor >= least)
