"""One partition's figures, as rich text for the results panel."""

from __future__ import annotations

import html
import json
from collections.abc import Sequence
from typing import Any

from .resources import tr

FIELDS = [
    "partitioning",
    "label",
    "score_name",
    "score",
    "score_low",
    "score_high",
    "base_score",
    "change",
    "samples",
    "units",
    "status",
    "cause",
    "bias",
    "details",
]


def describe_partition(row: dict[str, Any]) -> str:
    lines = []
    if row["score"] is None:
        lines.append(
            tr("Not assessed: it has too few independent test units ({}).").format(row.get("units") or 0)
        )
    else:
        lines.append(f"{row['score_name']}: {row['score']:.3f}")
    if row.get("score_low") is not None:
        lines[-1] += tr(", 95% interval {:.3f} to {:.3f}").format(row["score_low"], row["score_high"])
        lines.append(tr("{:,} test samples in {:,} independent units").format(row["samples"], row["units"]))
    if row.get("change") is not None:
        lines.append(tr("Base: {:.3f}; change {:+.3f}").format(row["base_score"], row["change"]))
    if row.get("bias") is not None:
        lines.append(tr("Mean signed error: {:+.3g}").format(row["bias"]))
    if row.get("status") == "significantly worse":
        lines.append(tr("Significantly worse than the whole."))
    if row.get("cause"):
        lines.append(tr("Cause of the gap: {}").format(tr(row["cause"])))
    text = f"<b>{html.escape(str(row['label']))}</b><br>" + "<br>".join(map(html.escape, lines))
    try:
        details = json.loads(row.get("details") or "")
    except ValueError:  # A Shapefile cuts long text short.
        return text
    classes = [
        (name, f"{share:.0%}", *(f"{v:.2f}" for v in rest)) for name, share, *rest in details["classes"]
    ]
    confusions = [(truth, mapped, f"{share:.1%}") for truth, mapped, share in details["confusions"]]
    text += _table([tr("Class"), tr("Share"), tr("Precision"), tr("Recall"), "F1"], classes)
    return text + _table([tr("True class"), tr("Mapped as"), tr("Share")], confusions)


def _table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    def line(tag: str, cells: Sequence[str]) -> str:
        return (
            "<tr>" + "".join(f'<{tag} align="left">{html.escape(cell)}</{tag}>' for cell in cells) + "</tr>"
        )

    return (
        f'<p><table width="100%">{line("th", header)}{"".join(line("td", row) for row in rows)}</table></p>'
    )
