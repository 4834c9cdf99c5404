"""`fairspace zonalseries`."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from ..errors import InputError
from ..io.imagery import Imagery
from ..io.tables import write_table
from ..io.zonal.cropmask import CropMask
from ..io.zonal.sums import Summer
from ..io.zonal.table import Zones, check_columns, series_table
from ..options.imagery import ZonalOptions
from ..parallel.windows import map_windows
from ..progress import Progress
from ..publish import refuse_overwriting, staged


def run(options: ZonalOptions, progress: Progress) -> dict[str, Any]:
    path = Path(options.out)
    if path.suffix.lower() not in (".csv", ".txt", ".gz", ""):
        raise InputError(f"--out is {path.name}, but the series is written as CSV. End its name in .csv.")
    refuse_overwriting(options.inputs(), [path])
    if options.mask_classes and not options.mask:
        raise InputError(f"--mask-classes is {options.mask_classes}, but no --mask is given. Add the mask.")
    imagery = Imagery(options.image, options.dates, for_table=True)
    zones = Zones.read(options.zones, id_field=options.id_field, grid=imagery.grid)
    check_columns(imagery, id_field=zones.field)
    imagery.describe(progress)
    mask = CropMask(options.mask, classes=options.mask_classes, grid=imagery.grid) if options.mask else None

    summer = Summer(imagery, shapes=zones.shapes, mask=mask)
    pieces = summer.pieces()
    summed = map_windows(summer.sum, pieces, progress.part(0, 0.9, "Averaging"))
    sums = summer.total(summed, zone_of=zones.zone_of)
    if mask and pieces:
        mask.account(progress)
    has_values = sums.weights.sum(axis=1) > 0
    if not has_values.any():
        imagery.refuse_empty([piece.window for piece in pieces], where=" near the zones")
    zones.account(has_values, grid=imagery.grid, progress=progress)

    table = series_table(zones, bands=imagery.bands, sums=sums, kept=has_values)
    with staged(path.parent) as folder:
        write_table(folder / path.name, table)
    return {"summary": f"Wrote {len(table):,} rows for {has_values.sum():,} zones.", "rows": len(table)}
