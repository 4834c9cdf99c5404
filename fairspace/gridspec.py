"""Reads lists of grids. QGIS checks them before a run, so this uses the standard library alone."""

from __future__ import annotations

import re

from .errors import InputError

MOST_PARTITIONS = 100_000
MOST_PARTITIONINGS = 1000


def is_automatic(spec: str) -> bool:
    return spec.strip().lower() == "auto"


def parse_grids(spec: str) -> list[tuple[int, int]]:
    """Rows and columns of the grids in `4x4`, `2x2,1x5`, `up-to-5x5` or `none`."""
    text = re.sub(r"\s*[x\u00d7*]\s*", "x", spec.strip().lower())
    grids: list[tuple[int, int]] = []
    for item in filter(None, re.split(r"[,;\s]+", re.sub(r"up[- ]?to[- ]?", "<", text))):
        if item == "none":
            continue
        match = re.fullmatch(r"(<?)([1-9]\d{0,5})x([1-9]\d{0,5})", item)
        if not match:
            raise InputError(
                f"Cannot read the grids {spec!r}. Write rows x columns, as 4x4, 2x2,1x5 or up-to-5x5."
            )
        rows, columns = int(match[2]), int(match[3])
        check_counts(f"The grids {spec!r}", rows * columns if match[1] else 1, rows * columns)
        all_smaller = (
            [(r, c) for r in range(1, rows + 1) for c in range(1, columns + 1)][1:] if match[1] else []
        )
        grids += all_smaller or [(rows, columns)]
    grids = list(dict.fromkeys(grids))
    check_counts(f"The grids {spec!r}", len(grids), sum(rows * columns for rows, columns in grids))
    return grids


def check_counts(what: str, partitionings: int, partitions: float) -> None:
    if partitionings > MOST_PARTITIONINGS or partitions > MOST_PARTITIONS:
        raise InputError(
            f"{what} would give {partitions:,.0f} partitions in {partitionings:,} partitioning(s). The limits are "
            f"{MOST_PARTITIONS:,} and {MOST_PARTITIONINGS:,}: choose fewer or larger ones."
        )
