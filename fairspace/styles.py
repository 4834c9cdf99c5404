"""QGIS styles for the layers that FairSpace writes, as QML text.

The engine stores them in its files and the plugin applies them, so this uses the standard library alone.
"""

from __future__ import annotations

import bisect
import html
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

# Viridis, and ColorBrewer's brown to blue-green: both can be read with any colour blindness.
SCORE_COLOURS = ("#440154", "#443983", "#31688e", "#21918c", "#35b779", "#90d743", "#fde725")
CHANGE_COLOURS = ("#8c510a", "#d8b365", "#f6e8c3", "#f5f5f5", "#c7eae5", "#5ab4ac", "#01665e")
VIEWS = ("score", "base_score", "change", "predicted")
ALIASES = {
    "partitioning": "Partitioning",
    "partition": "Partition",
    "label": "Name",
    "score_name": "Kind of score",
    "samples": "Test samples",
    "units": "Independent test units",
    "score": "Score",
    "score_low": "Score, 95% interval from",
    "score_high": "Score, 95% interval to",
    "base_score": "Base score",
    "change": "Change from base",
    "status": "Status",
    "p_below": "p, worse than the whole",
    "detectable_gap": "Smallest gap the data could show",
    "class_mix_gap": "Accuracy gap from class mix",
    "adjusted_gap": "Accuracy gap on the same classes",
    "cause": "Cause of the gap",
    "bias": "Mean signed error",
    "low": "90% interval from",
    "high": "90% interval to",
    "details": "Classes and confusions (JSON)",
}
NAME_TIP = "<b>[% replace(replace(label, '&', '&amp;'), '<', '&lt;') %]</b><br>"
YIELD_TIP = "[% format_number(predicted, 1) || ' (' || format_number(low, 1) || ' to ' || format_number(high, 1) || ')' %]"
SCORE_TIP = (
    "[% if(score is null, 'not assessed', format_number(score, 3) || ' (' || format_number(score_low, 3) || ' to ' "
    "|| format_number(score_high, 3) || ')') %]<br>[% format_number(samples, 0) %] test samples"
)


@dataclass(frozen=True)
class Scale:
    """Classes of equal width between round numbers."""

    edges: tuple[float, ...]
    colours: tuple[str, ...]

    @classmethod
    def of(cls, rows: Sequence[Mapping[str, Any]], view: str) -> Scale:
        """One scale for the score and the base score of all partitionings, and another for the change."""
        fields = ["score", "base_score"] if view.endswith("score") else [view]
        values = [row[name] for row in rows for name in fields if _is_number(row.get(name))] or [0.0]
        order = -1 if rows and rows[0].get("score_name") == "RMSE" else 1
        # The end classes are open, so that a few extreme partitions do not flatten the rest.
        values.sort()
        low, high = values[len(values) // 50], values[-1 - len(values) // 50]
        if view == "change":
            step = _round_step(max(-low, high) / 3.5)
            return cls(tuple(step * (i - 3.5) for i in range(8)), CHANGE_COLOURS[::order])
        step = _round_step((high - low) / 8)
        first = round((low + high) / 2 / step - 3.5)
        if rows and rows[0].get("score_name") and order > 0:
            first = min(first, math.ceil(1 / step) - 7)
        first = max(first, 0) if values[0] >= 0 else first
        return cls(tuple(step * (first + i) for i in range(8)), SCORE_COLOURS[::order])

    def colour(self, value: float) -> str:
        return self.colours[bisect.bisect(self.edges[1:-1], value)]

    def entries(self) -> list[tuple[str, str]]:
        """Each class's label and colour."""
        inner = [f"{edge:.5g}" for edge in self.edges[1:-1]]
        labels = [
            f"under {inner[0]}",
            *(f"{low} to {high}" for low, high in zip(inner, inner[1:])),
            f"{inner[-1]} or more",
        ]
        return list(zip(labels, self.colours))

    def conditions(self, field: str) -> list[str]:
        inner = [f"{edge:.10g}" for edge in self.edges[1:-1]]
        lows = [f'"{field}" IS NOT NULL', *(f'"{field}" >= {edge}' for edge in inner)]
        return [low + high for low, high in zip(lows, [*(f' AND "{field}" < {edge}' for edge in inner), ""])]


def _is_number(value: Any) -> bool:
    return isinstance(value, (int, float)) and math.isfinite(value)


def _round_step(least: float) -> float:
    least = max(least, 0.002)
    power = 10.0 ** math.floor(math.log10(least))
    return next(power * factor for factor in (1, 2, 2.5, 3, 4, 5, 10) if power * factor >= least)


class _Rules:
    """A rule-based renderer under construction."""

    def __init__(self) -> None:
        self.symbols: list[str] = []
        self.count = 0

    def rule(self, label: str, condition: str, symbol: str = "", inner: str = "", shown: bool = True) -> str:
        self.count += 1
        drawn = f' symbol="{len(self.symbols)}"' if symbol else ""
        self.symbols += [symbol] * bool(symbol)
        return (
            f'<rule key="rule-{self.count}" label="{html.escape(label)}" filter="{html.escape(condition)}"'
            f' checkstate="{int(shown)}"{drawn}>{inner}</rule>'
        )

    def partitionings(self, names: Sequence[str], shown: str, symbol: str, inner: Callable[[], str]) -> str:
        """A rule for each, with only one on. The others are folded into a group, to keep the legend short."""
        rules = {}
        for name in names:
            quoted = name.replace("\\", "\\\\").replace("'", "''")
            rules[name] = self.rule(name, f"\"partitioning\" = '{quoted}'", symbol, inner(), name == shown)
        first = rules.pop(shown)
        return first + (self.rule("other partitionings", "", inner="".join(rules.values())) if rules else "")

    def document(self, rules: str, extra: str = "") -> str:
        symbols = "".join(
            f'<symbol name="{i}" type="fill">{layer}</symbol>' for i, layer in enumerate(self.symbols)
        )
        return (
            '<qgis version="3.40.0"><renderer-v2 type="RuleRenderer">'
            f'<rules key="root">{rules}</rules><symbols>{symbols}</symbols></renderer-v2>{extra}</qgis>'
        )


def _fill(colour: str, style: str = "solid", outline: str = "#ffffff", width: float = 0.2) -> str:
    settings = {"color": colour, "style": style, "outline_color": outline, "outline_width": width}
    options = "".join(
        f'<Option name="{name}" value="{value}" type="QString"/>' for name, value in settings.items()
    )
    return f'<layer class="SimpleFill" enabled="1"><Option type="Map">{options}</Option></layer>'


def score_style(rows: Sequence[Mapping[str, Any]], view: str = "score", shown: str | None = None) -> str:
    """A score layer's style: one group of rules per partitioning, with only one (by default the first) on."""
    scale, rules = Scale.of(rows, view), _Rules()
    names = list(dict.fromkeys(row["partitioning"] for row in rows))

    def classes() -> str:
        entries = zip(scale.entries(), scale.conditions(view))
        known = "".join(rules.rule(label, condition, _fill(colour)) for (label, colour), condition in entries)
        return known + rules.rule(
            "not assessed", f'"{view}" IS NULL', _fill("#f2f2f2") + _fill("#b5b5b5", "b_diagonal", "#999999")
        )

    groups = rules.partitionings(names, shown or names[0], "", classes)
    aliases = "".join(
        f'<alias field="{field}" name="{html.escape(name)}"/>' for field, name in ALIASES.items()
    )
    tip = (
        '<previewExpression>"label"</previewExpression><mapTip enabled="1">'
        f"{html.escape(NAME_TIP + (YIELD_TIP if view == 'predicted' else SCORE_TIP))}</mapTip>"
    )
    return rules.document(groups, f"<aliases>{aliases}</aliases>{tip}")


def outline_style(partitionings: Sequence[str] = (), colour: str = "#222222") -> str:
    """Outlines: of the first of the partitionings, with the others a click away; or of every feature."""
    rules, line = _Rules(), _fill(colour, "no", colour, 0.6)
    return rules.document(
        rules.partitionings(partitionings, partitionings[0], line, str)
        if partitionings
        else rules.rule("", "", line)
    )


def ramp_style(scale: Scale) -> str:
    """A raster's style, blending the scale's colours."""
    middles = [(low + high) / 2 for low, high in zip(scale.edges, scale.edges[1:])]
    items = "".join(
        f'<item value="{v}" color="{c}" alpha="255" label="{v:.3g}"/>' for v, c in zip(middles, scale.colours)
    )
    return (
        '<qgis version="3.40.0"><pipe><rasterrenderer type="singlebandpseudocolor" band="1" opacity="1" '
        f'classificationMin="{middles[0]}" classificationMax="{middles[-1]}"><rastershader><colorrampshader '
        f'colorRampType="INTERPOLATED" minimumValue="{middles[0]}" maximumValue="{middles[-1]}" labelPrecision="2">'
        f"{items}</colorrampshader></rastershader></rasterrenderer></pipe></qgis>"
    )
