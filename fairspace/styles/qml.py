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


def fill(colour: str, *, pattern: str = "solid", outline: str = "#ffffff") -> str:
    settings = {"color": colour, "style": pattern, "outline_color": outline, "outline_width": 0.2}
    return _layer("SimpleFill", settings)


def outline(colour: str, width: float) -> str:
    settings = {"color": colour, "style": "no", "outline_color": colour, "outline_width": width}
    return _layer("SimpleFill", settings)


def mark(colour: str) -> str:
    """A heavy line round the outside alone, drawn after every zone's fill so that no neighbour covers it."""
    settings = {"line_color": colour, "line_width": 0.8, "joinstyle": "round", "ring_filter": 1}
    return _layer("SimpleLine", settings, level=1)


def _layer(kind: str, settings: dict[str, object], level: int = 0) -> str:
    options = "".join(
        f'<Option name="{name}" value="{value}" type="QString"/>' for name, value in settings.items()
    )
    return f'<layer class="{kind}" enabled="1" pass="{level}"><Option type="Map">{options}</Option></layer>'


def literal(text: str) -> str:
    """A user's text as a string in an expression."""
    return "'" + text.replace("\\", "\\\\").replace("'", "''") + "'"


def labels(expression: str) -> str:
    """Dark text on a white halo, which reads on any colour. The hull keeps it central in a ragged zone."""
    return (
        '<labeling type="simple"><settings>'
        f'<text-style fieldName="{escape(expression)}" isExpression="1" fontSize="8" fontSizeUnit="Point"'
        ' fontWeight="50" forcedBold="1" textColor="29,35,39,255" textOpacity="1" multilineHeight="1">'
        '<text-buffer bufferDraw="1" bufferSize="0.9" bufferSizeUnits="MM" bufferColor="255,255,255,255"'
        ' bufferOpacity="0.9" bufferJoinStyle="128"/></text-style>'
        '<text-format multilineAlign="1"/><placement placement="4" priority="8" layerType="PolygonGeometry"'
        ' geometryGeneratorEnabled="1" geometryGenerator="convex_hull($geometry)"'
        ' geometryGeneratorType="PolygonGeometry" polygonPlacementFlags="2"/>'
        '<rendering drawLabels="1" obstacle="0" labelPerPart="0"/>'
        "</settings></labeling>"
    )


def aliases(names: dict[str, str]) -> str:
    entries = "".join(f'<alias field="{field}" name="{escape(name)}"/>' for field, name in names.items())
    return f"<aliases>{entries}</aliases>"


def map_tip(template: str) -> str:
    return f'<previewExpression>"label"</previewExpression><mapTip enabled="1">{escape(template)}</mapTip>'
