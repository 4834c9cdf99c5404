"""The geometry of the report's plots. The templates draw it as SVG, and escape all text."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

WIDTH = 400
HEIGHT = 190
LINE_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00")
DASHED_COLOUR = "#666"
MOST_INTERVALS = 6


@dataclass(frozen=True)
class Line:
    """A named series, with an optional band around it."""

    name: str
    x: Sequence[float]
    y: Sequence[float | None]
    band: tuple[Sequence[float], Sequence[float]] | None = None
    dashed: bool = False


@dataclass(frozen=True)
class DrawnLine:
    """A line in the plot's own units."""

    name: str
    colour: str
    dashed: bool
    points: str
    marks: list[list[float]]
    band: str


@dataclass(frozen=True)
class Plot:
    """What the template draws. A tick is its place and its label."""

    x_title: str
    y_title: str
    lines: list[DrawnLine]
    x_ticks: list[tuple[float, str]]
    y_ticks: list[tuple[float, str]]
    rule: tuple[float, str] | None  # A labelled upright line.
    width: int = WIDTH
    height: int = HEIGHT


@dataclass(frozen=True)
class _Axis:
    """Round values from end to end, and where the ends lie."""

    values: np.ndarray
    ends: tuple[int, int]

    @classmethod
    def over(cls, low: float, high: float, finest: float, ends: tuple[int, int]) -> _Axis:
        least = max((high - low) / MOST_INTERVALS, finest)
        power = 10.0 ** math.floor(math.log10(least))
        step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= least)
        first = math.floor(low / step)
        last = max(math.ceil(high / step), first + 1)
        return cls(np.arange(first, last + 1) * step, ends)

    def place(self, values: object) -> np.ndarray:
        return np.interp(np.array(values, float), self.values[[0, -1]], self.ends)

    def ticks(self) -> list[tuple[float, str]]:
        return [(round(at, 1), f"{value:g}") for at, value in zip(self.place(self.values), self.values)]


def plot(
    lines: Sequence[Line],
    x_title: str,
    y_title: str,
    from_zero: bool = False,
    rule: tuple[float, str] | None = None,
) -> Plot | None:
    """None if the lines hold no value. `rule` marks one value of x with a label."""
    xs = np.array([x for line in lines for x in line.x], float)
    ys = np.array([y for line in lines for series in (line.y, *(line.band or ())) for y in series], float)
    if not np.isfinite(ys).any():
        return None
    lowest = min(np.nanmin(ys), 0) if from_zero else np.nanmin(ys)
    finest_x = 1 if (xs == xs.round()).all() else 1e-3
    across = _Axis.over(xs.min(), xs.max(), finest_x, (0, WIDTH))
    up = _Axis.over(lowest, np.nanmax(ys), 1e-3, (HEIGHT, 0))
    return Plot(
        x_title=x_title,
        y_title=y_title,
        lines=[_drawn(line, number, across, up) for number, line in enumerate(lines)],
        x_ticks=across.ticks(),
        y_ticks=up.ticks(),
        rule=(float(across.place(rule[0])), rule[1]) if rule else None,
    )


def _drawn(line: Line, number: int, across: _Axis, up: _Axis) -> DrawnLine:
    def placed(y: Sequence[float | None]) -> np.ndarray:
        points = np.column_stack([across.place(line.x), up.place(y)])
        return points[np.isfinite(points).all(1)]

    points = placed(line.y)
    band = np.vstack([placed(line.band[0]), placed(line.band[1])[::-1]]) if line.band else np.empty((0, 2))
    return DrawnLine(
        name=line.name,
        colour=DASHED_COLOUR if line.dashed else LINE_COLOURS[number % len(LINE_COLOURS)],
        dashed=line.dashed,
        points=svg_points(points),
        marks=points.round(1).tolist(),
        band=svg_points(band),
    )


def svg_points(coordinates: np.ndarray) -> str:
    return " ".join(f"{x:.1f},{y:.1f}" for x, y in coordinates)
