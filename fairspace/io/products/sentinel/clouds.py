"""The three ways in which Sentinel-2's products mark clouds."""

from __future__ import annotations

from typing import Any

import numpy as np
import shapely

from ....errors import InputError
from ...rasters.opening import open_raster
from ..granule import CloudFlags, CloudOutlines, Clouds
from ..listing import read_xml

# No data, saturated, cloud shadow, medium and high cloud, and thin cirrus.
HIDDEN_SCENE_CLASSES = (0, 1, 3, 8, 9, 10)
IS_HIDDEN = np.isin(np.arange(256), HIDDEN_SCENE_CLASSES)


def find_clouds(title: str, files: dict[str, str], beside: list[str], is_level_1: bool) -> Clouds:
    """L2A has scene classes. L1C has a raster from baseline 04.00 on, and polygons before."""
    if "SCL" in files:
        return CloudFlags(files["SCL"], _scene_class_hides)
    if not is_level_1:
        raise InputError(
            f"{title} lacks its SCL file, which marks the clouds. Add it, or choose --keep-clouds."
        )
    band = next(iter(files.values()))
    folder = band.rpartition("/")[0]
    for place in (folder.removesuffix("IMG_DATA") + "QI_DATA", folder):
        if (flags := f"{place}/MSK_CLASSI_B00.jp2") in beside:
            return CloudFlags(flags, _opaque_or_cirrus)
        if (outlines := f"{place}/MSK_CLOUDS_B00.gml") in beside:
            with open_raster(band) as dataset:
                return CloudOutlines(shapes=_read_outlines(outlines), crs=dataset.crs)
    raise InputError(
        f"{title} lacks its cloud mask, QI_DATA/MSK_CLASSI_B00.jp2 or MSK_CLOUDS_B00.gml. Download the whole "
        "product, or choose --keep-clouds."
    )


def _scene_class_hides(flags: np.ndarray) -> np.ndarray:
    return IS_HIDDEN.take(flags[0], mode="clip")


def _opaque_or_cirrus(flags: np.ndarray) -> np.ndarray:
    """The third band is snow."""
    return np.asarray(flags[:2].any(axis=0))


def _read_outlines(path: str) -> tuple[shapely.Polygon, ...]:
    """In the tile's CRS. A clear scene's file has none, and GDAL's GML driver cannot open that."""
    polygons = []
    try:
        for polygon in read_xml(path).iterfind(".//{*}Polygon"):
            shell, *holes = [_ring(positions) for positions in polygon.iterfind(".//{*}posList")]
            polygons.append(shapely.Polygon(shell, holes))
    except ValueError as error:
        raise InputError(
            f"Cannot read the cloud mask {path}: {error}. Download the product again."
        ) from error
    return tuple(polygons)


def _ring(positions: Any) -> np.ndarray:
    numbers = np.array((positions.text or "").split(), float)
    return numbers.reshape(-1, int(positions.get("srsDimension", 2)))[:, :2]
