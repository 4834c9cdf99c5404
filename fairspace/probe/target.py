"""Reads and checks what a probe is to attack."""

from __future__ import annotations

import re
from dataclasses import replace

import numpy as np

from ..assess.partitionings import PartitioningSet
from ..classify.study import Site, Study
from ..errors import InputError
from ..fairness.overlay import distinct_rows
from ..gridspec import is_automatic, parse_grids
from ..io.zones import read_zones, with_distinct_names
from ..learning.probes.aim import Aim
from ..legend import Legend
from ..options.probe import ProbeOptions
from ..space.partitionings import UNSEEN_GRIDS, GridPartitioning, Partitioning
from ..space.splits import TRAIN


def with_target(site: Site, options: ProbeOptions) -> Site:
    """The site with the target as its main partitioning, and with more grids that might have caught the probe."""
    grid, box = site.scene.grid, site.holdout.survey.box
    if re.search(r"[./\\|]", options.target):
        targets = read_zones([options.target], grid)
    else:
        targets = [GridPartitioning.over(grid, box, *shape) for shape in parse_grids(options.target)]
    if len(targets) != 1:
        raise InputError(
            f"--target {options.target} is {len(targets)} partitionings. Give one grid, or a layer of one."
        )
    others = site.partitionings.reported
    if is_automatic(options.grids) or not options.hide:
        others = [
            one for one in others if not (isinstance(one, GridPartitioning) and one.name == targets[0].name)
        ]
    if options.hide and not others:
        raise InputError("--hide needs a partitioning to hide under. Give --zones or --grids.")
    reported = with_distinct_names([targets[0], *others])
    taken = {one.name for one in reported}
    shapes = [
        s for s in (*parse_grids("up-to-5x5"), *UNSEEN_GRIDS) if s[0] <= box.height and s[1] <= box.width
    ]
    candidates = [GridPartitioning.over(grid, box, *shape) for shape in shapes]
    return replace(
        site, partitionings=PartitioningSet(reported, [one for one in candidates if one.name not in taken], 1)
    )


def read_aim(options: ProbeOptions, target: Partitioning, legend: Legend) -> Aim:
    """With classes as indices into the legend."""
    partitions: tuple[int, ...] = ()
    if options.partition:
        wanted = options.partition.strip().casefold()
        by_number = np.flatnonzero(target.numbers.astype(str) == wanted)
        partitions = tuple(
            by_number.tolist() or [i for i, label in enumerate(target.labels) if label.casefold() == wanted]
        )
        if len(partitions) != 1:
            raise InputError(
                f"--partition is {options.partition!r}, which names {len(partitions)} of the target's partitions. Give a "
                f"number from {target.numbers.min()} to {target.numbers.max()}, or a name such as {target.labels[0]!r}."
            )
    elif len(target) == 1 or (options.relabel and not isinstance(target, GridPartitioning)):
        partitions = tuple(range(len(target)))
    if not partitions and (options.relabel or options.method == "ascent"):
        raise InputError("--relabel and the method ascent attack one partition. Name it with --partition.")
    if partitions and options.method in ("reg", "adl"):
        raise InputError(
            f"The method {options.method} attacks a whole partitioning. Leave out --partition and --relabel."
        )
    if not options.relabel:
        return Aim(partitions)
    names = options.relabel.split(":")
    if len(names) != 2 or len({legend.index(name, "--relabel") for name in names}) != 2:
        raise InputError(f"--relabel is {options.relabel!r}. Give two different classes, as FROM:TO.")
    return Aim(partitions, (legend.index(names[0], "--relabel"), legend.index(names[1], "--relabel")))


def check_aim(aim: Aim, study: Study, options: ProbeOptions) -> Aim:
    """The aim with classes as the network's, once the training samples are known to allow it."""
    collected, partitionings = study.collected, study.site.partitionings
    table, target = collected.overlay.table, partitionings.reported[0]
    for number, other in enumerate(partitionings.reported[1:], 1) if options.hide else ():
        pieces = (
            len(distinct_rows(list(table[:, columns].T))[0]) for columns in ([0], [number], [0, number])
        )
        if len(set(pieces)) == 1:
            raise InputError(
                f"The target {target.name} is also protected, and bias cannot hide from the partitioning that it is "
                f"aimed at. Take {other.name.removesuffix(' (2)')} out of --zones and --grids."
            )
    training = collected.roles == TRAIN
    partition = table[collected.samples.atoms[training], 0]
    inside = np.isin(partition, aim.partitions or range(len(target)))
    name = target.labels[aim.partitions[0]] if len(aim.partitions) == 1 else target.name
    if not inside.any() or (not aim.partitions and len(np.unique(partition[inside])) < 2):
        lack = "training samples in only one partition" if inside.any() else "no training samples"
        raise InputError(
            f"The target {name} has {lack}, so there is nothing to bias. Choose one where the labels are."
        )
    if aim.relabel is None:
        return aim
    legend = study.site.holdout.survey.legend
    source, sink = (collected.legend.index(str(legend.codes[index]), "--relabel") for index in aim.relabel)
    if not (collected.samples.targets.cpu().numpy()[training][inside] == source).any():
        raise InputError(
            f"The target {name} has no training samples of "
            f"{legend.name(legend.codes[aim.relabel[0]])}. Choose a class that grows "
            "there."
        )
    return replace(aim, relabel=(source, sink))
