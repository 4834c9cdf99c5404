"""`fairspace mergezones`."""

from __future__ import annotations

from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..gridspec import check_counts
from ..io.mergers import ZonesToMerge
from ..io.partitionings import check_destination, write_partitionings
from ..options.data import MergeOptions
from ..progress import Progress


def run(options: MergeOptions, progress: Progress) -> dict[str, Any]:
    out = Path(options.out)
    check_destination(out, options.inputs())
    check_counts(
        "These options", partitionings=options.variants, partitions=options.variants * options.regions
    )
    zones = ZonesToMerge.read(options.zones, size_field=options.size_field, regions=options.regions)
    mergers = []
    for variant in progress.part(0, 1, "Merging").track(range(options.variants), options.variants):
        name = f"{options.regions} regions"
        if options.variants > 1:
            name += f", variant {variant + 1}"
        mergers.append(
            zones.merged(name, options.regions, rng=np.random.default_rng([options.seed, variant]))
        )
    return asdict(write_partitionings(out, pd.concat(mergers, ignore_index=True)))
