"""The plots of the page. Each is None where there is nothing to draw."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ..assess.findings import AtScale
from ..assess.probing import ProbeVerdict
from .charts import Line, Plot, plot


def spread_by_scale(scales: Sequence[AtScale]) -> Plot | None:
    across = [row.across for row in scales]
    band = ([row.lowest for row in scales], [row.highest for row in scales])
    lines = [
        Line("spread, with its range", across, [row.spread for row in scales], band),
        Line("noise floor", across, [row.noise_floor for row in scales], dashed=True),
    ]
    return plot(lines, "cells across the area", "spread", from_zero=True)


def room_to_hide(probe: ProbeVerdict) -> Plot | None:
    """He et al., Figure 18.4."""
    if len(probe.curve) < 2:
        return None
    name = "spread added to the target" if probe.measure == "spread" else "score taken from the target"
    line = Line(name, [point.protected for point in probe.curve], [100 * point.bias for point in probe.curve])
    return plot([line], "protected partitionings", "hidden bias, in points", from_zero=True)


def cost_of_parity(trade: Sequence[Any]) -> Plot | None:
    """Each step of the trade against the first, on validation data."""
    if len(trade) < 2:
        return None
    strengths = [step.strength for step in trade]
    lines = [
        Line(name, strengths, [100 * (getattr(step, key) - getattr(trade[0], key)) for step in trade])
        for key, name in (
            ("overall", "overall score"),
            ("worst", "weakest places"),
            ("spread", "spread between places"),
        )
    ]
    chosen = next(((step.strength, "chosen") for step in trade if step.chosen), None)
    return plot(lines, "strength of fairness training", "change, in points", rule=chosen)


def learning_curves(stages: Sequence[Any], score: str) -> list[Plot]:
    """The validation score and spread, with the stages' epochs one after another."""
    plots = []
    for key, title in (("overall", score), ("spread", "spread")):
        lines = []
        done = 0
        for stage in stages:
            if stage.curve:
                epochs = [done + check.epoch for check in stage.curve]
                lines.append(Line(stage.name, epochs, [getattr(check, key) for check in stage.curve]))
                done = epochs[-1]
        plots.append(plot(lines, "epoch", f"validation {title}"))
    return [one for one in plots if one]
