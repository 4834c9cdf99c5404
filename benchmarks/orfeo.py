"""Orfeo ToolBox's random forest, through its command line."""

from __future__ import annotations

from pathlib import Path

import geopandas as gpd
import numpy as np
import rasterio
import shapely

from .timing import timed_command

# By default its trees stop at a depth of 5, and it stops adding them once it is 99% right.
FOREST = {"classifier": "rf", "classifier.rf.nbtrees": 50, "classifier.rf.max": 20, "classifier.rf.acc": 0}


def train_forest(pixels: np.ndarray, codes: np.ndarray, model: Path) -> float:
    """Seconds to train on pixels by bands, once they are in a file."""
    bands = {f"b{number}": band.astype(float) for number, band in enumerate(pixels.T)}
    anywhere = shapely.points(np.zeros((len(codes), 2)))
    samples = model.with_suffix(".shp")
    gpd.GeoDataFrame(bands | {"code": codes.astype(np.int32)}, geometry=anywhere, crs="EPSG:4326").to_file(
        samples
    )
    settings = FOREST | {"io.vd": samples, "cfield": "code", "v": "false", "io.out": model}
    seconds, _ = timed_command("otbcli_TrainVectorClassifier", "-feat", *bands, *_flags(settings))
    return seconds


def map_with_forest(
    model: Path, image: Path, out: Path, mask: Path | None = None
) -> tuple[float, np.ndarray]:
    """The seconds, and the map."""
    settings = {"in": image, "model": model, "out": out} | ({"mask": mask} if mask else {})
    seconds, _ = timed_command("otbcli_ImageClassifier", *_flags(settings))
    with rasterio.open(out) as raster:
        return seconds, raster.read(1)


def _flags(settings: dict[str, object]) -> list[object]:
    return [word for name, value in settings.items() for word in (f"-{name}", value)]
