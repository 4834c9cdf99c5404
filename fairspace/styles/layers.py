"""The style of each kind of layer."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from . import qml
from .fields import ALIASES, FLAGGED, FORECASTS, Rows, legend_title
from .scale import VERDICT_COLOURS, Scale

FLAG_COLOUR = "#e4321b"
FLAG_MARK = "▼"
# A zone assessed over less than this share says so in its label.
THINLY_COVERED = 0.5
HATCHED = qml.fill("#f2f2f2") + qml.fill("#b5b5b5", pattern="b_diagonal", outline="#999999")

NAME_TIP = "<b>[% replace(replace(label, '&', '&amp;'), '<', '&lt;') %]</b><br>"
YIELD_TIP = "[% format_number(predicted, 1) || ' (' || format_number(low, 1) || ' to ' || format_number(high, 1) || ')' %]"
SCORE_TIP = (
    "[% if(score is null, 'not assessed', format_number(score, 3) || coalesce(' (' || format_number(score_low, 3) "
    "|| ' to ' || format_number(score_high, 3) || ')', '')) %]<br>[% format_number(samples, 0) %] test samples"
)
WHY_TIP = "<br>[% replace(replace(why, '&', '&amp;'), '<', '&lt;') %]"


def zone_style(rows: Rows, view: str = "score", scale: Scale | None = None) -> str:
    """For a layer of one partitioning: a short legend, labels, and a mark on significantly worse zones."""
    rules = qml.Rules()
    entries = _classes(rules, view, scale or Scale.of(rows, view))
    if view in ("score", "verdict") and any(row.get("status") == FLAGGED for row in rows):
        entries += rules.rule(
            f"{FLAG_MARK} {FLAGGED}",
            f'"status" = {qml.literal(FLAGGED)}',
            symbol=qml.mark(FLAG_COLOUR),
        )
    title = legend_title(rows, view)
    if view in FORECASTS and rows:
        title = f"{title}: {rows[0]['partitioning']}"
    return qml.document(
        rules.renderer(rules.rule(title, inner=entries)),
        qml.labels(_label(rows, view)),
        qml.aliases(ALIASES),
        qml.map_tip(_tip(rows, view)),
        labelled=True,
    )


def score_style(rows: Rows, view: str = "score", shown: str | None = None, scale: Scale | None = None) -> str:
    """For a layer of many partitionings: a group of rules for each, with only one (by default the first) on."""
    rules = qml.Rules()
    colours = scale or Scale.of(rows, view)
    example_of = {row["partitioning"]: row for row in rows}

    def group(name: str, is_shown: bool) -> str:
        title = legend_title([example_of.get(name, {})], view)
        return rules.rule(
            f"{title}: {name}", _is_in(name), inner=_classes(rules, view, colours), shown=is_shown
        )

    groups = _one_shown(rules, list(example_of), shown, group)
    return qml.document(rules.renderer(groups), qml.aliases(ALIASES), qml.map_tip(_tip(rows, view)))


def outline_style(partitionings: Sequence[str] = (), colour: str = "#222222", width: float = 0.6) -> str:
    """Outlines: of the first of the partitionings, with the others a click away; or of every feature."""
    rules = qml.Rules()
    line = qml.outline(colour, width)

    def group(name: str, is_shown: bool) -> str:
        return rules.rule(name, _is_in(name), symbol=line, shown=is_shown)

    groups = _one_shown(rules, partitionings, None, group) or rules.rule("", symbol=line)
    return qml.document(rules.renderer(groups))


def ramp_style(scale: Scale) -> str:
    """A raster's style, blending the scale's colours."""
    middles = [(low + high) / 2 for low, high in zip(scale.edges, scale.edges[1:])]
    items = "".join(
        f'<item value="{value}" color="{colour}" alpha="255" label="{value:.3g}"/>'
        for value, colour in zip(middles, scale.colours)
    )
    return qml.document(
        '<pipe><rasterrenderer type="singlebandpseudocolor" band="1" opacity="1" '
        f'classificationMin="{middles[0]}" classificationMax="{middles[-1]}"><rastershader><colorrampshader '
        f'colorRampType="INTERPOLATED" minimumValue="{middles[0]}" maximumValue="{middles[-1]}" labelPrecision="2">'
        f"{items}</colorrampshader></rastershader></rasterrenderer></pipe>"
    )


def _one_shown(
    rules: qml.Rules, names: Sequence[str], shown: str | None, group: Callable[[str, bool], str]
) -> str:
    """The other partitionings are folded under one heading, to keep the legend short."""
    if not names:
        return ""
    first = shown or names[0]
    drawn = group(first, True)
    others = "".join(group(name, False) for name in names if name != first)
    return drawn + rules.rule("other partitionings", inner=others) if others else drawn


def _is_in(partitioning: str) -> str:
    return f'"partitioning" = {qml.literal(partitioning)}'


def _classes(rules: qml.Rules, view: str, scale: Scale) -> str:
    if view == "verdict":
        entries = list(VERDICT_COLOURS.items())
        conditions = [f'"verdict" = {qml.literal(verdict)}' for verdict in VERDICT_COLOURS]
    else:
        entries = scale.entries()
        conditions = scale.conditions(view)
    known = "".join(
        rules.rule(label, condition, symbol=qml.fill(colour))
        for (label, colour), condition in zip(entries, conditions)
    )
    return known + rules.rule("not assessed", f"""coalesce("{view}" || '', '') = ''""", symbol=HATCHED)


def _label(rows: Rows, view: str) -> str:
    """The zone's name over its figure. `concat` skips what is NULL."""
    field = "score" if view == "verdict" else view
    decimals = 1 if any(abs(row.get(field) or 0) >= 10 for row in rows) else 2
    parts = ['"label"', f"""'\\n' || format_number("{field}", {decimals})"""]
    if view == "verdict":
        parts.append("""if("score" IS NULL, '\\n', ' ') || "verdict\"""")
    if view in ("score", "verdict") and _has(rows, "status"):
        parts.insert(0, f"""if("status" = {qml.literal(FLAGGED)}, '{FLAG_MARK} ', '')""")
    if _has(rows, "coverage"):
        share = """'\\n' || if("coverage" < 0.005, '<1', round(100 * "coverage")) || '% assessed'"""
        parts.append(f"""if("coverage" < {THINLY_COVERED} AND "{field}" IS NOT NULL, {share}, '')""")
    return f"concat({', '.join(parts)})"


def _tip(rows: Rows, view: str) -> str:
    if view in FORECASTS:
        return NAME_TIP + YIELD_TIP
    return NAME_TIP + SCORE_TIP + (WHY_TIP if _has(rows, "why") else "")


def _has(rows: Rows, field: str) -> bool:
    return bool(rows) and field in rows[0]
