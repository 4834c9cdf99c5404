"""Reads lists of grids. QGIS checks them before a run, so this uses the standard library alone."""

from __future__ import annotations

import re
from itertools import product

from .errors import InputError

MOST_PARTITIONS = 100_000
MOST_PARTITIONINGS = 1000
TIMES = re.compile(r"\s*[x\u00d7*]\s*")
UP_TO = re.compile(r"up[- ]?to[- ]?")
GRID = re.compile(r"(?P<up_to><?)(?P<rows>[1-9]\d{0,5})x(?P<columns>[1-9]\d{0,5})")


def is_automatic(spec: str) -> bool:
    return spec.strip().lower() == "auto"


def parse_grids(spec: str) -> list[tuple[int, int]]:
    """Rows and columns of the grids in `4x4`, `2x2,1x5`, `up-to-5x5` or `none`."""
    text = TIMES.sub("x", spec.strip().lower())
    text = UP_TO.sub("<", text)
    items = [item for item in re.split(r"[,;\s]+", text) if item not in ("", "none")]
    grids = list(dict.fromkeys(grid for item in items for grid in _grids_of(item, spec)))
    cells = sum(rows * columns for rows, columns in grids)
    check_counts(f"The grids {spec!r}", partitionings=len(grids), partitions=cells)
    return grids


def _grids_of(item: str, spec: str) -> list[tuple[int, int]]:
    match = GRID.fullmatch(item)
    if not match:
        raise InputError(
            f"Cannot read the grids {spec!r}. Write rows x columns, as 4x4, 2x2,1x5 or up-to-5x5."
        )
    rows = int(match["rows"])
    columns = int(match["columns"])
    if not match["up_to"] or rows * columns == 1:
        return [(rows, columns)]
    # Before they are listed, since they may be billions.
    check_counts(f"The grids {spec!r}", partitionings=rows * columns, partitions=rows * columns)
    smaller = product(range(1, rows + 1), range(1, columns + 1))
    return [grid for grid in smaller if grid != (1, 1)]


def check_counts(what: str, partitionings: int, partitions: float) -> None:
    if partitionings > MOST_PARTITIONINGS or partitions > MOST_PARTITIONS:
        raise InputError(
            f"{what} would give {partitions:,.0f} partitions in {partitionings:,} partitioning(s). The limits are "
            f"{MOST_PARTITIONS:,} and {MOST_PARTITIONINGS:,}: choose fewer or larger ones."
        )
