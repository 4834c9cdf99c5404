"""One partition's figures, as rich text for the results panel."""

from __future__ import annotations

import html
import json
from collections.abc import Iterator, Sequence

from ...fairspace.styles.fields import FLAGGED
from ..resources import tr
from .scores import Row

FIELDS = (
    "partitioning",
    "label",
    "score_name",
    "score",
    "score_low",
    "score_high",
    "sharp_score",
    "sharp_low",
    "sharp_high",
    "verdict",
    "more_points",
    "base_score",
    "change",
    "change_low",
    "change_high",
    "samples",
    "units",
    "coverage",
    "status",
    "cause",
    "why",
    "bias",
    "details",
)


def describe_partition(row: Row) -> str:
    lines = [*_verdict(row), *_score(row), *_reasons(row), *_evidence(row)]
    heading = f"<h3>{html.escape(str(row['label']))}</h3>"
    return heading + "<br>".join(html.escape(line) for line in lines) + _class_tables(row.get("details"))


def percent(share: float) -> str:
    return "<1%" if 0 < share < 0.01 else f"{share:.0%}"


def _verdict(row: Row) -> Iterator[str]:
    if row.get("verdict"):
        yield tr("Verdict: {}").format(tr(row["verdict"]))
    if row.get("more_points"):
        yield tr("About {:,.0f} more points would probably decide it.").format(row["more_points"])


def _score(row: Row) -> Iterator[str]:
    if row["score"] is None:
        yield tr("Not assessed: it has too few independent test units ({}).").format(row.get("units") or 0)
        return
    name = row["score_name"]
    line = f"{name[:1].upper()}{name[1:]}: {row['score']:.3f}"
    if row.get("score_low") is not None:
        line += tr(", 95% interval {:.3f} to {:.3f}").format(row["score_low"], row["score_high"])
    yield line
    if row.get("sharp_score") is not None:
        text = tr("Helped by the other zones: {:.3f} ({:.3f} to {:.3f}). No verdict rests on this.")
        yield text.format(row["sharp_score"], row["sharp_low"], row["sharp_high"])
    if row.get("change") is not None:
        line = tr("Base: {:.3f}; change {:+.3f}").format(row["base_score"], row["change"])
        if row.get("change_low") is not None:
            line += tr(" ({:+.3f} to {:+.3f})").format(row["change_low"], row["change_high"])
        yield line
    if row.get("bias") is not None:
        yield tr("Mean signed error: {:+.3g}").format(row["bias"])


def _reasons(row: Row) -> Iterator[str]:
    if row.get("status") == FLAGGED:
        yield tr("Significantly worse than the whole.")
    if row.get("why"):
        yield row["why"]
    elif row.get("cause"):
        yield tr("Cause of the gap: {}").format(tr(row["cause"]))


def _evidence(row: Row) -> Iterator[str]:
    if row["score"] is None:
        return
    if row.get("coverage") is not None:
        yield tr("{} of its area was assessed.").format(percent(row["coverage"]))
    if row.get("samples") is not None and row.get("units") is not None:
        yield tr("{:,} test samples in {:,} independent units").format(row["samples"], row["units"])


def _class_tables(stored: str | None) -> str:
    try:
        details = json.loads(stored or "")
    except ValueError:  # A Shapefile cuts long text short.
        return ""
    classes = [
        (name, percent(share), f"{precision:.2f}", f"{recall:.2f}", f"{f1:.2f}")
        for name, share, precision, recall, f1 in details["classes"]
    ]
    confusions = [(truth, mapped, f"{share:.1%}") for truth, mapped, share in details["confusions"]]
    confusion_table = _table([tr("True class"), tr("Mapped as"), tr("Share")], confusions)
    class_table = _table([tr("Class"), tr("Share"), tr("Precision"), tr("Recall"), "F1"], classes)
    return confusion_table + class_table


def _table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    if not rows:
        return ""
    lines = _line("th", header) + "".join(_line("td", row) for row in rows)
    return f'<p><table width="100%">{lines}</table></p>'


def _line(tag: str, cells: Sequence[str]) -> str:
    return "<tr>" + "".join(f'<{tag} align="left">{html.escape(cell)}</{tag}>' for cell in cells) + "</tr>"
