"""Maps some imagery with one classifier, from the first window to the cleaned files."""

from __future__ import annotations

import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import geopandas as gpd

from ...errors import InputError
from ...learning.device import one_thread_each
from ...parallel.windows import HERE, Workers, map_windows
from ...progress import Progress
from .cleanup import Cleanup
from .predictor import CLASSES, CONFIDENCE, Predictor
from .rasters import MapFormat


@dataclass(frozen=True)
class Delivered:
    """How many pixels were mapped, and any parcels with their classes."""

    pixels: int
    parcels: gpd.GeoDataFrame | None = None


def deliver_map(
    predictor: Predictor,
    paths: Mapping[str, Path],
    *,
    tags: dict[str, str],
    cleanup: Cleanup | None,
    progress: Progress,
    workers: Workers = HERE,
) -> Delivered:
    """`paths` has a file for each wanted product."""
    form = MapFormat(predictor.imagery.grid, predictor.classifier.legend, tags)
    if cleanup is None:
        return Delivered(_write_raw(predictor, paths, form, workers, progress.part(0, 1, "Mapping")))
    with tempfile.TemporaryDirectory(dir=paths[CLASSES].parent) as scratch:
        raw = {product: Path(scratch, f"{product}.tif") for product in (CLASSES, CONFIDENCE)}
        pixels = _write_raw(predictor, {**paths, **raw}, form, workers, progress.part(0, 0.8, "Mapping"))
        clean = {product: path for product, path in paths.items() if product in raw}
        parcels = cleanup.apply(raw, clean, form, progress.part(0.8, 1, "Cleaning the map"))
    return Delivered(pixels, parcels)


def _write_raw(
    predictor: Predictor, paths: Mapping[str, Path], form: MapFormat, workers: Workers, progress: Progress
) -> int:
    imagery = predictor.imagery
    windows = imagery.windows()
    pixels = 0
    with form.writers(paths) as writers, one_thread_each():
        for window, mapped in map_windows(
            partial(predictor.map, frozenset(paths)), windows, progress, workers
        ):
            pixels += len(mapped.valid)
            for product, write in writers.items() if len(mapped.valid) else ():
                write(window, mapped.valid, mapped.products[product])
        if not pixels:
            raise InputError(
                f"The imagery {imagery.name} has no pixel that is valid in every band. Check its nodata value."
            )
    return pixels
