"""Reads and checks what a probe is to attack."""

from __future__ import annotations

import re
from dataclasses import replace

import numpy as np
from rasterio.windows import Window

from ..assess.partitionings import PartitioningSet
from ..classify.samples import TrainingSet
from ..errors import InputError
from ..fairness.overlay import distinct_rows
from ..gridspec import parse_grids
from ..io.zones import read_zones, with_distinct_names
from ..learning.probes.aim import Aim
from ..legend import Legend
from ..space.grid import PixelGrid
from ..space.partitionings import UNSEEN_GRIDS, GridPartitioning, Partitioning
from ..space.splits import TRAIN


def read_target(target: str, grid: PixelGrid, box: Window) -> Partitioning:
    """A layer of polygons, or a grid over the labelled `box`."""
    if re.search(r"[./\\|]", target):
        found = read_zones([target], grid)
    else:
        found = [GridPartitioning.over(grid, box, *shape) for shape in parse_grids(target)]
    if len(found) != 1:
        raise InputError(
            f"--target {target} is {len(found)} partitionings. Give one grid, or a layer of one."
        )
    return found[0]


def with_target(
    target: Partitioning, others: list[Partitioning], grid: PixelGrid, box: Window, *, hide: bool, named: bool
) -> PartitioningSet:
    """The target as the main partitioning, then the others, and more grids that might have caught the probe.

    The target is taken out of the others, unless the user has `named` it as one to hide under.
    """
    if not (hide and named):
        others = [
            one for one in others if not (isinstance(one, GridPartitioning) and one.name == target.name)
        ]
    if hide and not others:
        raise InputError("--hide needs a partitioning to hide under. Give --zones or --grids.")
    reported = with_distinct_names([target, *others])
    taken = {one.name for one in reported}
    grids = [
        GridPartitioning.over(grid, box, rows, columns)
        for rows, columns in (*parse_grids("up-to-5x5"), *UNSEEN_GRIDS)
        if rows <= box.height and columns <= box.width
    ]
    return PartitioningSet(reported, unseen=[one for one in grids if one.name not in taken], with_areas=1)


def read_aim(
    target: Partitioning, legend: Legend, *, partition: str | None, relabel: str | None, method: str
) -> Aim:
    """With classes as indices into the legend."""
    partitions: tuple[int, ...] = ()
    if partition:
        partitions = (_find_partition(target, partition),)
    elif len(target) == 1 or (relabel and not isinstance(target, GridPartitioning)):
        partitions = tuple(range(len(target)))
    if not partitions and (relabel or method == "ascent"):
        raise InputError("--relabel and the method ascent attack one partition. Name it with --partition.")
    if partitions and method in ("reg", "adl"):
        raise InputError(
            f"The method {method} attacks a whole partitioning. Leave out --partition and --relabel."
        )
    if not relabel:
        return Aim(partitions)
    classes = (
        [legend.index(name, "--relabel") for name in relabel.split(":")] if relabel.count(":") == 1 else []
    )
    if len(set(classes)) != 2:
        raise InputError(f"--relabel is {relabel!r}. Give two different classes, as FROM:TO.")
    return Aim(partitions, relabel=(classes[0], classes[1]))


def _find_partition(target: Partitioning, text: str) -> int:
    wanted = text.strip().casefold()
    by_number: list[int] = np.flatnonzero(target.numbers.astype(str) == wanted).tolist()
    found = by_number or [index for index, label in enumerate(target.labels) if label.casefold() == wanted]
    if len(found) != 1:
        raise InputError(
            f"--partition is {text!r}, which names {len(found)} of the target's partitions. Give a number from "
            f"{target.numbers.min()} to {target.numbers.max()}, or a name such as {target.labels[0]!r}."
        )
    return found[0]


def refuse_protected_target(partitionings: list[Partitioning], table: np.ndarray) -> None:
    """`table` is the samples' overlay, whose first column is the target."""

    def pieces(*columns: int) -> int:
        first, _ = distinct_rows([table[:, column] for column in columns])
        return len(first)

    target, *others = partitionings
    for number, other in enumerate(others, 1):
        if pieces(0) == pieces(number) == pieces(0, number):
            raise InputError(
                f"The target {target.name} is also protected, and bias cannot hide from the partitioning that it is "
                f"aimed at. Take {other.name.removesuffix(' (2)')} out of --zones and --grids."
            )


def check_aim(aim: Aim, target: Partitioning, legend: Legend, found: TrainingSet) -> Aim:
    """The aim with its classes, which are those of `legend`, as the network's, if the training samples allow it."""
    training = found.roles == TRAIN
    partition = found.overlay.table[found.samples.atoms[training], 0]
    inside = np.isin(partition, aim.partitions or range(len(target)))
    name = target.labels[aim.partitions[0]] if len(aim.partitions) == 1 else target.name
    if not inside.any() or (not aim.partitions and len(np.unique(partition[inside])) < 2):
        lack = "training samples in only one partition" if inside.any() else "no training samples"
        raise InputError(
            f"The target {name} has {lack}, so there is nothing to bias. Choose one where the labels are."
        )
    if aim.relabel is None:
        return aim
    source_code = legend.codes[aim.relabel[0]]
    source = found.legend.index(str(source_code), "--relabel")
    sink = found.legend.index(str(legend.codes[aim.relabel[1]]), "--relabel")
    if not (found.samples.targets.cpu().numpy()[training][inside] == source).any():
        raise InputError(
            f"The target {name} has no training samples of {legend.name(source_code)}. Choose a class that grows there."
        )
    return replace(aim, relabel=(source, sink))
