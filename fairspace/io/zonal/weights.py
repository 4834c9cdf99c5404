"""How much each pixel counts in each zone."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import shapely
from exactextract import exact_extract
from exactextract.feature import JSONFeature, JSONFeatureSource
from exactextract.raster import NumPyRasterSource
from rasterio.transform import Affine
from rasterio.windows import Window
from scipy import sparse

from ...space.grid import PixelGrid
from .cropmask import CropMask


@dataclass(frozen=True)
class Weights:
    """Of one window."""

    features: np.ndarray  # Those that reach it.
    matrix: sparse.csr_array  # Features by the window's pixels.


class _Outline(JSONFeature):
    """exactextract takes WKB as it is, where a GeoDataFrame's shapes would go through JSON."""

    def geometry(self) -> bytes:
        return bytes(self.feature["geometry"])


class _Outlines(JSONFeatureSource):
    """From a list of WKB."""

    def __iter__(self) -> Iterator[_Outline]:
        for outline in self.src:
            yield _Outline({"geometry": outline})


def find_weights(shapes: shapely.STRtree, grid: PixelGrid, window: Window, mask: CropMask | None) -> Weights:
    """The share of each pixel that a feature covers, times the share that is crop."""
    part = grid.crop(window)
    features = np.sort(shapes.query(part.outline))
    # In pixel coordinates every raster is north up, with rows counted from the top.
    to_pixels = Affine.scale(1, -1) @ ~part.transform
    in_pixels = shapely.transform(shapes.geometries[features], lambda xy: np.column_stack(to_pixels @ xy.T))
    blank = NumPyRasterSource(np.zeros(part.shape, np.uint8), 0, -part.height, part.width, 0)
    covered = exact_extract(
        blank, _Outlines(list(shapely.to_wkb(in_pixels))), ["cell_id", "coverage"], output="pandas"
    )
    pixels = np.concatenate(covered["cell_id"]).astype(np.int32)
    shares = np.concatenate(covered["coverage"]).astype(np.float64)
    if mask:
        shares *= mask.shares(window)[pixels]
    starts = np.cumsum([0, *map(len, covered["cell_id"])], dtype=np.int32)
    matrix = sparse.csr_array((shares, pixels, starts), shape=(len(features), part.height * part.width))
    matrix.eliminate_zeros()
    return Weights(features=features, matrix=matrix)
