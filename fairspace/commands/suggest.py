"""`fairspace suggest`."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..classify.mapping.predictor import open_predictor
from ..errors import InputError
from ..io.imagery import Imagery
from ..labels.source import open_labels
from ..learning.device import one_thread_each
from ..options.samplefields import ZONE
from ..options.suggest import SuggestOptions
from ..progress import Progress
from ..publish import refuse_overwriting, staged
from ..sampling.drawing.frame import one_partitioning
from ..sampling.layer import classes_to_label, write_points
from ..sampling.suggestions import cells_over, choose_points, gather_candidates, point_layer


def run(options: SuggestOptions, progress: Progress) -> dict[str, Any]:
    out = Path(options.out)
    if out.suffix.lower() != ".gpkg":
        raise InputError(f"--out is {options.out}. Give a name that ends in .gpkg.")
    refuse_overwriting(options.inputs(), [out])
    imagery = Imagery(options.image, options.dates)
    imagery.check(progress)
    grid = imagery.grid
    labels = open_labels(options.label_source(), grid, progress)
    zones = one_partitioning(options.zones, grid) or cells_over(grid)
    predictor = open_predictor(
        options.model,
        imagery,
        options.matching(),
        location=True,
        device=options.device,
        whole_scene=False,
        progress=progress,
    )
    with one_thread_each():
        candidates = gather_candidates(
            predictor.probabilities,
            imagery,
            labels,
            zones,
            count=options.count,
            seed=options.seed,
            progress=progress.part(0, 1, "Finding the weak places"),
        )
    points = point_layer(choose_points(candidates, options.count, options.seed), zones, grid)
    known = predictor.classifier.legend
    with staged(out.parent) as folder:
        write_points(
            folder / out.name, points, classes_to_label(known, np.array(known.codes), options.legend)
        )
    return _result(points[ZONE], options.count)


def _result(zones: pd.Series, wanted: int) -> dict[str, Any]:
    counts = zones.value_counts()
    shortage = " No more pixels are unlabelled." if len(zones) < wanted else ""
    return {
        "summary": f"Suggested {len(zones):,} points, most of them in {'; '.join(counts.index[:3])}.{shortage} "
        "Label them in order, and train again with --more-labels.",
        "count": len(zones),
        "zones": [{"zone": zone, "points": int(points)} for zone, points in counts.items()],
    }
