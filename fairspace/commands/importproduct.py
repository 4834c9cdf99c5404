"""`fairspace importproduct`."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from ..errors import InputError
from ..io.products.coverage import find_coverage
from ..io.products.finding import find_products
from ..io.products.stacking import Stack
from ..options.imagery import ImportOptions
from ..parallel.windows import map_windows
from ..progress import Progress
from ..publish import refuse_overwriting, staged


def run(options: ImportOptions, progress: Progress) -> dict[str, Any]:
    path = Path(options.out)
    if path.suffix.lower() not in (".tif", ".tiff", ""):
        raise InputError(
            f"--out is {path.name}, but the stack is written as a GeoTIFF. End its name in .tif."
        )
    products = find_products(
        options.product,
        bands=options.bands,
        metres=options.resolution,
        mask_clouds=not options.keep_clouds,
        offset=options.offset,
    )
    refuse_overwriting([*options.inputs(), *products.files], [path])
    progress.say(products.describe())
    coverage = find_coverage(products, metres=options.resolution, area=options.area)
    stack = Stack(products, coverage, as_median=options.composite == "median")
    with staged(path.parent) as folder:
        made = map_windows(stack.make, stack.pieces(), progress.part(0, 1, "Importing"))
        clear_share = stack.write(folder / path.name, made)
    grid = coverage.grid
    summary = (
        f"Imported {len(products.band_names)} bands on {len(products.days)} date(s) as reflectance: "
        f"{grid.width} x {grid.height} pixels, {clear_share:.0%} of them clear."
    )
    return {"summary": summary, "bands": len(stack.bands), "clear_share": clear_share}
