"""`fairspace sample`."""

from __future__ import annotations

from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from ..assess.counting import MODEL
from ..assess.estimates.signoff import points_needed
from ..audit.maps import count_map
from ..errors import InputError
from ..io.labels import ClassRaster
from ..options.audit import StatedDesign
from ..options.labels import LabelSource
from ..options.sample import SampleOptions
from ..options.samplefields import REFERENCE
from ..options.spec import flag
from ..parallel.windows import HERE
from ..progress import Progress
from ..publish import refuse_overwriting, staged
from ..sampling.design import design_of_map
from ..sampling.drawing.frame import Frame, one_partitioning
from ..sampling.drawing.plan import Plan, point_layer, with_weights
from ..sampling.drawing.rounds import Earlier, first_round, next_round
from ..sampling.layer import classes_to_label, write_points


def run(options: SampleOptions, progress: Progress) -> dict[str, Any]:
    _check(options)
    raster = ClassRaster(options.map)
    zones = one_partitioning(options.zones, raster.grid)
    earlier = Earlier.read(options.previous, raster.grid) if options.previous else None
    frame = Frame(raster, zones, earlier.pixels) if earlier else Frame(raster, zones)
    census = frame.count(progress.part(0, 0.4, "Counting the map"))
    legend = classes_to_label(raster.legend, census.codes, options.legend)
    if earlier:
        last = earlier.as_round(census)
        needed = _needed(options, progress.part(0.4, 0.7))
        if needed is not None:
            needed = earlier.less_unlabelled(needed, census, progress)
        this = next_round(last, options.size, needed)
    else:
        this = first_round(census.pixels, size=options.size, margin=options.margin, expected=options.expected)

    if not options.plan:
        rng = np.random.default_rng([options.seed, this.number])
        points = frame.draw(census, this.strata, this.added, rng, progress.part(0.7, 1, "Drawing"))
        layer = point_layer(points, this, census, labels=frame.zone_labels, grid=raster.grid)
        out = Path(options.out or "")
        with staged(out.parent) as folder:
            write_points(
                folder / out.name, layer, legend, with_weights(earlier.frame, this) if earlier else None
            )
    return asdict(Plan.of(this, frame.zone_labels, options.expected, written=not options.plan))


def _check(options: SampleOptions) -> None:
    if options.previous:
        if options.margin:
            raise InputError("--margin plans a first round. With --previous, give --threshold or --size.")
        if options.threshold is None and not options.size:
            raise InputError(
                "With --previous, give --threshold, to add points where it is undecided, or --size."
            )
    elif bool(options.size) == bool(options.margin):
        raise InputError("Give either the number of points (--size) or the wanted precision (--margin).")
    elif options.threshold is not None:
        raise InputError("--threshold needs a labelled earlier round (--previous). To plan, give --expected.")
    for name in ("score", "ignore", "merge"):
        if options.threshold is None and getattr(options, name) != options.specs()[name].default:
            raise InputError(f"{flag(name)} only bears on verdicts, so it needs --previous and --threshold.")
    if options.plan:
        return
    if not str(options.out).lower().endswith(".gpkg"):
        raise InputError("Give the sample's file as --out, with a name that ends in .gpkg, or give --plan.")
    refuse_overwriting(options.inputs(), [Path(options.out or "")])


def _needed(options: SampleOptions, progress: Progress) -> np.ndarray | None:
    """How many more points each zone needs, by the audit of the earlier rounds."""
    if options.threshold is None:
        return None
    source = LabelSource(options.previous or "", REFERENCE, ignore=options.ignore, merge=options.merge)
    found = count_map(
        source,
        maps={MODEL: options.map},
        zones=[options.zones] if options.zones else [],
        grids="none" if options.zones else "auto",
        split=None,
        score=options.score,
        seed=options.seed,
        independent=True,
        workers=HERE,
        progress=progress.part(0, 0.7),
    )
    assessment = design_of_map(
        found.assessment,
        labels=found.labels,
        raster=found.rasters[MODEL],
        unit_of_feature=found.unit_of_feature,
        scored_share=found.scored_share,
        stated=StatedDesign(source.path),
        progress=progress.part(0.7, 1),
    )
    return points_needed(assessment, options.threshold)
