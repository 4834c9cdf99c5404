"""The pieces of QGIS's style format that FairSpace uses."""

from __future__ import annotations

from html import escape

VERSION = "3.40.0"


class Rules:
    """A rule-based renderer under construction."""

    def __init__(self) -> None:
        self._symbols: list[str] = []
        self._count = 0

    def rule(
        self, label: str, condition: str = "", *, symbol: str = "", inner: str = "", shown: bool = True
    ) -> str:
        """A rule with no symbol is a heading in the legend."""
        self._count += 1
        drawn = ""
        if symbol:
            drawn = f' symbol="{len(self._symbols)}"'
            self._symbols.append(symbol)
        return (
            f'<rule key="rule-{self._count}" label="{escape(label)}" filter="{escape(condition)}"'
            f' checkstate="{int(shown)}"{drawn}>{inner}</rule>'
        )

    def renderer(self, rules: str) -> str:
        symbols = "".join(
            f'<symbol name="{number}" type="fill">{layers}</symbol>'
            for number, layers in enumerate(self._symbols)
        )
        return (
            f'<renderer-v2 type="RuleRenderer"><rules key="root">{rules}</rules>'
            f"<symbols>{symbols}</symbols></renderer-v2>"
        )


def document(*parts: str, labelled: bool = False) -> str:
    return f'<qgis version="{VERSION}" labelsEnabled="{int(labelled)}">{"".join(parts)}</qgis>'


def fill(colour: str, *, pattern: str = "solid", outline: str = "#ffffff", width: float = 0.2) -> str:
    return _fill({"color": colour, "style": pattern, "outline_color": outline, "outline_width": width})


def outline(colour: str, width: float, *, on_top: bool = False) -> str:
    """`on_top` draws it after every zone's fill, so that no neighbour covers half of it."""
    settings = {"style": "no", "outline_color": colour, "outline_width": width, "joinstyle": "round"}
    return _fill(settings, level=int(on_top))


def _fill(settings: dict[str, object], level: int = 0) -> str:
    options = "".join(
        f'<Option name="{name}" value="{value}" type="QString"/>' for name, value in settings.items()
    )
    return (
        f'<layer class="SimpleFill" enabled="1" pass="{level}"><Option type="Map">{options}</Option></layer>'
    )


def literal(text: str) -> str:
    """A user's text as a string in an expression."""
    return "'" + text.replace("\\", "\\\\").replace("'", "''") + "'"


def labels(expression: str) -> str:
    """Dark text on a white halo, once per feature, which reads on any colour of the scales."""
    return (
        '<labeling type="simple"><settings>'
        f'<text-style fieldName="{escape(expression)}" isExpression="1" fontSize="9" fontSizeUnit="Point"'
        ' textColor="29,35,39,255" textOpacity="1" multilineHeight="1">'
        '<text-buffer bufferDraw="1" bufferSize="0.9" bufferSizeUnits="MM" bufferColor="255,255,255,255"'
        ' bufferOpacity="0.9" bufferJoinStyle="128"/></text-style>'
        '<text-format multilineAlign="1"/><placement placement="4" priority="8" layerType="PolygonGeometry"'
        ' polygonPlacementFlags="2"/><rendering drawLabels="1" obstacle="0" labelPerPart="0"/>'
        "</settings></labeling>"
    )


def aliases(names: dict[str, str]) -> str:
    entries = "".join(f'<alias field="{field}" name="{escape(name)}"/>' for field, name in names.items())
    return f"<aliases>{entries}</aliases>"


def map_tip(template: str) -> str:
    return f'<previewExpression>"label"</previewExpression><mapTip enabled="1">{escape(template)}</mapTip>'
