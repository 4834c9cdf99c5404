"""Synthetic scenes of any size: square fields of noisy spectra, and hexagonal zones."""

from __future__ import annotations

from datetime import date, timedelta
from pathlib import Path

import numpy as np
import rasterio
from rasterio.transform import from_origin
from rasterio.windows import Window

from fairspace import api

from .datasets import Inputs

BANDS, FIELD = 10, 32


def synthetic_scene(folder: Path, side: int, classes: int = 23, dates: int = 1, zones: int = 100) -> Inputs:
    rng, bands = np.random.default_rng(0), BANDS * dates
    spectra = rng.integers(1500, 2500, (bands, classes + 1), np.int16)
    inputs = {"image": folder / "image.tif", "labels": folder / "labels.tif", "zones": folder / "zones.gpkg"}
    folder.mkdir(exist_ok=True)
    profile = {
        "driver": "GTiff",
        "width": side,
        "height": side,
        "crs": "EPSG:32610",
        "transform": from_origin(6e5, 42e5, 10, 10),
        "tiled": True,
        "bigtiff": "if_safer",
    }
    with (
        rasterio.open(inputs["image"], "w", count=bands, dtype="int16", **profile) as image,
        rasterio.open(inputs["labels"], "w", count=1, dtype="uint8", **profile) as labels,
    ):
        days = [date(2020, 4, 1) + timedelta(10 * number) for number in range(dates)]
        image.descriptions = [f"{day} band{band}" for day in days for band in range(BANDS)]
        for top in range(0, side, 256):
            window = Window(0, top, side, min(256, side - top))
            fields = rng.integers(1, classes + 1, (256 // FIELD, side // FIELD + 1), np.uint8)
            codes = fields.repeat(FIELD, 0).repeat(FIELD, 1)[: window.height, :side]
            labels.write(codes, 1, window=window)
            image.write(
                spectra[:, codes] + rng.integers(-600, 600, (bands, *codes.shape), np.int16), window=window
            )
    across = round(zones**0.5)
    api.generate_partitionings(
        area=inputs["labels"], shape="hexagon", grids=f"{across}x{across}", out=inputs["zones"]
    )
    return inputs
